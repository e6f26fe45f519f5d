"""Our own layout: scripts, questions and streaming questions, with everything known about them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ...schemas.dataset import Entry
from ...schemas.script import Script
from ...store import paths
from ..dataset.parallel import read_files
from ..dataset.reading import lost_results
from ..dataset.selection import Dataset, Selection
from ..dataset.structs import parsed
from .credits import provenance
from .files import write_jsonl

QA_FIELDS = (
    *("id", "video_id", "task", "subtask", "format", "question", "answer", "reasoning", "options"),
    *("answer_index", "distractors", "events", "evidence", "checks", "origin", "human_reviewed"),
    *("split", "subset", "family", "cue_id", "passed_old_gate", "language"),
)
EPISODE_FIELDS = ("episode", "episode_start_s", "episode_end_s")
# Only these are parsed, as an export changes no others.
_PLACED = ("options", "episode")
_QaRow = msgspec.defstruct(
    "QaRow",
    [(name, Any if name in _PLACED else msgspec.Raw, None) for name in (*QA_FIELDS, *EPISODE_FIELDS)],
    gc=False,
)


def write(dataset: Dataset, folder: Path) -> None:
    write_jsonl(folder / "scripts.jsonl", _scripts(dataset))
    write_jsonl(folder / "qa.jsonl", _qa_rows(dataset.questions))
    write_jsonl(folder / "streaming.jsonl", map(_streaming_row, dataset.streaming))


def qa_row(entry: Entry) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in QA_FIELDS} | episode_fields(entry)


def labels(entry: Entry) -> dict[str, Any]:
    """What a row keeps in another program's layout, where that has room."""
    return {"task": entry.task, "family": entry.family, "passed_old_gate": entry.passed_old_gate}


def episode_fields(entry: Entry) -> dict[str, Any]:
    """Where the episode lies in its video. All are None for a question on the whole video."""
    episode = entry.episode
    values = (episode.number, episode.start_s, episode.end_s) if episode else (None, None, None)
    return dict(zip(EPISODE_FIELDS, values, strict=True))


def _qa_rows(questions: Selection) -> Iterator[Any]:
    """As `qa_row` gives them, several times faster."""
    for row, found in zip(questions.rows, questions.read(msgspec.json.Decoder(_QaRow).decode), strict=True):
        found.passed_old_gate = row.passed_old_gate
        if episode := found.episode:
            found.episode = episode["number"]
            found.episode_start_s, found.episode_end_s = episode["start_s"], episode["end_s"]
        yield found


def _streaming_row(entry: Entry) -> dict[str, Any]:
    wait = {} if entry.response_s is None else {"response_s": entry.response_s}
    return {
        **qa_row(entry),
        "recipe": entry.recipe,
        "query_s": entry.query_s,
        **wait,
        "details": entry.details,
    }


def _scripts(dataset: Dataset) -> Iterator[dict[str, Any]]:
    files = read_files(dataset.workspace, (paths.video(id, paths.SCRIPT) for id in dataset.records))
    for (video_id, record), data in zip(dataset.records.items(), files, strict=True):
        if script := data and parsed(Script, data):
            fields = msgspec.structs.asdict(script)
            yield {**fields, **provenance(record.source), "split": dataset.splits[video_id]}
        elif data:
            raise lost_results({video_id: [paths.SCRIPT]})
