"""How often items pass review, and how far reviewers agree with each other and with the gate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from typing import get_args

from pydantic import BaseModel

from ...schemas.decisions import Decision, Senses
from ...schemas.questions import Format
from ..dataset.reviews import VideoReview, Vote
from .intervals import wilson


class Rate(BaseModel):
    count: int
    of: int
    interval: tuple[float, float] | None  # 95%.


class Agreement(BaseModel):
    reviewers: tuple[str, str]
    agreed: Rate
    kappa: float | None  # Cohen's. Undefined where both only ever gave one and the same verdict.


class Reviewer(BaseModel):
    name: str
    actions: dict[str, int]
    passed: Rate


class Round(BaseModel):
    number: int
    reviewers: list[Reviewer]
    pairs: list[Agreement]
    open_disputes: int  # Those that no later round has settled.
    passed: Rate  # Of the items that the gate passed, those that everyone accepted as they were.
    gate_right_to_reject: Rate
    gate_agreed: Rate
    reasons: dict[str, int]


class Accuracy(BaseModel):
    """How often people answered rightly from some senses, and the gate's judge on the same questions."""

    senses: Senses
    format: Format
    people: int
    human: Rate
    judge: Rate
    self_graded: int  # Of the human answers.


def rounds(by_video: Iterable[Sequence[Decision]]) -> list[Round]:
    votes: defaultdict[int, list[Vote]] = defaultdict(list)
    decided: defaultdict[int, list[Decision]] = defaultdict(list)
    disputes: Counter[int] = Counter()
    for review in map(VideoReview, by_video):
        disputes += review.open_disputes()
        for vote in (vote for cast in review.votes.values() for vote in cast):
            votes[vote.decision.round].append(vote)
        for decision in review.live:
            decided[decision.round].append(decision)
    return [_round(n, votes[n], decided[n], disputes[n]) for n in sorted(votes)]


def human_accuracy(by_video: Iterable[Sequence[Decision]]) -> list[Accuracy]:
    """For each of the senses and formats that somebody has answered in."""
    latest = {(d.person, d.content): d.attempt for decisions in by_video for d in decisions if d.attempt}
    rows = []
    for senses, format in product(get_args(Senses), get_args(Format)):
        graded = {
            key: attempt
            for key, attempt in latest.items()
            if (attempt.senses, attempt.format) == (senses, format) and attempt.correct is not None
        }
        judged = {content: attempt.judge_correct for (_, content), attempt in graded.items()}
        if graded:
            rows.append(
                Accuracy(
                    senses=senses,
                    format=format,
                    people=len({person for person, _ in graded}),
                    human=_rate([bool(attempt.correct) for attempt in graded.values()]),
                    judge=_rate([correct for correct in judged.values() if correct is not None]),
                    self_graded=sum(attempt.self_graded for attempt in graded.values()),
                )
            )
    return rows


def _round(number: int, votes: list[Vote], decisions: list[Decision], open_disputes: int) -> Round:
    by_person: defaultdict[str, list[Vote]] = defaultdict(list)
    by_item: defaultdict[str, list[Vote]] = defaultdict(list)
    for vote in votes:
        by_person[vote.decision.person].append(vote)
        if _is_judgement(vote):
            by_item[vote.content].append(vote)
    liked: defaultdict[str | None, list[bool]] = defaultdict(list)
    for cast in by_item.values():
        liked[cast[0].decision.gate].append(all(vote.in_favour for vote in cast))
    disliked = [not verdict for verdict in liked["rejected"]]
    people = [by_person[person] for person in sorted(by_person)]
    return Round(
        number=number,
        reviewers=[_reviewer(own, decisions) for own in people],
        open_disputes=open_disputes,
        pairs=[pair for both in combinations(people, 2) if (pair := _agreement(*both)).agreed.of],
        passed=_rate(liked["accepted"]),
        gate_right_to_reject=_rate(disliked),
        gate_agreed=_rate(liked["accepted"] + disliked),
        reasons=Counter(reason for vote in votes for reason in vote.decision.reasons),
    )


def _is_judgement(vote: Vote) -> bool:
    """An author's view of their own version is none, and nor is giving times to an item that had none."""
    return not vote.by_author and vote.decision.gate in ("accepted", "rejected")


def _reviewer(votes: list[Vote], decisions: list[Decision]) -> Reviewer:
    """Each item counts once: as written or edited if they did that, and else by their last verdict."""
    actions: dict[str, str] = {}
    for decision in (d for d in decisions if d.person == votes[0].decision.person):
        if actions.get(item := decision.lineage or decision.content) not in ("write", "edit"):
            actions[item] = decision.action
    return Reviewer(
        name=votes[0].decision.reviewer,
        actions=Counter(actions.values()),
        passed=_rate([v.in_favour for v in votes if _is_judgement(v) and v.decision.gate == "accepted"]),
    )


def _agreement(first: list[Vote], second: list[Vote]) -> Agreement:
    one, other = ({v.content: v.in_favour for v in votes if _is_judgement(v)} for votes in (first, second))
    shared = one.keys() & other.keys()
    agreed = _rate([one[content] == other[content] for content in shared])
    p, q = (sum(said[content] for content in shared) / max(len(shared), 1) for said in (one, other))
    chance = p * q + (1 - p) * (1 - q)
    return Agreement(
        reviewers=(first[0].decision.reviewer, second[0].decision.reviewer),
        agreed=agreed,
        kappa=(agreed.count / agreed.of - chance) / (1 - chance) if chance < 1 else None,
    )


def _rate(outcomes: list[bool]) -> Rate:
    count, total = sum(outcomes), len(outcomes)
    return Rate(count=count, of=total, interval=wilson(count, total) if total else None)
