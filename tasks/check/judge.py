"""Sends questions and open answers to the judge model in groups, and never the same one twice."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from pydantic import BaseModel

from ...schemas.digest import digest
from ...schemas.errors import VideoError
from ...schemas.judging import Answer, AnswersReply, Graded, GradesReply, Pair, Shown
from ...schemas.questions import Item
from ...schemas.settings.models import Role
from ...store import paths
from ..job import Job, chunks, tally, together
from .grouping import group
from .views import ViewCheck

# Causes that may lie in one item of a group, as opposed to an outage.
ITEM_CAUSES = ("blocked", "invalid_reply")
_GRADES_PER_ANSWER = 2  # Grading needs no view, so its groups can be larger.
_TOKENS_PER_ANSWER, _TOKENS_PER_GRADE = 120, 30


@dataclass(frozen=True)
class AnswerRequest:
    """The judge is to answer the item from the check's view."""

    item: Item
    check: ViewCheck
    role: Role
    second_opinion: bool = False


@dataclass(frozen=True)
class GradeRequest:
    """The judge is to grade an open answer against the reference."""

    question: str
    reference: str
    answer: str
    role: Role


Asked = TypeVar("Asked", AnswerRequest, GradeRequest)
Said = TypeVar("Said", Answer, Graded)


class Judgements(BaseModel):
    """What the judge said in one round of requests. Files are only added, so writers cannot clash."""

    answers: dict[str, Answer] = {}
    grades: dict[str, Graded] = {}


class Judge:
    """Each judgement is stored by itself, so that it is reused however items are grouped later."""

    def __init__(self, job: Job, stored: Sequence[Judgements]) -> None:
        self._job = job
        self._answers = {key: answer for part in stored for key, answer in part.answers.items()}
        self._grades = {key: grade for part in stored for key, grade in part.grades.items()}
        self._prompts = digest({k: v for k, v in job.prompts.versions.items() if k.startswith("check/")})

    @classmethod
    async def open(cls, job: Job) -> Self:
        stored = job.workspace.read_folder(job.path(paths.judgements(job.episode)), Judgements)
        return cls(job, await asyncio.to_thread(list, stored))

    async def answer(self, requests: Sequence[AnswerRequest]) -> list[Answer | VideoError]:
        """In order. An answer to a multiple-choice item has odds that add up to 1."""
        keys = [
            self._key(r.role, r.item.question, r.item.options, r.check.view_key, r.second_opinion)
            for r in requests
        ]
        most = self._job.settings.checks.items_per_request

        def grouped(new: list[AnswerRequest]) -> list[Sequence[AnswerRequest]]:
            alike: dict[tuple[object, ...], list[AnswerRequest]] = {}
            for request in new:
                alike.setdefault((request.check.view_key, request.check.must, request.role), []).append(
                    request
                )
            return [
                [same[n] for n in places]
                for same in alike.values()
                for places in group([request.item for request in same], same[0].check, most)
            ]

        return await self._replies(requests, keys, self._answers, "answers", grouped, self._answer)

    async def grade(self, requests: Sequence[GradeRequest]) -> list[Graded | VideoError]:
        """In order."""

        def grouped(new: list[GradeRequest]) -> list[Sequence[GradeRequest]]:
            most = self._job.settings.checks.items_per_request * _GRADES_PER_ANSWER
            roles = sorted({request.role for request in new})
            return [part for role in roles for part in chunks([r for r in new if r.role == role], most)]

        keys = [self._key(r.role, r.question, r.reference, r.answer) for r in requests]
        return await self._replies(requests, keys, self._grades, "grades", grouped, self._grade)

    def _key(self, role: Role, *shown: object) -> str:
        return digest(self._prompts, self._job.model_key(role), *shown)

    async def _replies(
        self,
        requests: Sequence[Asked],
        keys: Sequence[str],
        known: dict[str, Said],
        field: str,
        grouped: Callable[[list[Asked]], Sequence[Sequence[Asked]]],
        send: Callable[[Sequence[Asked]], Awaitable[Mapping[int, Said]]],
    ) -> list[Said | VideoError]:
        """One round. It is stored whole or not at all, so that a resumed run forms the same groups."""
        # Sorting by key shuffles a family's members, whose order in the video would be a hint.
        new = dict(
            sorted({key: r for key, r in zip(keys, requests, strict=True) if key not in known}.items())
        )
        if counts := tally.get():
            counts.reused += len(requests) - len(new)
        groups = grouped(list(new.values()))
        key_of = {id(request): key for key, request in new.items()}
        fresh = {
            key_of[id(request)]: said
            for members, replies in zip(groups, await together(_ask(g, send) for g in groups), strict=True)
            for request, said in zip(members, replies, strict=True)
        }
        if usable := {key: said for key, said in fresh.items() if not isinstance(said, VideoError)}:
            await self._job.save(
                paths.entry(paths.judgements(self._job.episode), digest(sorted(usable))),
                Judgements.model_validate({field: usable}),
            )
            known |= usable
        return [fresh.get(key) or known[key] for key in keys]

    async def _answer(self, requests: Sequence[AnswerRequest]) -> dict[int, Answer]:
        view, must_answer = requests[0].check.view, requests[0].check.must == "fail"
        questions = [
            Shown(number=n, question=r.item.question, options=r.item.options, second_opinion=r.second_opinion)
            for n, r in enumerate(requests, 1)
        ]

        def usable(reply: AnswersReply) -> dict[int, Answer]:
            return _usable_answers(reply, questions, must_answer=must_answer)

        form = "an answer, or where it has options, odds for each of them"
        reply = await self._job.ask(
            requests[0].role,
            "check/answer",
            AnswersReply,
            {"view": view, "questions": questions, "must_answer": must_answer},
            shared=[view.media] if view.media else [],
            max_output_tokens=_TOKENS_PER_ANSWER * (len(requests) + 2),
            check=lambda reply: _unanswered(len(requests), usable(reply), form),
            salvage=len(requests) > 1,
        )
        return usable(reply)

    async def _grade(self, requests: Sequence[GradeRequest]) -> dict[int, Graded]:
        pairs = [
            Pair(number=n, question=r.question, reference=r.reference, answer=r.answer)
            for n, r in enumerate(requests, 1)
        ]
        reply = await self._job.ask(
            requests[0].role,
            "check/grade",
            GradesReply,
            {"pairs": pairs},
            max_output_tokens=200 + _TOKENS_PER_GRADE * len(pairs),
            check=lambda reply: _unanswered(len(pairs), _by_number(reply.grades), "a grade"),
            salvage=len(pairs) > 1,
        )
        return _by_number(reply.grades)


