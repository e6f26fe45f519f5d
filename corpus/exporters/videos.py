"""Puts whole original videos, and their sound, into an export."""

import os
import re
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ...schemas.errors import UsageError, VideoError
from ...schemas.settings import Settings
from ...store.originals import is_replaced, original, s3_filesystem
from ..dataset.selection import Dataset


def place_videos(
    dataset: Dataset, video_ids: Iterable[str], folder: Path, subfolder: str = "videos"
) -> dict[str, str]:
    """Each video's path inside the export. One that cannot be had is left out, with a note."""
    wanted = list(video_ids)
    with ThreadPoolExecutor(dataset.settings.run.cpu_workers or os.cpu_count()) as pool:
        names = pool.map(lambda video_id: place_video(dataset, video_id, folder / subfolder), wanted)
        placed = {
            video_id: f"{subfolder}/{name}" for video_id, name in zip(wanted, names, strict=True) if name
        }
    note_missing(dataset, [video_id for video_id in wanted if video_id not in placed])
    return placed


def place_video(dataset: Dataset, video_id: str, folder: Path) -> str | None:
    """The name of the file in `folder`, which under `export.videos=none` is not written."""
    record, how = dataset.records[video_id], dataset.settings.export.videos
    location = original(dataset.workspace, record)
    suffix = re.search(r"\.[a-z0-9]{2,4}$", (location or record.source.location).lower())
    target = (
        folder / f"{video_id}{suffix[0] if suffix and (location or record.source.kind != 'url') else '.mp4'}"
    )
    if how == "none":
        return target.name
    if location is None:
        return None
    folder.mkdir(parents=True, exist_ok=True)
    if location.startswith("s3://"):
        s3_filesystem().get_file(location, str(target))
    else:
        (link_or_copy if how == "link" else shutil.copyfile)(Path(location), target)
    with target.open("rb") as copy:
        replaced = is_replaced(record, copy)
    if replaced:
        target.unlink()
        return None
    return target.name


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source.resolve(), target)
    except OSError:  # Another disk, or one without hard links.
        shutil.copyfile(source, target)


def note_missing(dataset: Dataset, missing: list[str]) -> None:
    if missing:
        first = dataset.records[missing[0]].source
        dataset.notes.append(
            f"{len(missing)} original videos are missing or have changed, such as {first.title or first.id}. "
            "If they have moved, give their new place to `cluereel run`."
        )


def require_videos(dataset: Dataset, placed: Iterable[str], wanted: Iterable[str]) -> None:
    """Hold back the questions of videos that were wanted and not placed: a trainer would stop at them."""
    if not (wanted := set(wanted)):
        raise UsageError("There is no accepted question to export. `cluereel status` shows why.")
    if (missing := wanted.difference(placed)) == wanted:
        raise UsageError(f"{dataset.notes[-1]} `--videos none` writes the text without them.")
    dataset.drop_videos(missing, "no_video")


def place_question_videos(dataset: Dataset, folder: Path, subfolder: str = "videos") -> dict[str, str]:
    wanted = dataset.questions.by_video()
    placed = place_videos(dataset, wanted, folder, subfolder)
    require_videos(dataset, placed, wanted)
    return placed


def place_sound(dataset: Dataset, videos: dict[str, str], folder: Path) -> dict[str, str]:
    """The path of each placed video's sound: WAV, 16 kHz, mono."""

    def place(video_id: str) -> bool:
        measured = dataset.records[video_id].measurements
        if measured and not measured.has_audio:
            return False
        if dataset.settings.export.videos != "none":
            _extract_sound(folder / videos[video_id], folder / "audio" / f"{video_id}.wav", dataset.settings)
        return True

    with ThreadPoolExecutor(dataset.settings.run.cpu_workers or os.cpu_count()) as pool:
        heard = dict(zip(videos, pool.map(place, videos), strict=True))
    dataset.drop_videos({video_id for video_id in videos if not heard[video_id]}, "no_sound")
    return {video_id: f"audio/{video_id}.wav" for video_id in videos if heard[video_id]}


def _extract_sound(video: Path, target: Path, settings: Settings) -> None:
    """From the track that the script was written from, and in step with the picture."""
    from ...media.ffmpeg import REPEATABLE, running, safe_input
    from ...media.probe import probe
    from ...media.proxy import AUDIO_RATE_HZ

    target.parent.mkdir(exist_ok=True)
    try:
        track = safe_input(video)[str(probe(video, settings.media, settings.filter.language).audio_index)]
        aligned = f"aresample={AUDIO_RATE_HZ}:ochl=mono:async=1:first_pts=0"
        output = track.output(f"file:{target.name}", af=aligned, acodec="pcm_s16le", **REPEATABLE)
        with running(output, settings.media.timeout_s, target.parent):
            pass
    except VideoError as error:
        raise VideoError(error.cause, f"The sound of {video.name} cannot be extracted: {error}") from None
