"""Adds marked answers up into a report.

Every question stays in the denominator of an accuracy. A difference is taken over the questions that were
answered on both sides, since a missing answer says nothing of a model or a sense.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from ...schemas.evaluation import (
    Difference,
    EvalReport,
    Group,
    ModelScores,
    Prediction,
    Question,
    QuestionFile,
    Score,
)
from ...schemas.settings.evaluate import MODES, Mode
from .intervals import paired_difference, share_of, wilson

# 120 s and 300 s are the bounds by which OmniVideo-Test is reported.
_DURATION_BOUNDS_S = (60, 120, 300, 600)
_DURATIONS = ("up to 1 min", "1 to 2 min", "2 to 5 min", "5 to 10 min", "over 10 min")
_UNANSWERED = ("failed", "pending")
Outcomes = dict[Mode, dict[str, str]]


def score(found: QuestionFile, models: Mapping[str, Sequence[Prediction]]) -> EvalReport:
    """The first model is the one whose lead over each other is given."""
    outcomes = {name: _outcomes(predictions) for name, predictions in models.items()}
    everything = [prediction for predictions in reversed([*models.values()]) for prediction in predictions]
    shown_s = {p.id: p.duration_s for p in everything if p.duration_s is not None}

    def duration(question: Question) -> str:
        seconds = shown_s.get(question.id, question.duration_s)
        return "" if seconds is None else _DURATIONS[bisect_left(_DURATION_BOUNDS_S, seconds)]

    def breakdown(key: Callable[[Question], str]) -> dict[str, Group]:
        groups = defaultdict(list)
        for question in found.questions:
            groups[key(question) or "other"].append(question)
        order = sorted(groups, key=lambda name: (_DURATIONS.index(name) if name in _DURATIONS else 9, name))
        return {} if order == ["other"] else {name: _group(groups[name], outcomes) for name in order}

    first, *others = models
    return EvalReport(
        **dict(_group(found.questions, outcomes)),
        set=found.name,
        model=first,
        compared_with=others[0] if others else None,
        by_task=breakdown(lambda question: question.task),
        by_level=breakdown(lambda question: question.level),
        by_duration=breakdown(duration),
        failures={
            f"{name}: {why}" if others else why: count
            for name, predictions in models.items()
            for why, count in failure_counts(predictions).items()
        },
        notes=found.notes,
    )


def scored_group(questions: Sequence[Question], predictions: Sequence[Prediction]) -> Group:
    return _group(questions, {"": _outcomes(predictions)}).model_copy(update={"models": {}})


def failure_counts(predictions: Sequence[Prediction]) -> dict[str, int]:
    """The commonest reasons for which there is no answer."""
    return dict(Counter(p.detail for p in predictions if p.detail).most_common(10))


def _outcomes(predictions: Sequence[Prediction]) -> Outcomes:
    by_mode: Outcomes = {mode: {p.id: p.outcome for p in predictions if p.mode == mode} for mode in MODES}
    return {mode: outcomes for mode, outcomes in by_mode.items() if outcomes}


def _group(questions: Sequence[Question], outcomes: Mapping[str, Outcomes]) -> Group:
    ours = next(iter(outcomes.values()))
    models = {
        name: ModelScores(
            modes={mode: _score(questions, marks) for mode, marks in theirs.items()},
            gain=_gain(questions, theirs),
            lead={
                mode: lead
                for mode in (ours if theirs is not ours else ())
                if mode in theirs and (lead := _lead(questions, ours[mode], theirs[mode]))
            },
        )
        for name, theirs in outcomes.items()
    }
    first, second, *_ = *models.values(), ModelScores(modes={})
    return Group(
        questions=len(questions),
        families=len(_families(questions)),
        chance=fmean(map(_chance, questions)),
        models=models,
        modes=first.modes,
        gain=first.gain,
        compared=second.modes,
        difference=dict(second.lead),
    )


def _gain(questions: Sequence[Question], outcomes: Outcomes) -> Difference | None:
    if not {"both", "audio", "visual"} <= outcomes.keys():
        return None
    return _lead(questions, outcomes["both"], outcomes["audio"], outcomes["visual"])


def _lead(questions: Sequence[Question], *sides: dict[str, str]) -> Difference | None:
    """Of the first over the best of the others. None if no question was answered by all."""
    ids = [q.id for q in questions if all(side[q.id] not in _UNANSWERED for side in sides)]
    first, *others = ([side[id] == "right" for id in ids] for side in sides)
    if not ids:
        return None
    return Difference(**dict(paired_difference(first, max(others, key=sum))), questions=len(ids))


def _families(questions: Sequence[Question]) -> list[list[Question]]:
    """A model that ignores the cue gives a family one answer, and so cannot get all of it right."""
    families = defaultdict(list)
    for question in questions:
        families[question.family].append(question)
    return [members for name, members in families.items() if name and len(members) > 1]


def _chance(question: Question) -> float:
    if question.options:
        return 1 / len(question.options)
    return 0.5 if question.answer.lower().removesuffix(".") in ("yes", "no") else 0


def _score(questions: Sequence[Question], outcomes: dict[str, str]) -> Score:
    counts = Counter(outcomes[question.id] for question in questions)
    answered = [outcomes[q.id] == "right" for q in questions if outcomes[q.id] not in _UNANSWERED]
    families = ({outcomes[question.id] for question in family} for family in _families(questions))
    whole = [marks == {"right"} for marks in families if marks.isdisjoint(_UNANSWERED)]
    return Score(
        whole_families=share_of(whole) if whole else None,
        of_answered=share_of(answered) if answered else None,
        questions=len(questions),
        accuracy=counts["right"] / len(questions),
        interval=wilson(counts["right"], len(questions)),
        **{outcome: counts[outcome] for outcome in ("right", "wrong", "unclear", "failed", "pending")},
    )
