"""Turns the files of many benchmarks into flat rows, one a question, with our names for their fields."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ...schemas.errors import UsageError
from ...schemas.judging import LETTERS
from ...schemas.times import parse_time
from ...text.tables import OnFault, read_rows, read_text

Row = dict[str, Any]
MAX_LINE_BYTES = 1_000_000
PROBE_LEAD_S = 5  # How long before its trigger a proactive instruction is tried too early.

# Our name: other spellings, best first. Case and punctuation do not matter.
COLUMNS = {
    "question_id": ("qid", "id"),
    "question": ("Q", "Q_indexed", "question_text", "query", "prompt"),
    "options": ("Options_indexed", "choices", "choice", "candidates"),
    "answer_index": ("gt", "answer_id", "answer_idx", "correct_index"),
    "answer_number": (),
    "answer_letter": ("correct_option", "correct_prefix"),
    "answer": ("correct_answer", "right_answer", "correct", "key", "label"),
    "task": ("task_type", "question_type", "type", "forecasting_pattern", "class", "category"),
    "level": ("layer",),
    "split": (),
    "video_path": ("video", "original_video", "video_name", "file_name"),
    "videoID": (),  # Also our `video_id`.
    "duration_s": ("seconds", "duration", "video_duration"),
    "start_s": ("start_time",),
    "until_s": ("response_s", "query_s", "time_stamp", "realtime", "split_point", "end_time"),
    "segment_timestamp": (),
    "details": (),
    **{
        letter: (f"option_{letter}", f"choice_{letter}", f"answer_{letter}", f"option{n}", f"choice{n}")
        for n, letter in enumerate(LETTERS, 1)
    },
}


def question_rows(path: Path, on_fault: OnFault) -> Iterator[tuple[int, Row]]:
    """Each question with the line, or the position in an array, of the record that holds it."""
    for number, record in _records(path, on_fault):
        try:
            for row in _unfolded(record, path.stem):
                names = _names(tuple(key for key, value in row.items() if value is not None and value != ""))
                yield number, {name: row[key] for name, key in names.items()}
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            on_fault(number, f"not laid out as expected ({type(error).__name__}: {error!s:.60}).")


def _records(path: Path, on_fault: OnFault) -> Iterator[tuple[int, Any]]:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        yield from enumerate(_parquet_rows(path), 1)
    elif suffix in (".json", ".jsonl", ".ndjson"):
        yield from _json_records(path, on_fault)
    else:
        yield from read_rows(path, COLUMNS, on_fault=on_fault)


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
        opening = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
        if not re.match(rb'\{ *"[^\n]*(\} *,?\s*\{|\}\s*$|$)', opening):
            yield from enumerate(_document(path), 1)
            return
        file.seek(0)
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
            if len(line) == MAX_LINE_BYTES:
                raise UsageError(f"{path}, line {number}: longer than 1 MB. Write one question a line.")
            try:
                if line.strip():
                    yield number, json.loads(line.strip().removesuffix(b","))
            except (ValueError, RecursionError) as error:
                on_fault(number, f"not valid UTF-8 JSON ({error}).")


def _document(path: Path) -> list[Any]:
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON or JSON Lines: {error}") from None
    return document if isinstance(document, list) else [document]


@cache
def _names(keys: tuple[str, ...]) -> dict[str, str]:
    """For each of our names, the key that holds it."""
    spelt = {_bare(key): key for key in keys}
    found = {name: [w for w in map(_bare, (name, *others)) if w in spelt] for name, others in COLUMNS.items()}
    names = {name: spelt[words[0]] for name, words in found.items() if words}
    # Video-MME has both a serial `video_id` and the file's `videoID`.
    return names | ({"videoID": "videoID"} if "videoID" in keys else {})


def _bare(key: str) -> str:
    return re.sub(r"[\W_]+", "", key.casefold())


def _unfolded(record: Any, stem: str) -> Iterator[Row]:
    if isinstance(record, list):  # StreamingBench's sequential questions.
        yield from _conversation([row for part in record for row in _unfolded(part, stem)])
    elif "test_info" in record:
        yield from _ovo_probes(record)
    elif "ground_truth_time_stamp" in record:
        yield from _proactive_probes(record)
    elif "breakpoint" in record:  # StreamBench.
        video = f"{record['info'].get('class_1') or '.'}/{record['info']['video_path']}"
        yield from ({**asked, "video": video, "until_s": asked["time"]} for asked in record["breakpoint"])
    elif "chain" in record or "answers" in record:
        yield from _svbench_turns(record, stem)
    elif turns := record.get("messages") or record.get("conversations"):
        yield from _chat(record, turns)
    elif nested := record.get("questions") or record.get("data"):
        shared = {key: value for key, value in record.items() if key not in ("questions", "data", "id")}
        for asked in nested:
            yield from _unfolded(shared | asked, stem)
    else:
        yield record


def _conversation(rows: list[Row]) -> Iterator[Row]:
    """Later turns refer to earlier ones, which are shown with their right answers."""
    history: list[Row] = []
    for row in rows:
        yield {**row, "details": {"history": list(history)}}
        options, answer = row.get("options"), row["answer"]
        history.append(
            {"question": row["question"], "answer": options[LETTERS.index(answer)] if options else answer}
        )


def _ovo_probes(record: Row) -> Iterator[Row]:
    for n, probe in enumerate(record["test_info"], 1):
        if "count" in probe:
            question = f"How many times has this happened so far: {record['activity']}? Give a number."
        elif "step" in probe:
            question = f"Is this step under way now: {probe['step']}? Say Yes or No."
        else:
            question = (
                f"Has the video so far shown enough to answer this? “{record['question']}” Say Yes or No."
            )
        answer = probe["count"] if "count" in probe else "Yes" if probe["type"] else "No"
        place = {"task": record["task"], "video": record["video"], "until_s": probe["realtime"]}
        yield {"id": f"{record['id']}/{n}", "question": question, "answer": answer, **place}


def _proactive_probes(record: Row) -> Iterator[Row]:
    question = f"You were told: “{record['question']}” Has that moment come? Say Yes or No."
    trigger_s = parse_time(record["ground_truth_time_stamp"])
    early_s = max(parse_time(record["time_stamp"]), trigger_s - PROBE_LEAD_S)
    if early_s < trigger_s:
        yield {**record, "question": question, "answer": "No", "until_s": early_s}
    yield {**record, "question": question, "answer": "Yes", "until_s": trigger_s}


def _svbench_turns(record: Row, video: str) -> Iterator[Row]:
    chain = record.get("chain", record)
    count = len(chain["questions"])
    ends = (
        [record["qac_timestamps_end"]] * count if "chain" in record else [t[1] for t in record["timestamps"]]
    )
    turns = zip(chain["questions"], chain["answers"], ends, strict=True)
    return _conversation(
        [{"question": q, "answer": a, "video": video, "until_s": end} for q, a, end in turns]
    )


def _chat(record: Row, turns: list[Row]) -> Iterator[Row]:
    """Training rows, in which the options are lettered lines of the user's turn."""
    if "question" in turns[0]:  # QAEgo4D.
        yield from (record | turn for turn in turns)
        return
    asked, answer = (turn.get("content") or turn["value"] for turn in turns[-2:])
    lines = re.sub("<video>|<audio>", "", asked).strip().split("\n")
    options = [line for line in lines if re.match(r"[A-J]\. ", line)] if answer in tuple(LETTERS) else []
    question = "\n".join(line for line in lines if line not in options)
    video = record.get("video") or record["videos"][0]
    yield {**record, "question": question, "options": options, "answer": answer, "video": video}
