"""What a finished video was made with, and which of its result files are missing or damaged."""

import os
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pydantic import RootModel

from ..schemas.questions import QuestionSet
from ..schemas.script import Script
from ..schemas.video import VideoRecord
from . import paths
from .index import indexed
from .setups import Setups
from .workspace import DamagedFile, Workspace

LOST = "damaged_file"  # The cause of a finished video that has lost a result.
# In a larger workspace, only files that look touched are parsed.
ALL_PARSED_UP_TO = 200
_READERS = 32
_Lost = RootModel[dict[str, list[str]]]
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


def all_lost_files(
    workspace: Workspace,
    records: Sequence[VideoRecord],
    suspects: Collection[str] = (),
    *,
    of_many: bool = False,
) -> dict[str, list[str]]:
    """By video, for those that have lost any. The files of `suspects` are parsed in any case.

    `of_many` says that the records are only some of a large workspace's.
    """
    setups, done = Setups(workspace), {record.id: record for record in records if record.state == "done"}

    def lost(ids: Sequence[str], parse_all: bool = False) -> _Lost:
        def check(video_id: str) -> list[str]:
            return lost_files(workspace, done[video_id], setups, parse_all=parse_all)

        with ThreadPoolExecutor(_READERS) as pool:
            found = zip(ids, map(check, ids) if workspace.is_local else pool.map(check, ids), strict=True)
            return _Lost({video_id: names for video_id, names in found if names})

    if of_many or len(done) <= ALL_PARSED_UP_TO:
        return lost([*done], parse_all=not of_many).root
    parts = indexed(workspace, "lost", [*done], _Lost, lost) if workspace.is_local else [lost([*done])]
    parts = [*parts, lost([video_id for video_id in suspects if video_id in done], parse_all=True)]
    return {video_id: names for part in parts for video_id, names in part.root.items()}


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
