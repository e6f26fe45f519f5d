"""Turns the files of many benchmarks into flat rows, one a question, with our names for their fields."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...schemas.errors import UsageError
from ...text.tables import FENCE, JSON_SUFFIXES, OnFault, heading, read_text, read_whole_rows
from .layouts import Row, SetFile, unfolded

MAX_LINE_BYTES = 1_000_000
_NOT_A_RECORD = (b"#", b"//", FENCE.encode())

# Our name: other spellings, best first. Case and punctuation do not matter.
COLUMNS = {
    "question_id": ("qid", "id", "q_uid"),
    "question": ("Q", "Q_indexed", "question_text", "query", "prompt", "问题", "题目", "pregunta"),
    "options": (
        *("Options_indexed", "choices", "choice", "candidates", "option", "answer_choices", "answer_options"),
        *("possible_answers", "multiple_choice", "alternatives", "endings", "answers", "选项", "opciones"),
    ),
    "answer": (
        *("correct_answer", "right_answer", "answer_key", "correct_choice", "correct", "key", "gt_answer"),
        *("ground_truth", "label", "ans", "solution", "答案", "正确答案", "respuesta", "respuesta_correcta"),
    ),
    "answer_index": ("gt", "answer_id", "answer_idx", "correct_index", "correct_idx", "correct_choice_idx"),
    "answer_number": (),
    "answer_letter": ("correct_option", "correct_prefix"),
    "answer_text": (),
    "numbered_from": (),
    "task": ("task_type", "question_type", "type", "forecasting_pattern", "class", "category"),
    "level": ("layer",),
    "split": (),
    "family": (),
    "reasoning": (),
    "video_path": ("video", "original_video", "video_name", "file_name"),
    "videoID": (),  # Also our `video_id`.
    "duration_s": ("seconds", "duration", "video_duration"),
    "start_s": ("start_time",),
    "until_s": ("response_s", "query_s", "time_stamp", "realtime", "split_point", "end_time"),
    "segment_timestamp": (),
    "episode_start_s": (),
    "episode_end_s": (),
    "details": (),
}
_SPELLINGS = {name: [heading(word) for word in (name, *others)] for name, others in COLUMNS.items()}
_KNOWN = {word for words in _SPELLINGS.values() for word in words}


def question_rows(path: Path, on_fault: OnFault) -> Iterator[tuple[int, Row, Row]]:
    """For each question: the line or position of its record, its fields by our names, and all as written."""
    file = SetFile(path)
    for number, record in records(path, COLUMNS, on_fault):
        try:
            for written in unfolded(record, file):
                yield number, named(written), written
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            on_fault(number, f"not laid out as expected ({type(error).__name__}: {error!s:.60}).")


def named(written: Row) -> Row:
    """The fields of COLUMNS that are not empty."""
    names = _names(tuple(key for key, value in written.items() if value is not None and value != ""))
    return {name: written[key] for name, key in names.items()}


def records(path: Path, columns: Mapping[str, Sequence[str]], on_fault: OnFault) -> Iterator[tuple[int, Any]]:
    """The rows of a table or Parquet file, or the values of a JSON file. `columns` finds a table's header."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".parquet":
            yield from enumerate(_parquet_rows(path), 1)
        elif suffix in JSON_SUFFIXES:
            yield from _json_records(path, on_fault)
        else:
            yield from read_whole_rows(path, columns, on_fault=on_fault)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            for batch in file.iter_batches(1024):
                yield from batch.to_pylist()
    except pyarrow.ArrowException as error:
        raise UsageError(f"Cannot read {path} as Parquet: {error}") from None


def _json_records(path: Path, on_fault: OnFault) -> Iterator[tuple[int, Any]]:
    """JSON Lines are streamed, since our own export is far larger than any table."""
    with path.open("rb") as file:
        lines = (
            (number, len(line), line.removeprefix(b"\xef\xbb\xbf").strip())
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1)
        )
        filled = (entry for entry in lines if entry[2] and not entry[2].startswith(_NOT_A_RECORD))
        for n, (number, size, line) in enumerate(filled):
            is_whole = line.endswith((b"}", b"},")) or path.suffix.lower() != ".json"
            if n == 0 and not (re.match(rb'\{ *["}]', line) and is_whole):
                yield from enumerate(_document(path), 1)
                return
            if size == MAX_LINE_BYTES:
                raise UsageError(f"{path}, line {number}: longer than 1 MB. Write one question a line.")
            try:
                record = json.loads(line.removesuffix(b","))
            except (ValueError, RecursionError) as error:
                on_fault(number, f"not valid UTF-8 JSON ({error}).")
            else:
                yield from ((number, part) for part in (_entries(record) if n == 0 else [record]))


def _document(path: Path) -> list[Any]:
    text = re.sub(rf"\A\s*{FENCE}\w*|{FENCE}\s*\Z", "", read_text(path))
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON or JSON Lines: {error}") from None
    return document if isinstance(document, list) else _entries(document)


def _entries(document: Any) -> list[Any]:
    """An object with none of our fields may hold its records under their ids."""
    if not isinstance(document, dict) or not document or not _KNOWN.isdisjoint(map(heading, document)):
        return [document]
    if all(isinstance(value, dict) for value in document.values()):
        return [{"id": key, **value} for key, value in document.items()]
    return [document]


@lru_cache(maxsize=1024)
def _names(keys: tuple[str, ...]) -> dict[str, str]:
    """For each of our names, the key that holds it."""
    spelt = {heading(key): key for key in keys}
    found = {name: [word for word in words if word in spelt] for name, words in _SPELLINGS.items()}
    names = {name: spelt[words[0]] for name, words in found.items() if words}
    # Video-MME has both a serial `video_id` and the file's `videoID`.
    return names | ({"videoID": "videoID"} if "videoID" in keys else {})