async def _ask(
    requests: Sequence[Asked], send: Callable[[Sequence[Asked]], Awaitable[Mapping[int, Said]]]
) -> list[Said | VideoError]:
    """What a reply leaves out is asked again, in halves if that is all, so none suffers for another."""
    try:
        replies: dict[int, Said | VideoError] = {**await send(requests)}
    except VideoError as error:
        if len(requests) == 1 or error.cause not in ITEM_CAUSES:
            return [error] * len(requests)
        replies = {}
    missing = [number for number in range(1, len(requests) + 1) if number not in replies]
    parts = chunks(missing, len(missing) if replies else -(-len(missing) // 2)) if missing else []
    again = await together(_ask([requests[number - 1] for number in part], send) for part in parts)
    replies |= dict(zip(missing, (said for part in again for said in part), strict=True))
    return [replies[number] for number in range(1, len(requests) + 1)]


def _by_number(entries: list[Said]) -> dict[int, Said]:
    """A number that occurs twice has no answer."""
    numbers = [entry.number for entry in entries]
    return {entry.number: entry for entry in entries if numbers.count(entry.number) == 1}


def _usable_answers(reply: AnswersReply, questions: list[Shown], *, must_answer: bool) -> dict[int, Answer]:
    """Where failing would clear an item, a judge that gives no answer has not tried."""
    given, usable = _by_number(reply.answers), {}
    for shown in questions:
        if (answer := given.get(shown.number)) is None:
            continue
        odds, total = answer.odds, sum(answer.odds)
        if not shown.options:
            if answer.answer.strip() or not must_answer:
                usable[shown.number] = answer
        elif len(odds) == len(shown.options) and min(odds) >= 0 and 0 < total < float("inf"):
            usable[shown.number] = answer.model_copy(update={"odds": [round(o / total, 3) for o in odds]})
    return usable


def _unanswered(count: int, usable: Mapping[int, object], form: str) -> list[str]:
    """The gaps in a reply are asked by themselves, which costs less than the whole group again."""
    missing = [n for n in range(1, count + 1) if n not in usable]
    return [f"Number {n} needs exactly one entry with {form}." for n in missing if 2 * len(missing) > count]
