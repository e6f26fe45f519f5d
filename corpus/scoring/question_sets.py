"""The one reader of question sets, ours and other people's, for `audit` and `eval`."""

import ast
import math
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...schemas.errors import UsageError
from ...schemas.evaluation import Question, QuestionFile
from ...schemas.judging import LETTERS
from ...schemas.times import parse_time
from ...text.choices import plain
from ...text.tables import first_spelling
from .question_rows import Row, question_rows

SUFFIXES = (".json", ".jsonl", ".ndjson", ".parquet", ".csv", ".tsv")
MAX_FAULTS_NAMED = 5
MAX_OPTIONS_CHARACTERS = 20_000


def read_question_set(location: str | Path) -> QuestionFile:
    """A file, or the files of a folder. A row that cannot be read is named, and the rest are kept."""
    path = Path(location).expanduser()
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    files = sorted(p for p in path.glob("[!.]*") if p.suffix.lower() in SUFFIXES) if path.is_dir() else [path]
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
    task_of = first_spelling()
    for question in found.questions:
        question.task = task_of(question.task)
    found.unreadable_rows = len(faults)
    found.notes = [f"Left out: {fault}" for fault in faults[:MAX_FAULTS_NAMED]]
    if len(faults) > MAX_FAULTS_NAMED:
        found.notes.append(f"{len(faults) - MAX_FAULTS_NAMED} more rows were left out.")
    return found


def _read_file(path: Path, earlier: int) -> tuple[list[Question], list[str]]:
    questions: list[Question] = []
    faults: list[str] = []

    def on_fault(number: int, why: str) -> None:
        faults.append(f"{path.name}, row {number}: {why}")

    for number, row in question_rows(path, on_fault):
        try:
            questions.append(_question(row, f"q{earlier + len(questions) + len(faults) + 1}"))
        except ValueError as error:
            on_fault(number, str(error))
    return questions, faults


def _make_ids_unique(questions: list[Question]) -> None:
    seen: Counter[str] = Counter()
    for question in questions:
        seen[question.id] += 1
        if seen[question.id] > 1:
            question.id += f"#{seen[question.id]}"


def _question(row: Row, fallback_id: str) -> Question:
    if "A" in row and row.keys().isdisjoint(
        ("B", "C", "answer")
    ):  # The reference's files call the answer `A`.
        row["answer"] = row.pop("A")
    if "question" not in row:
        raise ValueError("no question. Name its column `question`.")
    text, options = _text(row["question"]), _options(row)
    if isinstance(order := row.get("answer"), list):  # The reference's open ordering questions.
        text = "\n".join([text, *map("{}. {}".format, LETTERS, options)])
        options, row["answer"] = [], ", ".join(map(_text, order))
    if not options and ("answer" not in row or "answer_index" in row or "answer_letter" in row):
        raise ValueError("no options, or no answer. Name their columns `options` (or A, B, …) and `answer`.")
    index = _answer_index(row, options) if options else None
    details = row.get("details")
    question = Question(
        id=_text(row.get("question_id", fallback_id)),
        question=text,
        answer=_text(row["answer"]) if index is None else options[index],
        options=options,
        answer_index=index,
        task=_text(row.get("task", "")),
        level=_text(row.get("level", "")).lower(),
        split=_text(row.get("split", "")).lower(),
        history=details.get("history", []) if isinstance(details, dict) else [],
        video=_text(row.get("video_path", row.get("videoID", ""))),
    )
    _set_window(question, row)
    return question


def _text(value: Any) -> str:
    # Our CSV puts an apostrophe before what a spreadsheet would take for a formula.
    return re.sub(r"^'(?=[=+@-])", "", str(value).strip())


def _options(row: Row) -> list[str]:
    given = row.get("options")
    if given is None:
        given = {letter: row[letter] for letter in LETTERS if letter in row}
    if isinstance(given, str):
        given = _split_options(given)
    if isinstance(given, dict):
        given = {str(key).upper(): text for key, text in given.items() if text is not None}
        if gaps := [letter for letter in LETTERS[: len(given)] if letter not in given]:
            raise ValueError(f"option {gaps[0]} is missing or empty.")
        given = [given[letter] for letter in sorted(given)]
    if not isinstance(given, list) or not all(isinstance(option, str | int | float) for option in given):
        raise ValueError("the options are not a list of texts.")
    if len(given) == 1 or len(given) > len(LETTERS):
        raise ValueError(f"{len(given)} options; there should be 2 to {len(LETTERS)}.")
    options = [_text(option) for option in given]
    bare = [_unlettered(option, letter) for option, letter in zip(options, LETTERS, strict=False)]
    # One option alone that starts like a label is more likely a name, such as "A. Lincoln".
    return bare if sum(map(str.__ne__, bare, options)) > 1 else options


def _unlettered(option: str, letter: str) -> str:
    return re.sub(rf"(?i)^\(?{letter}[.):]\s*", "", option)


def _split_options(cell: str) -> Any:
    if len(cell) > MAX_OPTIONS_CHARACTERS:
        raise ValueError(f"the options are longer than {MAX_OPTIONS_CHARACTERS} characters.")
    if cell.startswith(("[", "{")):
        with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell)
    separator = next((mark for mark in "\n|;" if mark in cell), "\n")
    return [option for option in cell.split(separator) if option.strip()]


def _answer_index(row: Row, options: list[str]) -> int:
    """An index outranks the text beside it: in OVO-Bench the two often differ."""
    for name, first in (("answer_index", 0), ("answer_number", 1)):
        if name in row:
            number = re.fullmatch(r"(\d)(?:[.,]0+)?", _text(row[name]))
            if not number or not 0 <= int(number[1]) - first < len(options):
                raise ValueError(
                    f"{name} {row[name]!s:.20} is not from {first} to {len(options) - 1 + first}."
                )
            return int(number[1]) - first
    answer = _text(row.get("answer_letter", row.get("answer", "")))
    letters = LETTERS[: len(options)]
    label = re.fullmatch(r"(?is)(?:option |choice )?\(?([a-j])(?:[.):]\s*(.*))?", answer)
    if label and label[1].upper() in letters and (not label[2] or answer not in options):
        return letters.index(label[1].upper())
    for spelling in (str, plain):
        if len(alike := [n for n, option in enumerate(options) if spelling(option) == spelling(answer)]) == 1:
            return alike[0]
    if answer.isdigit():
        raise ValueError(
            f"the answer {answer:.20} may count from 0 or from 1. "
            "Name the column answer_index (from 0) or answer_number (from 1)."
        )
    raise ValueError(
        f"the answer {answer!r:.40} is not a letter from A to {letters[-1]}, or one option's text."
    )


def _set_window(question: Question, row: Row) -> None:
    with suppress(ValueError):  # Video-MME only says "short" or "long".
        question.duration_s = _seconds(row.get("duration_s"))
    try:
        start, until = row.get("segment_timestamp") or (row.get("start_s", 0), row.get("until_s"))
        question.start_s, question.until_s = _seconds(start), None if until is None else _seconds(until)
    except (TypeError, ValueError) as error:
        question.unplayable = f"Its time cannot be read: {error}"
    if question.until_s is not None:
        question.duration_s = question.until_s - question.start_s
        question.clip = question.id if "question_id" in row else ""


def _seconds(value: Any) -> float:
    return (
        float(value) if isinstance(value, int | float) and 0 <= value < math.inf else parse_time(str(value))
    )
