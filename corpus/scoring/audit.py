"""How well a multiple-choice set can be answered without the video."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from statistics import fmean

from ...schemas.errors import UsageError
from ...schemas.evaluation import AuditReport, Question, QuestionFile, Shortcuts
from ...schemas.judging import LETTERS
from ..dataset.balance import TELLS, tell_credits
from ..dataset.parallel import by_page
from ..dataset.structs import without_collection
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
_QUESTIONS_A_PAGE = 5000


def multiple_choice(found: QuestionFile) -> list[Question]:
    if questions := [question for question in found.questions if question.options]:
        return questions
    raise UsageError(
        f"{found.name} holds no multiple-choice question, only {len(found.questions)} open ones."
    )


@without_collection()
def audit(found: QuestionFile, blind: Mapping[str, bool] | None = None) -> AuditReport:
    """`blind` says, by id, whether a model without the video was right. It may cover only a sample."""
    choices = [question for question in found.questions if question.options]
    texts = [(question.question, question.options, question.answer_index or 0) for question in choices]
    scored = [*zip(choices, chain.from_iterable(by_page(_credits, texts, _QUESTIONS_A_PAGE)), strict=True)]
    tasks = defaultdict(list)
    for each in scored:
        tasks[each[0].task].append(each)
    return AuditReport(
        **dict(_shortcuts(scored, blind or {})),
        file=found.name,
        by_task={task: _shortcuts(group, blind or {}) for task, group in sorted(tasks.items()) if task},
        open_questions=len(found.questions) - len(scored),
        unreadable_rows=found.unreadable_rows,
        notes=found.notes,
    )


def _credits(texts: Sequence[tuple[str, list[str], int]]) -> list[tuple[float, ...]]:
    return [tell_credits(*each) for each in texts]


def _shortcuts(scored: Sequence[tuple[Question, tuple[float, ...]]], blind: Mapping[str, bool]) -> Shortcuts:
    chance = fmean([1 / len(question.options) for question, _ in scored] or [0])
    positions = Counter(LETTERS[question.answer_index or 0] for question, _ in scored)
    hits = {name: (sum(credits[n] for _, credits in scored), len(scored)) for n, name in enumerate(TELLS)}
    hits["best_position"] = max(positions.values(), default=0), len(scored)
    answered = [blind[question.id] for question, _ in scored if question.id in blind] if blind else []
    hits["blind"] = sum(answered), len(answered)
    hits = {name: hits[name] for name in STRATEGIES if hits[name][1]}
    return Shortcuts(
        questions=len(scored),
        chance=chance,
        intervals={name: wilson(total, count) for name, (total, count) in hits.items()},
        above_chance=[name for name, (total, n) in hits.items() if wilson(total, n, _Z_FLAG)[0] > chance],
        positions=dict(sorted(positions.items())),
        **{name: total / count for name, (total, count) in hits.items()},
    )
