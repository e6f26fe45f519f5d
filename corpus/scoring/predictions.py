"""Marks a model's answers, and reads those that were made elsewhere."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from ...schemas.errors import UsageError
from ...schemas.evaluation import Outcome, Prediction, Question
from ...schemas.settings.evaluate import MODES, Mode
from ...text.choices import is_yes_or_no, plain, read_choice, read_count, read_yes_no
from ...text.tables import read_rows

_REPLY_COLUMNS = ("prediction", "model_answer", "pred", "predicted", "response", "output", "reply", "answer")
_COLUMNS = {
    "question_id": ("qid", "id"),
    "question": ("Q",),
    "options": ("choices", "choice", "option_a"),
    **dict.fromkeys(("mode", "outcome", "detail", "duration_s", *_REPLY_COLUMNS), ()),
}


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
    rows = list(read_rows(path, _COLUMNS))
    column = _reply_column(path, [row for _, row in rows])
    by_id = {question.id: question for question in questions}
    wordings = Counter(question.question for question in questions)
    by_wording = {question.question: question for question in questions if wordings[question.question] == 1}
    given: dict[tuple[Mode, str], Prediction] = {}
    strangers = 0
    for line, row in rows:
        question = by_id.get(str(row.get("question_id"))) or by_wording.get(str(row.get("question")))
        if (mode := str(row.get("mode", "both")).lower()) not in MODES:
            raise UsageError(f"{path}, line {line}: the mode {mode!r:.30} is not one of {', '.join(MODES)}.")
        if question is None:
            strangers += 1
            continue
        reply = row.get(column, "")
        if question.options and str(reply).isdecimal() and str(reply) not in map(plain, question.options):
            raise UsageError(
                f"{path}, line {line}: {reply} may count from 0 or from 1. Give the option's letter."
            )
        prediction = _prediction(question, mode, str(reply), row)
        if given.setdefault((mode, question.id), prediction).prediction != prediction.prediction:
            raise UsageError(f"{path}, line {line}: a second, different prediction for {question.id:.80}.")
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


def _reply_column(path: Path, rows: list[dict[str, Any]]) -> str:
    """One column for the whole file: an empty reply must not fall back on the key beside it."""
    filled = {name for row in rows for name in row}
    if "options" in filled:
        filled.discard("answer")
    if "outcome" in filled:  # Ours, even if every call failed.
        filled.add("prediction")
    if column := next((name for name in _REPLY_COLUMNS if name in filled), None):
        return column
    raise UsageError(f"{path} has no predictions. Give it the columns `id` and `prediction`.")


def _prediction(question: Question, mode: Mode, reply: str, row: dict[str, Any]) -> Prediction:
    outcome, earlier = mark(question, reply), row.get("outcome")
    if earlier in ("failed", "pending") and not reply:
        return Prediction(id=question.id, mode=mode, outcome="failed", detail=str(row.get("detail", earlier)))
    if outcome == "pending" and earlier in ("right", "wrong", "unclear"):
        outcome = earlier
    duration_s = row["duration_s"] if isinstance(row.get("duration_s"), int | float) else None
    return Prediction(id=question.id, mode=mode, prediction=reply, outcome=outcome, duration_s=duration_s)
