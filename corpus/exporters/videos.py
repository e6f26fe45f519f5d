"""Puts videos, episodes and their sound into an export."""

import math
import os
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

from ...schemas.dataset import Entry
from ...schemas.errors import UsageError, VideoError
from ...schemas.script import Episode, Script
from ...schemas.settings.filters import FilterSettings
from ...schemas.video import VideoRecord
from ...store.originals import is_replaced, original, s3_filesystem
from ...store.setups import read_setup
from ..clip_names import clip_name
from ..dataset.selection import Dataset
from .limits import Limits

if TYPE_CHECKING:
    from ...media.original import Original

# A video that was let in once is not refused now, whatever limits this command was given.
_NO_LIMITS = {"max_duration_s": math.inf, "max_file_gb": math.inf, "max_pixels": 2**31 - 1}
_LIMITS_REMEDY = (
    "Questions on a whole long video seldom fit a trainer. `cluereel run --redo` writes them on episodes, "
    "and export.max_frames and export.max_tokens raise the limits for a model that takes more."
)


@dataclass(frozen=True)
class Clip:
    """What a question is asked of: an episode, or a whole video. Its paths are inside the export."""

    name: str
    video_id: str = field(compare=False)
    episode: Episode | None = field(compare=False)

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls.cut(entry.video_id, entry.episode)

    @classmethod
    def cut(cls, video_id: str, episode: Episode | None = None) -> Self:
        return cls(clip_name(video_id, episode), video_id, episode)

    @property
    def video(self) -> str:
        return f"videos/{self.name}.mp4"

    @property
    def sound(self) -> str:
        return f"audio/{self.name}.wav"

    def script(self, whole: Script) -> Script:
        return whole.part(self.episode) if self.episode else whole


def on_clip(entry: Entry) -> Entry:
    """With times from the start of its clip."""
    if not (episode := entry.episode):
        return entry
    return entry.model_copy(update={"evidence": [proof.within(episode) for proof in entry.evidence]})


def place_clips(dataset: Dataset, folder: Path, limits: Sequence[Limits], *, wav: bool = False) -> None:
    """Writes `Clip.of(entry).video` for each question, and with `wav` its `.sound`: 16 kHz, mono.

    Holds back each question that is past any of the limits, or whose clip cannot be had.
    """
    if wav:
        measured = {video_id: record.measurements for video_id, record in dataset.records.items()}
        dataset.drop_videos(
            {id for id, found in measured.items() if found and not found.has_audio}, "no_sound"
        )
    clips = _fitting(dataset, limits)
    wanted = {clip.video_id for clip in clips}
    missing = write_clips(dataset, clips, folder / "videos", folder / "audio" if wav else None)
    note_missing(dataset, missing)
    require_videos(dataset, wanted - missing.keys(), wanted)


def place_videos(dataset: Dataset, video_ids: Iterable[str], folder: Path) -> dict[str, str]:
    """Each whole video's path inside the export. One that cannot be had is left out, with a note."""
    clips = [Clip.cut(video_id) for video_id in video_ids]
    note_missing(dataset, missing := write_clips(dataset, clips, folder / "videos"))
    return {clip.video_id: clip.video for clip in clips if clip.video_id not in missing}


def write_clips(
    dataset: Dataset, clips: Iterable[Clip], folder: Path, sound_folder: Path | None = None
) -> dict[str, VideoError]:
    """Writes each as NAME.mp4, unless `export.videos` is none. Returns the videos that failed, by id."""
    if dataset.settings.export.videos == "none":
        return {}
    by_video: defaultdict[str, list[Clip]] = defaultdict(list)
    for clip in dict.fromkeys(clips):
        by_video[clip.video_id].append(clip)

    def write(video_id: str) -> VideoError | None:
        try:
            with _opened(dataset, dataset.records[video_id], folder) as source:
                _write_all(dataset, source, by_video[video_id], folder, sound_folder, encoders)
        except VideoError as error:
            return error
        return None

    # Two pools, so that the episodes of a single long video use every core.
    workers = dataset.settings.run.cpu_workers or os.cpu_count()
    with ThreadPoolExecutor(workers) as encoders, ThreadPoolExecutor(workers) as videos:
        errors = dict(zip(by_video, videos.map(write, by_video), strict=True))
    return {video_id: error for video_id, error in errors.items() if error}


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source.resolve(), target)
    except OSError:  # Another disk, or one without hard links.
        shutil.copyfile(source, target)


