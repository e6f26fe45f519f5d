"""Marks a model's answers, and reads those that were made elsewhere."""

import re
from pathlib import Path
from typing import Any

from ...schemas.errors import UsageError
from ...schemas.evaluation import Outcome, Prediction, Question
from ...schemas.judging import LETTERS
from ...schemas.settings.evaluate import MODES, Mode
from ...text.choices import is_yes_or_no, plain, read_choice, read_count, read_yes_no
from .prediction_rows import PredictionRow, matched_questions, prediction_rows


def needs_judge(question: Question) -> bool:
    """Options, counts and yes or no are marked by code."""
    return not (question.options or _is_count(question.answer) or is_yes_or_no(question.answer))


def mark(question: Question, reply: str) -> Outcome:
    """`pending` where only a judge can tell."""
    if question.options:
        said, key = read_choice(reply, question.options), question.answer_index
    elif needs_judge(question):
        return "pending" if plain(reply) else "unclear"
    else:
        read = read_count if _is_count(question.answer) else read_yes_no
        said, key = read(reply), read(question.answer)
    return "unclear" if said is None else "right" if said == key else "wrong"


def _is_count(answer: str) -> bool:
    return bool(re.fullmatch(r"\d{1,9}\.?0?", answer))


def read_predictions(path: str | Path, questions: list[Question], notes: list[str]) -> list[Prediction]:
    """One for each question in each mode that the file has. A question that it lacks has failed."""
    path = Path(path).expanduser()
    rows = prediction_rows(path)
    all_numbers = all(row.reply.isdecimal() for row in rows if row.reply)
    given: dict[tuple[Mode, str], Prediction] = {}
    strangers = 0
    for row, question in zip(rows, matched_questions(rows, questions), strict=True):
        if (mode := row.mode) not in MODES:
            raise row.error(f"the mode {mode!r:.30} is not one of {', '.join(MODES)}.")
        if question is None:
            strangers += 1
            continue
        reply = _as_letter(row, question, all_numbers) if question.options else row.reply
        prediction = _prediction(question, mode, reply, row.fields)
        if given.setdefault((mode, question.id), prediction).prediction != prediction.prediction:
            raise row.error(f"a second, different prediction for {question.id:.80}.")
    if not given:
        raise UsageError(
            f"No row of {path} names a question that is scored. Its ids look like {questions[0].id!r}."
        )
    if strangers:
        notes.append(f"{strangers:,} rows of {path.name} name no question that is scored.")
    return [
        given.get((mode, question.id))
        or Prediction(id=question.id, mode=mode, outcome="failed", detail="no prediction")
        for mode in MODES
        if any(mode == used for used, _ in given)
        for question in questions
    ]


def _as_letter(row: PredictionRow, question: Question, all_numbers: bool) -> str:
    """A number is an option's text, unless the set numbers its options and every reply is a number."""
    if not re.fullmatch(r"\d{1,9}", row.reply):
        return row.reply
    if all_numbers and question.numbered_from is not None:
        if not 0 <= (index := int(row.reply) - question.numbered_from) < len(question.options):
            raise row.error(f"the set has no option {row.reply}; it counts from {question.numbered_from}.")
        return LETTERS[index]
    if row.reply not in map(plain, question.options):
        raise row.error(f"{row.reply} may count from 0 or from 1. Give the option's letter.")
    return row.reply


def _prediction(question: Question, mode: Mode, reply: str, row: dict[str, Any]) -> Prediction:
    outcome, earlier = mark(question, reply), row.get("outcome")
    if earlier in ("failed", "pending") and not reply:
        return Prediction(id=question.id, mode=mode, outcome="failed", detail=str(row.get("detail", earlier)))
    if outcome == "pending" and earlier in ("right", "wrong", "unclear"):
        outcome = earlier
    duration_s = row["duration_s"] if isinstance(row.get("duration_s"), int | float) else None
    return Prediction(id=question.id, mode=mode, prediction=reply, outcome=outcome, duration_s=duration_s)
