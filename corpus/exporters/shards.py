"""WebDataset: tar shards in which a sample is one video with its script and all its questions."""

import io
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from ...schemas.digest import digest
from ..dataset.selection import Dataset, Selection
from .files import json_line
from .jsonl import provenance, qa_row
from .videos import note_missing, place_video, require_videos

SHARD_BYTES = 1_000_000_000


def write(dataset: Dataset, folder: Path) -> None:
    wanted = dataset.questions.by_video()
    dataset.streaming.rows = []
    packed = []
    for split, part in dataset.questions.by_split().items():
        packed += _pack(dataset, part.by_video(), folder, split)
    note_missing(dataset, sorted(wanted.keys() - set(packed)))
    require_videos(dataset, packed, wanted)


def _pack(dataset: Dataset, videos: dict[str, Selection], folder: Path, split: str) -> Iterator[str]:
    """Yields the id of each video that went in. One video at a time lies unpacked."""
    shard, shards = None, 0
    with TemporaryDirectory(dir=folder) as scratch, ExitStack() as open_shard:
        for video_id in sorted(videos, key=lambda video_id: digest(dataset.settings.export.seed, video_id)):
            if not (name := place_video(dataset, video_id, Path(scratch))):
                continue
            if shard is None or shard.offset >= SHARD_BYTES:
                open_shard.close()
                shard = open_shard.enter_context(tarfile.open(folder / f"{split}-{shards:05d}.tar", "w"))
                shards += 1
            labels = _labels(dataset, video_id, videos[video_id], name)
            shard.addfile(_member(f"{video_id}.json", len(labels)), io.BytesIO(labels))
            if (video := Path(scratch, name)).exists():
                with video.open("rb") as file:
                    # Loaders need the same suffixes in every sample. Decoders go by content.
                    shard.addfile(_member(f"{video_id}.mp4", video.stat().st_size), file)
                video.unlink()
            yield video_id


def _labels(dataset: Dataset, video_id: str, entries: Selection, file_name: str) -> bytes:
    return json_line(
        {
            "video_id": video_id,
            "file_name": file_name,
            **provenance(dataset.records[video_id].source),
            "script": dataset.workspace.script(video_id),
            "questions": [qa_row(entry) | {"checks": [v.check for v in entry.checks]} for entry in entries],
        }
    )


def _member(name: str, size: int) -> tarfile.TarInfo:
    """With no date and no owner, so that the same data gives the same bytes."""
    member = tarfile.TarInfo(name)
    member.size = size
    return member
