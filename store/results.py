"""What a finished video was made with, and which of its result files are missing or damaged."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from ..schemas.questions import QuestionSet
from ..schemas.script import Script
from ..schemas.video import VideoRecord
from . import paths
from .parallel import in_parallel
from .setups import Setups
from .workspace import DamagedFile, Workspace

LOST = "damaged_file"  # The cause of a finished video that has lost a result.
_STAGES = ("filter", "script", "qa")


def parts_until(until: str, recipes: Iterable[str] = ()) -> list[str]:
    """The parts of a video's results that a run makes, in order."""
    return [*_STAGES[: _STAGES.index(until) + 1], *(recipes if until != "filter" else ())]


def made_with(record: VideoRecord, setups: Setups) -> dict[str, str]:
    """The setup of each finished part. Release 0.1.0 noted one setup for the whole video."""
    if record.made_with or not record.fingerprint or record.state not in ("done", "rejected"):
        return record.made_with
    values = setup.settings if (setup := setups.get(record.fingerprint)) else {}
    until = values.get("until", "qa")
    if record.funnel.drafts:
        until = "qa"  # A later, shorter run replaced its setup and left its questions.
    elif record.state == "rejected":
        until = "filter"
    return dict.fromkeys(parts_until(until, values.get("stream.recipes", ())), record.fingerprint)


def expected_files(record: VideoRecord, setups: Setups) -> list[str]:
    wanted = {
        paths.SCRIPT: "script" in made_with(record, setups),
        paths.QUESTIONS: record.funnel.drafts,
        paths.STREAMING: record.streaming_funnel.drafts,
    }
    return [name for name, expected in wanted.items() if expected and record.state == "done"]


def lost_files(
    workspace: Workspace, record: VideoRecord, setups: Setups, *, parse_all: bool = False
) -> list[str]:
    """A record is saved after its results, so a file that is older than it and ends well is not parsed."""
    if not (names := expected_files(record, setups)):
        return []
    saved_at = None if parse_all else _changed_at(workspace, paths.record(record.id))

    def is_intact(name: str) -> bool:
        changed_at = saved_at and _changed_at(workspace, paths.video(record.id, name), ending=b"}")
        return bool(changed_at and changed_at <= saved_at) or parses(workspace, record.id, name)

    return [name for name in names if not is_intact(name)]


def lost_among(
    workspace: Workspace, records: Sequence[VideoRecord], *, parse_all: bool
) -> dict[str, list[str]]:
    """By video, for those that have lost any file."""
    check = partial(lost_files, workspace, setups=Setups(workspace), parse_all=parse_all)
    found = in_parallel(workspace, check, records, small=True)
    return {record.id: names for record, names in zip(records, found, strict=True) if names}


def describe_loss(names: Sequence[str]) -> str:
    return f"Its {' and '.join(names)} {'is' if len(names) == 1 else 'are'} missing or damaged."


def parses(workspace: Workspace, video_id: str, name: str) -> bool:
    try:
        if name == paths.SCRIPT:
            return workspace.read(paths.video(video_id, name), Script) is not None
        return bool((workspace.read(paths.video(video_id, name), QuestionSet) or QuestionSet()).items)
    except DamagedFile:
        return False


def _changed_at(workspace: Workspace, path: str, ending: bytes = b"") -> Any:
    """None for a file that is missing, empty or, on a disk, lacks the ending."""
    try:
        if not workspace.is_local:
            facts = workspace.fs.info(workspace.full(path))
            return facts.get("LastModified") if facts["size"] else None
        if not ending:
            return os.stat(workspace.full(path)).st_mtime_ns
        with open(workspace.full(path), "rb", buffering=0) as file:
            facts = os.fstat(file.fileno())
            file.seek(max(0, facts.st_size - len(ending)))
            return facts.st_mtime_ns if file.read(len(ending)) == ending else None
    except FileNotFoundError:
        return None
