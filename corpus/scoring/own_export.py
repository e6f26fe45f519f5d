"""Reads the `qa.jsonl` of our own export, far faster than a file whose layout must be worked out."""

import sys
from pathlib import Path

import msgspec

from ...schemas.evaluation import Question
from ...schemas.judging import LETTERS
from .question_rows import MAX_LINE_BYTES


class _Row(msgspec.Struct, gc=False):
    id: str
    video_id: str
    task: str
    question: str
    answer: str
    reasoning: str
    options: list[str] | None
    answer_index: int | None
    split: str
    family: str | None
    episode_start_s: float | None
    episode_end_s: float | None
    passed_old_gate: bool  # No other layout has it.
    details: None = None  # Only a streaming item has them.


def read_own_export(path: Path) -> list[Question] | None:
    """None unless every line is as `export` writes it."""
    decode = msgspec.json.Decoder(_Row).decode
    try:
        with path.open("rb", 1 << 20) as file:
            return [_question(decode(line)) for line in iter(lambda: file.readline(MAX_LINE_BYTES), b"")]
    except (OSError, ValueError, RecursionError):
        return None


def _question(row: _Row) -> Question:
    options = row.options or []
    if options and not (2 <= len(options) <= len(LETTERS) and options.index(row.answer) == row.answer_index):
        raise ValueError("its answer is not the option that it names")
    if not (row.question and row.answer) or (not options and row.answer_index is not None):
        raise ValueError("a part of it is missing")
    question = Question(
        id=row.id,
        question=row.question,
        answer=row.answer if options else row.answer.removesuffix(row.reasoning).strip() or row.answer,
        options=options,
        answer_index=row.answer_index,
        task=sys.intern(row.task),
        split=sys.intern(row.split),
        family=row.family or "",
        video=sys.intern(row.video_id),
    )
    if row.episode_end_s is not None:
        question.is_episode, question.clip = True, row.id
        question.start_s, question.until_s = row.episode_start_s or 0, row.episode_end_s
        question.duration_s = question.until_s - question.start_s
    return question
