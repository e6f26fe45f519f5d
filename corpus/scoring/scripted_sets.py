"""Our own questions together with their scripts, from a workspace or a `jsonl` export."""

import heapq
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...schemas.digest import digest
from ...schemas.errors import UsageError
from ...schemas.questions import Item
from ...schemas.script import Script
from ...schemas.settings import Settings
from ...store.workspace import Workspace
from ..dataset.selection import open_dataset

# Enough for an interval of about 4 points either way.
DEFAULT_SAMPLE = 500


@dataclass
class ScriptedSet:
    items: list[Item]
    script_of: Callable[[str], Script | None]  # By video id. It blocks.


def scripted_sample(file: str | None, workspace: Workspace, settings: Settings) -> ScriptedSet | None:
    """A repeatable sample of the questions that are not streaming ones. None if the set has no scripts."""
    most = settings.eval.limit or DEFAULT_SAMPLE
    if file is None:
        with open_dataset(workspace, settings) as dataset:
            items = _sample((entry for entry in dataset.questions if entry.origin != "labels"), most)
        return ScriptedSet(items, workspace.script) if items else None
    path = Path(file)
    questions = path / "qa.jsonl" if path.is_dir() else path
    scripts = questions.with_name("scripts.jsonl")
    if questions.name != "qa.jsonl" or not (questions.is_file() and scripts.is_file()):
        return None
    try:
        items = _sample(map(_item, _rows(questions)), most)
        videos = {item.video_id for item in items}
        found = [Script.model_validate(row) for row in _rows(scripts) if row["video_id"] in videos]
    except (ValidationError, ValueError, LookupError, TypeError) as error:
        raise UsageError(f"{questions.parent} is not as `export` wrote it: {error!s:.200}") from None
    return ScriptedSet(items, {script.video_id: script for script in found}.get) if items else None


def _sample(items: Iterable[Item], most: int) -> list[Item]:
    """Video by video, since a script costs the same for one question as for all."""
    return heapq.nsmallest(most, items, key=lambda item: (digest(item.video_id), item.id))


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8-sig") as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def _item(row: dict[str, Any]) -> Item:
    number = row.get("episode")
    episode = number and {"number": number, "start_s": row["episode_start_s"], "end_s": row["episode_end_s"]}
    return Item.model_validate(row | {"episode": episode})
