"""Adds marked answers up into a report. Every question stays in every denominator."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from ...schemas.evaluation import EvalReport, Group, Prediction, Question, QuestionFile, Score
from ...schemas.settings.evaluate import MODES, Mode
from .intervals import paired_difference, share_of, wilson

# 120 s and 300 s are the bounds by which OmniVideo-Test is reported.
_DURATION_BOUNDS_S = (60, 120, 300, 600)
_DURATIONS = ("up to 1 min", "1 to 2 min", "2 to 5 min", "5 to 10 min", "over 10 min")
Outcomes = dict[Mode, dict[str, str]]


def score(
    found: QuestionFile,
    model: str,
    predictions: Sequence[Prediction],
    compared_with: str | None = None,
    compared: Sequence[Prediction] = (),
) -> EvalReport:
    ours, theirs = _outcomes(predictions), _outcomes(compared)
    shown_s = {p.id: p.duration_s for p in (*compared, *predictions) if p.duration_s is not None}

    def duration(question: Question) -> str:
        seconds = shown_s.get(question.id, question.duration_s)
        return "" if seconds is None else _DURATIONS[bisect_left(_DURATION_BOUNDS_S, seconds)]

    def breakdown(key: Callable[[Question], str]) -> dict[str, Group]:
        groups = defaultdict(list)
        for question in found.questions:
            groups[key(question) or "other"].append(question)
        order = sorted(groups, key=lambda name: (_DURATIONS.index(name) if name in _DURATIONS else 9, name))
        return {} if order == ["other"] else {name: _group(groups[name], ours, theirs) for name in order}

    return EvalReport(
        **dict(_group(found.questions, ours, theirs)),
        set=found.name,
        model=model,
        compared_with=compared_with,
        by_task=breakdown(lambda question: question.task),
        by_level=breakdown(lambda question: question.level),
        by_duration=breakdown(duration),
        failures=failure_counts(predictions),
        notes=found.notes,
    )


def scored_group(questions: Sequence[Question], predictions: Sequence[Prediction]) -> Group:
    return _group(questions, _outcomes(predictions), {})


def failure_counts(predictions: Sequence[Prediction]) -> dict[str, int]:
    """The commonest reasons for which there is no answer."""
    return dict(Counter(p.detail for p in predictions if p.detail).most_common(10))


def _outcomes(predictions: Sequence[Prediction]) -> Outcomes:
    by_mode: Outcomes = {mode: {p.id: p.outcome for p in predictions if p.mode == mode} for mode in MODES}
    return {mode: outcomes for mode, outcomes in by_mode.items() if outcomes}


def _group(questions: Sequence[Question], ours: Outcomes, theirs: Outcomes) -> Group:
    def right(outcomes: dict[str, str]) -> list[bool]:
        return [outcomes[question.id] == "right" for question in questions]

    alone = [right(ours[mode]) for mode in ("audio", "visual") if mode in ours]
    return Group(
        questions=len(questions),
        families=len(_families(questions)),
        chance=fmean(map(_chance, questions)),
        modes={mode: _score(questions, outcomes) for mode, outcomes in ours.items()},
        gain=paired_difference(right(ours["both"]), max(alone, key=sum))
        if "both" in ours and len(alone) == 2
        else None,
        compared={mode: _score(questions, outcomes) for mode, outcomes in theirs.items()},
        difference={
            mode: paired_difference(right(ours[mode]), right(theirs[mode])) for mode in ours if mode in theirs
        },
    )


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
    whole = [all(outcomes[question.id] == "right" for question in family) for family in _families(questions)]
    return Score(
        whole_families=share_of(whole) if whole else None,
        questions=len(questions),
        accuracy=counts["right"] / len(questions),
        interval=wilson(counts["right"], len(questions)),
        **{outcome: counts[outcome] for outcome in ("right", "wrong", "unclear", "failed", "pending")},
    )
