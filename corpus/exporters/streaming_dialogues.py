"""VideoLLM-online's layouts: dialogues, which are drawn here from the stored responses, and narration."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...schemas.digest import seeded
from ...schemas.errors import UsageError
from ...schemas.streaming import Dialogues
from ...store import paths
from ..dataset.selection import SPLITS, Dataset
from ..dialogues import TICK_S, sample_dialogues, with_written
from .files import json_line, write_json_array
from .streaming_parts import narrow, video_paths

RECIPE = "videollm-online"


def write(dataset: Dataset, folder: Path) -> None:
    narrow(dataset, {entry.id for entry in dataset.streaming if entry.recipe == RECIPE})
    talkative = [id for id in dataset.records if dataset.workspace.exists(_path(id))]
    if not talkative:
        raise UsageError(f"There is no dialogue to export. `cluereel stream --recipe {RECIPE}` makes them.")
    for split in SPLITS:
        if video_ids := [id for id in talkative if dataset.splits[id] == split]:
            paths = video_paths(dataset, video_ids, folder / split)
            _write_split(dataset, {id: Path(path).stem for id, path in paths.items()}, folder / split)


def _path(video_id: str) -> str:
    return paths.video(video_id, paths.DIALOGUES)


def _write_split(dataset: Dataset, uids: dict[str, str], folder: Path) -> None:
    """Each file reads the videos anew, so that memory holds one at a time."""
    settings, written = dataset.settings.stream, dataset.streaming.by_video()
    # Nobody has reviewed what follows from labels.
    only_reviewed = folder.name == "test" and dataset.settings.split.require_review
    drawn = 0

    def stored() -> Iterator[tuple[str, Dialogues]]:
        for video_id, found in zip(
            uids, dataset.workspace.read_many(map(_path, uids), Dialogues), strict=True
        ):
            yield (
                video_id,
                found.model_copy(update={"tracks": [], "narrations": {}}) if only_reviewed else found,
            )

    def dialogues() -> Iterator[dict[str, Any]]:
        nonlocal drawn
        for video_id, found in stored():
            complete = with_written(found, written.get(video_id, []))
            for turns in sample_dialogues(complete, video_id, settings.samples, settings.seed):
                drawn += 1
                yield {"video_uid": uids[video_id], "conversation": turns}

    def prompted_narrations() -> Iterator[dict[str, Any]]:
        for video_id, found in stored():
            for track, lines in found.narrations.items():
                prompt = seeded(settings.seed, video_id, track).choice(found.narration_prompts)
                # The loader skips a conversation that opens at time 0.
                turns = [{"role": "user", "content": prompt, "time": TICK_S}]
                turns += [
                    {"role": "assistant", "content": n.for_listener, "time": max(n.time_s, TICK_S)}
                    for n in lines
                ]
                yield {"video_uid": uids[video_id], "conversation": turns}

    write_json_array(folder / "dialogues.json", dialogues())
    write_json_array(folder / "narration_dialogues.json", prompted_narrations())
    for name, wording in (("narration.json", "text"), ("narration_for_listener.json", "for_listener")):
        with (folder / name).open("wb") as file:
            file.write(b"{\n")
            for n, (video_id, found) in enumerate(pair for pair in stored() if pair[1].narrations):
                tracks = {
                    track or uids[video_id]: [
                        {"time": line.time_s, "text": getattr(line, wording)} for line in lines
                    ]
                    for track, lines in found.narrations.items()
                }
                file.write(
                    (b"," if n else b"") + json_line(uids[video_id]).strip() + b":" + json_line(tracks)
                )
            file.write(b"}\n")
    dataset.notes.append(
        f"Drew {drawn:,} {folder.name} dialogues; stream.samples and stream.seed give others."
    )