def note_missing(dataset: Dataset, errors: dict[str, VideoError]) -> None:
    def title(video_id: str) -> str:
        return dataset.records[video_id].source.title or video_id

    lost = [video_id for video_id, error in errors.items() if error.cause == "missing_file"]
    if broken := sorted(errors.keys() - set(lost)):
        dataset.notes.append(
            f"{len(broken)} videos could not be cut, such as {title(broken[0])}: {errors[broken[0]]}"
        )
    if lost:
        dataset.notes.append(
            f"{len(lost)} original videos are missing or have changed, such as {title(lost[0])}. "
            "If they have moved, give their new place to `cluereel run`."
        )


def require_videos(dataset: Dataset, placed: Iterable[str], wanted: Collection[str]) -> None:
    """Hold back the questions of videos that were wanted and not placed: a trainer would stop at them."""
    if not wanted:
        raise UsageError("There is no accepted question to export. `cluereel status` shows why.")
    if len(missing := set(wanted).difference(placed)) == len(wanted):
        raise UsageError(f"{dataset.notes[-1]} `--videos none` writes the text without them.")
    dataset.drop_videos(missing, "no_video")


def _fitting(dataset: Dataset, limits: Sequence[Limits]) -> list[Clip]:
    """Holds back the questions that do not fit, and returns the clips of the others."""

    @cache
    def whole_s(video_id: str) -> float:
        timed = dataset.records[video_id].measurements or dataset.workspace.script(video_id)
        return timed.duration_s if timed else 0

    clips: dict[Clip, None] = {}
    unfit: defaultdict[str, list[str]] = defaultdict(list)
    any_whole = False
    for entry in map(on_clip, dataset.questions):
        duration_s = entry.episode.duration_s if entry.episode else whole_s(entry.video_id)
        if reason := next(filter(None, (each.objection(entry, duration_s) for each in limits)), None):
            unfit[reason].append(entry.id)
            any_whole |= not entry.episode and duration_s > dataset.settings.qa.max_episode_s + 1
        else:
            clips[Clip.of(entry)] = None
    for reason, ids in unfit.items():
        dataset.drop_questions(ids, reason)
    if unfit and not clips:
        models = " and ".join(each.model for each in limits)
        raise UsageError(f"No question has all its evidence within what {models} can take. {_LIMITS_REMEDY}")
    if any_whole:
        dataset.notes.append(_LIMITS_REMEDY)
    return list(clips)


@contextmanager
def _opened(dataset: Dataset, record: VideoRecord, folder: Path) -> Iterator["Original"]:
    """One that lies on S3 is fetched into `folder` for the while."""
    from ...media.listening import choose_sound, recorded_sound
    from ...media.original import Original
    from ...media.probe import probe

    if (location := original(dataset.workspace, record)) is None:
        raise VideoError("missing_file", "The original is missing.")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        path = Path(location)
        if location.startswith("s3://"):
            s3_filesystem().get_file(location, str(path := Path(scratch, "original")))
        with path.open("rb") as file:
            if is_replaced(record, file):
                raise VideoError("missing_file", "Another video has been saved under its name.")
        limits, measured = dataset.settings.media, record.measurements
        limits = limits.model_copy(update=_NO_LIMITS) if measured else limits
        language = _language(dataset, record)
        facts = probe(path, limits, language)
        sound = (
            recorded_sound(path, measured, limits, language)
            if measured
            else choose_sound(path, facts, limits)
        )
        yield Original.examined(path, facts, sound, limits)


def _language(dataset: Dataset, record: VideoRecord) -> str | None:
    """The one that chose among its sound tracks when the script was made."""
    several = record.measurements and record.measurements.audio_tracks > 1
    if several and record.fingerprint and (setup := read_setup(dataset.workspace, record.fingerprint)):
        return setup.settings.get("filter.language", FilterSettings().language)
    return dataset.settings.filter.language


def _write_all(
    dataset: Dataset,
    source: "Original",
    clips: Sequence[Clip],
    folder: Path,
    sound_folder: Path | None,
    encoders: Executor,
) -> None:
    """One video's clips: all of them, or none."""
    settings = dataset.settings.export
    if sound_folder and not source.sound:
        raise VideoError("no_audio", "It has no sound track.")

    def write(clip: Clip) -> VideoError | None:
        target = folder / f"{clip.name}.mp4"
        try:
            if source.is_plain and not clip.episode:
                (link_or_copy if settings.videos == "link" else shutil.copyfile)(source.path, target)
            else:
                source.write_video(target, clip.episode, settings.clip_size)
            if sound_folder:
                sound_folder.mkdir(exist_ok=True)
                source.write_wav(sound_folder / f"{clip.name}.wav", clip.episode)
        except VideoError as error:
            return error
        return None

    if errors := [error for error in encoders.map(write, clips) if error]:
        for clip in clips:
            (folder / f"{clip.name}.mp4").unlink(missing_ok=True)
            (sound_folder or folder).joinpath(f"{clip.name}.wav").unlink(missing_ok=True)
        raise errors[0]
