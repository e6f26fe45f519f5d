"""Reads a model's replies, flat or nested as benchmarks write them, and finds each row's question."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...schemas.errors import UsageError
from ...schemas.evaluation import Question
from ...schemas.times import parse_time
from ...text.tables import heading
from .layouts import Row, id_text, worldsense_tasks
from .question_rows import COLUMNS, named, records

# Best first. `answer` counts only in a file without options, where it cannot be the key.
_REPLIES = (
    *("prediction", "model_answer", "pred", "predicted", "predicted_answer", "pred_answer", "answer_pred"),
    *("response", "model_response", "model_output", "model_prediction", "output", "reply", "filtered_resps"),
    "answer",
)
_HEADER = {name: COLUMNS[name] for name in ("question_id", "question")} | dict.fromkeys(_REPLIES, ())
_HEADINGS = frozenset(map(heading, _REPLIES))
_OPTIONS = re.compile("options?[a0]?|choices?|candidates|a0|b")
# StreamingBench adds the reply to these, under the model's name.
_STREAMINGBENCH_FIELDS = set(
    "task_type question time time_stamp answer options required_ability cause effect".split()
)


@dataclass(slots=True)
class PredictionRow:
    path: Path
    line: int
    about: Row  # What it says of its question, by the names of question_rows.py.
    fields: Row  # What our own files hold beside the reply, and the `options` that a harness logged.
    reply: str

    @property
    def mode(self) -> Any:
        return str(self.fields.get("mode", "both")).lower()

    def error(self, why: str) -> UsageError:
        return UsageError(f"{self.path}, line {self.line}: {why}")


def prediction_rows(path: Path) -> list[PredictionRow]:
    def refuse(line: int, why: str) -> None:
        raise UsageError(f"{path}, line {line}: {why}")

    found: list[tuple[int, Row, Row]] = []
    for line, record in records(path, _HEADER, refuse):
        try:
            for row in _flattened(record):
                filled = {heading(key): value for key, value in row.items() if value not in (None, "")}
                found.append((line, named(row), filled))
        except (AttributeError, LookupError, TypeError, RecursionError):
            refuse(line, "a row should be a JSON object.")
    column = _reply_column(path, {name for _, _, filled in found for name in filled})
    ours = {
        name: heading(name)
        for name in ("mode", "outcome", "detail", "duration_s", "version", "asked", "options")
    }
    return [
        PredictionRow(
            path,
            line,
            about,
            {name: filled[key] for name, key in ours.items() if key in filled},
            _reply(filled.get(column, "")),
        )
        for line, about, filled in found
    ]


def matched_questions(rows: list[PredictionRow], questions: list[Question]) -> list[Question | None]:
    """For each row, the question with its id, else with its wording.

    Where the set has several of those, the video and the time tell them apart, and at last their order.
    """
    by_id: dict[str, list[Question]] = defaultdict(list)
    by_wording: dict[str, list[Question]] = defaultdict(list)
    for question in questions:
        by_id[question.id].append(question)
        by_wording[_wording(question.question)].append(question)
        if repeated := re.fullmatch(r"(.*)#\d+", question.id):
            by_id[repeated[1]].append(question)
    exact_ids = any("#" in str(row.about.get("question_id")) for row in rows)  # We wrote them.
    spellings = {"video": _stem, "question": _wording, "until_s": id_text}
    parts: dict[tuple[int, str], dict[Any, list[Question]]] = {}

    def narrowed(group: list[Question], field: str, value: Any) -> list[Question]:
        if (id(group), field) not in parts:
            part = parts[id(group), field] = defaultdict(list)
            for question in group:
                part[spellings[field](getattr(question, field))].append(question)
        return parts[id(group), field].get(value, group)

    def candidates(about: Row) -> list[Question]:
        name, wording = id_text(about.get("question_id")), _wording(about.get("question"))
        video = _stem(str(about.get("video_path", about.get("videoID", ""))))
        group = by_id.get(f"{video}_{name}") or by_id.get(name) or by_wording.get(wording, [])
        if len(group) < 2 or (exact_ids and group[0].id == name):
            return group[:1]
        group = narrowed(narrowed(group, "video", video), "question", wording)
        with suppress(KeyError, ValueError):
            group = narrowed(group, "until_s", id_text(parse_time(str(about["until_s"]))))
        return group

    matched: list[Question | None] = [None] * len(rows)
    in_order: dict[tuple[str, str], tuple[list[Question], list[int]]] = {}
    for n, row in enumerate(rows):
        if len(group := candidates(row.about)) == 1:
            matched[n] = group[0]
        elif group:
            in_order.setdefault((row.mode, group[0].id), (group, []))[1].append(n)
    for group, numbers in in_order.values():
        if len(group) != len(numbers):
            raise rows[numbers[0]].error(
                f"it fits {len(group)} questions, such as {group[0].id:.60} and {group[1].id:.60}. "
                "Give it one of those ids, or its `video` and `question`."
            )
        for n, question in zip(numbers, group, strict=True):
            matched[n] = question
    return matched


def _flattened(record: Any) -> Iterator[Row]:
    if isinstance(record, list):
        yield from (row for part in record for row in _flattened(part))
    elif "test_info" in record:  # OVO-Bench's probes, numbered as in layouts.py.
        yield from ({**probe, "id": f"{record['id']}/{n}"} for n, probe in enumerate(record["test_info"], 1))
    elif isinstance(record.get("task0"), dict):
        yield from worldsense_tasks(record)
    elif isinstance(record.get("doc"), dict):  # A sample that lmms-eval logged.
        asked = {key: value for key, value in record["doc"].items() if key != "answer"}
        yield {"id": asked.get("video_idx"), **asked, "prediction": record.get("filtered_resps")}
    elif not _has_reply(record) and (inner := _inner_records(record)):
        shared = {key: value for key, value in record.items() if not isinstance(value, list | dict)}
        shared.pop("id", None)
        for part in inner:
            extra = part.keys() - _STREAMINGBENCH_FIELDS if "time_stamp" in part else set()
            reply = {"prediction": part[extra.pop()]} if len(extra) == 1 else {}
            yield from _flattened(shared | reply | part)
    elif not _has_reply(record) and not named(record):  # Replies under their ids.
        yield from ({"id": key, "prediction": reply} for key, reply in record.items())
    else:
        yield record


def _has_reply(record: Row) -> bool:
    return not _HEADINGS.isdisjoint(map(heading, record))


def _inner_records(record: Row) -> list[Any]:
    lists = (value for value in record.values() if isinstance(value, list))
    return [part for value in lists for part in value if isinstance(part, dict)]


def _reply_column(path: Path, filled: set[str]) -> str:
    """One column for the whole file: an empty reply must not fall back on the key beside it."""
    if any(map(_OPTIONS.fullmatch, filled)):
        filled.discard("answer")
    if "outcome" in filled:  # Ours, even if every call failed.
        filled.add("prediction")
    if column := next((name for name in map(heading, _REPLIES) if name in filled), None):
        return column
    raise UsageError(f"{path} has no predictions. Give it the columns `id` and `prediction`.")


def _reply(value: Any) -> str:
    """Batched generation leaves a list of one text."""
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return "" if value is None else str(value).strip()


def _wording(question: Any) -> str:
    return " ".join(str(question).split())


def _stem(video: str) -> str:
    name = video.rpartition("/")[2]
    return name.rpartition(".")[0] or name
