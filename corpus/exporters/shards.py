"""WebDataset: tar shards in which a sample is one video or episode, with its script and all its questions."""

import io
import os
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from ...schemas.dataset import Entry
from ...schemas.digest import digest
from ...schemas.errors import VideoError
from ...schemas.script import Script
from ..dataset.selection import Dataset, Selection
from .credits import provenance
from .files import json_line
from .jsonl import episode_fields, qa_row
from .videos import Clip, note_missing, on_clip, require_videos, write_clips

SHARD_BYTES = 1_000_000_000


def write(dataset: Dataset, folder: Path) -> None:
    wanted = dataset.questions.by_video()
    dataset.streaming.rows = []
    missing: dict[str, VideoError] = {}
    with TemporaryDirectory(dir=folder) as scratch:
        for split, part in dataset.questions.by_split().items():
            _pack(_samples(dataset, part.by_video(), Path(scratch), missing), folder, split)
    note_missing(dataset, missing)
    require_videos(dataset, wanted.keys() - missing.keys(), wanted)


def _samples(
    dataset: Dataset, videos: dict[str, Selection], scratch: Path, missing: dict[str, VideoError]
) -> Iterator[tuple[Path, bytes]]:
    """Each clip's file and labels. As many videos lie unpacked as there are cores. Adds to `missing`."""
    order = sorted(videos, key=lambda video_id: digest(dataset.settings.export.seed, video_id))
    step = dataset.settings.run.cpu_workers or os.cpu_count() or 1
    for first in range(0, len(order), step):
        clips: dict[Clip, list[Entry]] = {}
        for entry in (entry for video_id in order[first : first + step] for entry in videos[video_id]):
            clips.setdefault(Clip.of(entry), []).append(entry)
        missing |= write_clips(dataset, clips, scratch)
        script_of = cache(dataset.workspace.script)
        for clip, entries in clips.items():
            if clip.video_id not in missing:
                yield scratch / f"{clip.name}.mp4", _labels(dataset, clip, script_of(clip.video_id), entries)


def _pack(samples: Iterator[tuple[Path, bytes]], folder: Path, split: str) -> None:
    shard, shards = None, 0
    with ExitStack() as open_shard:
        for video, labels in samples:
            if shard is None or shard.offset >= SHARD_BYTES:
                open_shard.close()
                shard = open_shard.enter_context(tarfile.open(folder / f"{split}-{shards:05d}.tar", "w"))
                shards += 1
            shard.addfile(_member(f"{video.stem}.json", len(labels)), io.BytesIO(labels))
            if video.exists():
                with video.open("rb") as file:
                    shard.addfile(_member(video.name, video.stat().st_size), file)
                video.unlink()


def _labels(dataset: Dataset, clip: Clip, script: Script | None, entries: list[Entry]) -> bytes:
    return json_line(
        {
            "video_id": clip.video_id,
            "file_name": f"{clip.name}.mp4",
            **episode_fields(entries[0]),
            **provenance(dataset.records[clip.video_id].source),
            "script": script and clip.script(script),
            "questions": [qa_row(on_clip(e)) | {"checks": [v.check for v in e.checks]} for e in entries],
        }
    )


def _member(name: str, size: int) -> tarfile.TarInfo:
    """With no date and no owner, so that the same data gives the same bytes."""
    member = tarfile.TarInfo(name)
    member.size = size
    return member
