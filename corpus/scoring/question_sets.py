"""The one reader of question sets, ours and other people's, for `audit` and `eval`."""

import math
import re
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ...schemas.errors import UsageError
from ...schemas.evaluation import Question, QuestionFile
from ...schemas.judging import LETTERS
from ...schemas.times import parse_time
from ...text.tables import first_spelling
from ..dataset.structs import without_collection
from .layouts import Row, id_text
from .own_export import read_own_export
from .question_keys import Key, KeyColumn, read_key
from .question_options import Options, cell_text, read_options, refuse_unread_options, split_question
from .question_rows import question_rows

SUFFIXES = (".json", ".jsonl", ".ndjson", ".parquet", ".csv", ".tsv")
MAX_FAULTS_NAMED = 5
_IN_A_FOLDER = (
    "[!.]*",
    "data/*.parquet",
    "streaming/*.parquet",
)  # The last two are a Hugging Face dataset's.


@without_collection()
def read_question_set(location: str | Path) -> QuestionFile:
    """A file, or the files of a folder. A row that cannot be read is named, and the rest are kept."""
    path = Path(location).expanduser()
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    inside = (file for pattern in _IN_A_FOLDER for file in sorted(path.glob(pattern)))
    files = [*filter(_may_hold_questions, inside)] if path.is_dir() else [path]
    found = QuestionFile(name=path.resolve().name)
    faults: list[str] = []
    for file in files:
        questions, file_faults = _read_file(file, len(found.questions))
        found.questions += questions
        if questions or not path.is_dir():  # A folder also holds files of other kinds.
            faults += file_faults
    if not found.questions:
        raise UsageError(f"{path} holds no question that can be read. {' '.join(faults[:1])}".strip())
    _make_ids_unique(found.questions)
    task_of = cache(first_spelling())
    for question in found.questions:
        question.task = task_of(question.task)
    found.unreadable_rows = len(faults)
    found.notes = [f"Left out: {fault}" for fault in faults[:MAX_FAULTS_NAMED]]
    if len(faults) > MAX_FAULTS_NAMED:
        found.notes.append(f"{len(faults) - MAX_FAULTS_NAMED} more rows were left out.")
    return found


def _may_hold_questions(path: Path) -> bool:
    """Our export keeps its scripts beside the questions, and a line of theirs may pass any limit."""
    is_table = path.suffix.lower() in SUFFIXES and path.name != "scripts.jsonl"
    return is_table and path.is_file() and path.stat().st_size > 0


def _read_file(path: Path, earlier: int) -> tuple[list[Question], list[str]]:
    if path.suffix == ".jsonl" and (own := read_own_export(path)):
        return own, []
    questions: list[Question] = []
    faults: list[tuple[int, str]] = []
    keys, unsettled = KeyColumn(), []

    def on_fault(number: int, why: str) -> None:
        faults.append((number, why))

    for number, row, written in question_rows(path, on_fault):
        try:
            question, key = _question(row, written, f"q{earlier + len(questions) + len(faults) + 1}")
        except (ValueError, TypeError) as error:
            on_fault(number, str(error))
            continue
        questions.append(question)
        if key:
            keys.add(key)
            question.answer_index = key.index
            if question.answer_index is None:
                unsettled.append((number, question, key))
    for number, question, key in unsettled:
        try:
            question.answer_index = keys.index(key)
        except ValueError as error:
            on_fault(number, str(error))
    questions = [question for question in questions if not question.options or _take_answer(question)]
    return questions, [f"{path.name}, row {number}: {why}" for number, why in sorted(faults)]


def _take_answer(question: Question) -> bool:
    if question.answer_index is not None:
        question.answer = question.options[question.answer_index]
    return question.answer_index is not None


def _make_ids_unique(questions: list[Question]) -> None:
    if len({question.id for question in questions}) == len(questions):
        return
    seen: Counter[str] = Counter()
    for question in questions:
        seen[question.id] += 1
        if seen[question.id] > 1:
            question.id += f"#{seen[question.id]}"


def _question(row: Row, written: Row, fallback_id: str) -> tuple[Question, Key | None]:
    """A question with options has no answer yet."""
    if "question" not in row:
        raise ValueError("no question. Name its column `question`.")
    text, options = cell_text(row["question"]), read_options(row.get("options"), written)
    if "A" in written and "B" not in written and "answer" not in row:  # The reference calls the answer `A`.
        row["answer"] = written["A"]
    if isinstance(order := row.get("answer"), list):
        if len(order) > 1:  # The reference's open ordering questions.
            text, options = "\n".join([text, *map("{}. {}".format, LETTERS, options.texts)]), Options([])
        row["answer"] = ", ".join(map(cell_text, order))
    answer = cell_text(row.get("answer", row.get("answer_text", "")))
    if not options.texts:
        if "\n" in text and re.fullmatch(r"\(?[A-J][.)]?", cell_text(row.get("answer_letter", answer))):
            text, options = split_question(text)
        if not options.texts:
            refuse_unread_options(written, answer)
    if not options.texts and (not answer or "answer_index" in row or "answer_letter" in row):
        raise ValueError("no options, or no answer. Name their columns `options` (or A, B, …) and `answer`.")
    details = row.get("details")
    question = Question(
        id=id_text(cell_text(row.get("question_id", fallback_id))),
        question=text,
        # Our open answers end with their reasoning, which a model need not repeat.
        answer=answer.removesuffix(cell_text(row.get("reasoning", ""))).strip() or answer,
        options=options.texts,
        task=cell_text(row.get("task", "")),
        level=cell_text(row.get("level", "")).lower(),
        split=cell_text(row.get("split", "")).lower(),
        family=cell_text(row.get("family", "")),
        numbered_from=0 if row.get("numbered_from") == 0 else options.numbered_from,
        history=details.get("history", []) if isinstance(details, dict) else [],
        video=cell_text(row.get("video_path", row.get("videoID", ""))),
    )
    _set_window(question, row)
    return question, read_key(row, options) if options.texts else None


def _set_window(question: Question, row: Row) -> None:
    with suppress(ValueError):  # Video-MME only says "short" or "long".
        question.duration_s = _seconds(row.get("duration_s"))
    if "episode_end_s" in row:
        question.is_episode = True
        row["segment_timestamp"] = row.get("episode_start_s", 0), row["episode_end_s"]
    try:
        start, until = row.get("segment_timestamp") or (row.get("start_s", 0), row.get("until_s"))
        question.start_s, question.until_s = _seconds(start), None if until is None else _seconds(until)
    except (TypeError, ValueError) as error:
        question.unplayable = f"Its time cannot be read: {error}"
    if question.until_s is not None:
        question.duration_s = question.until_s - question.start_s
        question.clip = question.id if "question_id" in row else ""
    if question.is_episode and "video_path" in row:  # The file is the episode, and the times are its video's.
        question.clip, question.video = question.video, cell_text(row.get("videoID", ""))


def _seconds(value: Any) -> float:
    return (
        float(value) if isinstance(value, int | float) and 0 <= value < math.inf else parse_time(str(value))
    )
