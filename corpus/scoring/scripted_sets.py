"""Our own questions together with their scripts, from a workspace or a `jsonl` export."""

import heapq
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from ...schemas.digest import digest
from ...schemas.errors import UsageError
from ...schemas.evaluation import QuestionFile
from ...schemas.questions import Item
from ...schemas.script import Script
from ...schemas.settings import Settings
from ...store.workspace import Workspace
from ..dataset.rows import Row, Selection
from ..dataset.selection import open_dataset
from .eval_sets import dataset_set
from .question_sets import read_question_set

# Enough for an interval of about 4 points either way.
DEFAULT_SAMPLE = 500
_lot = lru_cache(maxsize=1)(digest)  # A video's questions come together.


@dataclass
class ScriptedSet:
    items: list[Item]
    script_of: Callable[[str], Script | None]  # By video id. It blocks.


class _Line(msgspec.Struct):
    """The little of a row that says whether it is in the sample."""

    video_id: str
    id: str = ""


def set_and_sample(
    file: str | None, workspace: Workspace, settings: Settings
) -> tuple[QuestionFile, ScriptedSet | None]:
    """The set, and a repeatable sample of its questions that are not streaming ones, if it has scripts."""
    most = settings.eval.limit or DEFAULT_SAMPLE
    if file:
        return read_question_set(file), _exported_sample(Path(file), most)
    with open_dataset(workspace, settings) as dataset:
        drawn = Selection(sorted(dataset.questions.rows, key=_turn))
        items: list[Item] = [*islice((entry for entry in drawn if entry.origin != "labels"), most)]
        return dataset_set(dataset, settings), ScriptedSet(items, workspace.script) if items else None


def _exported_sample(path: Path, most: int) -> ScriptedSet | None:
    questions = path / "qa.jsonl" if path.is_dir() else path
    scripts = questions.with_name("scripts.jsonl")
    if questions.name != "qa.jsonl" or not (questions.is_file() and scripts.is_file()):
        return None
    try:
        drawn = heapq.nsmallest(most, _lines(questions), key=lambda each: _turn(each[0]))
        items = [_item(json.loads(line)) for _, line in drawn]
        videos = {item.video_id for item in items}
        found = [Script.model_validate_json(line) for of, line in _lines(scripts) if of.video_id in videos]
    except (ValueError, LookupError, TypeError) as error:
        raise UsageError(f"{questions.parent} is not as `export` wrote it: {error!s:.200}") from None
    return ScriptedSet(items, {script.video_id: script for script in found}.get) if items else None


def _turn(item: Row | _Line) -> tuple[str, str]:
    """Video by video, since a script costs the same for one question as for all."""
    return _lot(item.video_id), item.id


def _lines(path: Path) -> Iterator[tuple[_Line, str]]:
    with path.open(encoding="utf-8-sig") as lines:
        yield from ((msgspec.json.decode(line, type=_Line), line) for line in lines if line.strip())


def _item(row: dict[str, Any]) -> Item:
    number = row.get("episode")
    episode = number and {"number": number, "start_s": row["episode_start_s"], "end_s": row["episode_end_s"]}
    return Item.model_validate(row | {"episode": episode})
