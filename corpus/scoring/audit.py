"""How well a multiple-choice set can be answered without the video."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from ...schemas.errors import UsageError
from ...schemas.evaluation import AuditReport, Question, QuestionFile, Shortcuts
from ...schemas.judging import LETTERS
from ..dataset.balance import TELLS, tell_credits
from .intervals import wilson

STRATEGIES = {
    "longest_option": "Pick the longest option",
    "shortest_option": "Pick the shortest option",
    "best_position": "Always pick the commonest letter",
    "word_overlap": "Pick the option that shares most words with the question",
    "typical_option": "Pick the option that shares most words with the others",
    "blind": "Ask a model that has only the question",
}
# Several strategies are tried and the best letter is picked in hindsight, so 95% would cry wolf.
_Z_FLAG = 2.58


def multiple_choice(found: QuestionFile) -> list[Question]:
    if questions := [question for question in found.questions if question.options]:
        return questions
    raise UsageError(
        f"{found.name} holds no multiple-choice question, only {len(found.questions)} open ones."
    )


def audit(found: QuestionFile, blind: Mapping[str, bool] | None = None) -> AuditReport:
    """`blind` says, by id, whether a model without the video was right. It may cover only a sample."""
    scored = [(question, _credits(question, blind or {})) for question in found.questions if question.options]
    tasks = defaultdict(list)
    for question, credits in scored:
        tasks[question.task].append((question, credits))
    return AuditReport(
        **dict(_shortcuts(scored)),
        file=found.name,
        by_task={task: _shortcuts(group) for task, group in sorted(tasks.items()) if task},
        open_questions=len(found.questions) - len(scored),
        unreadable_rows=found.unreadable_rows,
        notes=found.notes,
    )


def _credits(question: Question, blind: Mapping[str, bool]) -> dict[str, float]:
    scores = tell_credits(question.question, question.options, question.answer_index or 0)
    credits = dict(zip(TELLS, scores, strict=True))
    return credits | {"blind": float(blind[question.id])} if question.id in blind else credits


def _shortcuts(scored: Sequence[tuple[Question, dict[str, float]]]) -> Shortcuts:
    chance = fmean([1 / len(question.options) for question, _ in scored] or [0])
    positions = Counter(LETTERS[question.answer_index or 0] for question, _ in scored)
    earned = {name: [credits[name] for _, credits in scored if name in credits] for name in STRATEGIES}
    hits = {name: (sum(each), len(each)) for name, each in earned.items()}
    hits["best_position"] = max(positions.values(), default=0), len(scored)
    hits = {name: (total, count) for name, (total, count) in hits.items() if count}
    return Shortcuts(
        questions=len(scored),
        chance=chance,
        intervals={name: wilson(total, count) for name, (total, count) in hits.items()},
        above_chance=[name for name, (total, n) in hits.items() if wilson(total, n, _Z_FLAG)[0] > chance],
        positions=dict(sorted(positions.items())),
        **{name: total / count for name, (total, count) in hits.items()},
    )
