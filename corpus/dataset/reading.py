"""Reads the accepted items of many videos into a spool, a page of videos at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from ...schemas.dataset import Entry
from ...schemas.decisions import Decision
from ...schemas.questions import QuestionSet, Split
from ...schemas.release import FrozenVideo
from ...schemas.script import Script
from ...schemas.settings import Settings
from ...schemas.video import VideoRecord
from ...store import paths
from ...store.releases import verified
from ...store.results import describe_loss
from ...store.workspace import DamagedFile, Workspace
from .parallel import read_files
from .reviews import reviewed_items
from .rows import Row, Spool
from .structs import as_struct, parsed, reader


class Video(NamedTuple):
    id: str
    split: Split
    decisions: Sequence[Decision]
    expected: Sequence[str]  # The result files that its record speaks of.


@dataclass
class Page:
    """What some videos give to the dataset."""

    questions: list[Row] = field(default_factory=list)
    streaming: list[Row] = field(default_factory=list)
    held_back: Counter[str] = field(default_factory=Counter)  # By review.
    lost: dict[str, list[str]] = field(default_factory=dict)  # The missing or damaged files of each video.

    def extend(self, other: "Page") -> None:
        self.questions += other.questions
        self.streaming += other.streaming
        self.held_back += other.held_back
        self.lost |= other.lost


def read_current(workspace: Workspace, settings: Settings, spool: Spool, videos: Sequence[Video]) -> Page:
    """The videos' accepted items, as reviewed."""
    page = Page()

    def files(name: str, of: Sequence[Video] = videos) -> Iterator[tuple[Video, bytes | None]]:
        return zip(of, read_files(workspace, [paths.video(video.id, name) for video in of]), strict=True)

    def accepted(name: str) -> Iterator[tuple[Any, Split]]:
        for video, data in files(name):
            stored = parsed(QuestionSet, data or b"{}", whole=bool(video.decisions))
            if not stored or (name in video.expected and not stored.items):
                page.lost.setdefault(video.id, []).append(name)
                continue
            items, held_back = reviewed_items(
                stored.items, video.decisions, settings.review.min_accepts, streaming=name == paths.STREAMING
            )
            page.held_back.update(held_back)
            for item in {item.id: item for item in items}.values():
                yield as_struct(item) if video.decisions else item, video.split

    for video, data in files(paths.SCRIPT, [video for video in videos if paths.SCRIPT in video.expected]):
        if not parsed(Script, data or b""):
            page.lost[video.id] = [paths.SCRIPT]
    page.questions = spool.add([*accepted(paths.QUESTIONS)], to_balance=not settings.export.keep_all)
    page.streaming = spool.add([*accepted(paths.STREAMING)])
    return page


def read_released(
    workspace: Workspace, spool: Spool, checksums: Sequence[tuple[str, str]]
) -> tuple[Page, list[tuple[VideoRecord, dict[str, str]]]]:
    """The items of these frozen videos, and the record and files of each."""
    questions, streaming, videos = [], [], []
    for video in frozen_videos(workspace, checksums):
        questions += ((entry, entry.split) for entry in video.questions)
        streaming += ((entry, entry.split) for entry in video.streaming)
        videos.append((video.record, video.files))
    return Page(spool.add(questions), spool.add(streaming)), videos


def frozen_videos(workspace: Workspace, checksums: Sequence[tuple[str, str]]) -> Iterator[FrozenVideo]:
    """By id and checksum. Their entries are as `structs.reader` gives them."""
    files = [paths.released(*each) for each in checksums]
    for path, data in zip(files, read_files(workspace, files), strict=True):
        parts = msgspec.json.decode(verified(path, data), type=dict[str, msgspec.Raw])
        yield FrozenVideo.model_construct(
            record=VideoRecord.model_validate_json(bytes(parts["record"])),
            questions=reader(list[Entry])(parts["questions"]),
            streaming=reader(list[Entry])(parts["streaming"]),
            files=msgspec.json.decode(parts["files"]),
        )


def lost_results(files: dict[str, list[str]]) -> DamagedFile:
    video_id, names = next(iter(files.items()))
    others = f", as have {len(files) - 1:,} more" * (len(files) > 1)
    return DamagedFile(
        f"The finished video {video_id} has lost a result{others}. {describe_loss(names)} "
        f"`cluereel resume{f' {video_id}' * (not others)}` makes it again from the stored replies."
    )
