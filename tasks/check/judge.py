"""Puts looks and markings to the judge, several in a request, and never the same one twice."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Self, TypeVar

from pydantic import BaseModel

from ...schemas.digest import digest
from ...schemas.errors import VideoError
from ...schemas.judging import LETTERS, Answer, AnswersReply, Graded, GradesReply, Pair, Shown
from ...schemas.questions import Item
from ...text.choices import read_choice
from ..job import Job, chunks, tally, together
from .trials import Look, Marking, Need

Said = Answer | Graded | VideoError
Entry = TypeVar("Entry", Answer, Graded)
FOLDER = "judged"
# Causes that may lie in one item of a group, as opposed to an outage.
ITEM_CAUSES = ("blocked", "invalid_reply")
_MARKINGS_PER_LOOK = 2  # Grading needs no view, so its groups can be larger.
_TOKENS_PER_ITEM = 200
_MOST_ASKED_ALONE = 2
_ANSWER_FORM = "an answer; where it has options, that is one of their letters and nothing else"


class Observations(BaseModel):
    """What the judge said in one wave of requests. Files are only added, so writers cannot clash."""

    said: dict[str, Answer | Graded]


class Judge:
    def __init__(self, job: Job, said: dict[str, Answer | Graded]) -> None:
        self._job = job
        self._said = said
        self._prompts = digest({k: v for k, v in job.prompts.versions.items() if k.startswith("check/")})

    @classmethod
    async def open(cls, job: Job) -> Self:
        def read() -> dict[str, Answer | Graded]:
            paths = (job.path(f"{FOLDER}/{name}") for name in job.workspace.names(job.path(FOLDER)))
            return {
                k: v for wave in job.workspace.read_many(paths, Observations) for k, v in wave.said.items()
            }

        return cls(job, await asyncio.to_thread(read))

    async def hear(self, needs: Sequence[Need]) -> list[Said]:
        """One wave. It is stored whole or not at all, so that a resumed run forms the same groups."""
        keys = [self._key(need) for need in needs]
        new = {key: need for key, need in zip(keys, needs, strict=True) if key not in self._said}
        if counts := tally.get():
            counts.reused += len(needs) - len(new)
        groups = group(list(new.values()), self._job.settings.checks.items_per_request)
        heard = {
            self._key(need): said
            for members, replies in zip(groups, await together(map(self._ask, groups)), strict=True)
            for need, said in zip(members, replies, strict=True)
        }
        if usable := {key: said for key, said in heard.items() if not isinstance(said, VideoError)}:
            await self._job.save(f"{FOLDER}/{digest(sorted(usable))}.json", Observations(said=usable))
            self._said |= usable
        return [heard.get(key) or self._said[key] for key in keys]

    def _key(self, need: Need) -> str:
        shown = (
            (need.trial.view_key, need.options) if isinstance(need, Look) else (need.item.answer, need.answer)
        )
        return digest(
            self._prompts, self._job.binding(need.role).identity(), need.item.question, shown, need.take
        )

    async def _ask(self, needs: Sequence[Need]) -> list[Said]:
        """An item that a group's reply leaves unanswered is asked alone, so none suffers for another."""
        looks = [need for need in needs if isinstance(need, Look)]
        markings = [need for need in needs if isinstance(need, Marking)]
        try:
            replies = await (self._answer(looks) if looks else self._grade(markings))
        except VideoError as error:
            if len(needs) == 1 or error.cause not in ITEM_CAUSES:
                return [error] * len(needs)
            replies = {}

        async def settled(number: int, need: Need) -> Said:
            return replies.get(number) or (await self._ask([need]))[0]

        return await together(settled(number, need) for number, need in enumerate(needs, 1))

    async def _answer(self, looks: list[Look]) -> dict[int, Answer]:
        view = looks[0].trial.view
        questions = [
            Shown(number=number, question=look.item.question, options=look.options, take=look.take)
            for number, look in enumerate(looks, 1)
        ]
        reply = await self._job.ask(
            looks[0].role,
            "check/answer",
            AnswersReply,
            {"view": view, "questions": questions},
            shared=[view.media] if view.media else [],
            max_output_tokens=_TOKENS_PER_ITEM * (len(looks) + 1),
            check=lambda reply: _unanswered(len(looks), _answers(reply, questions), _ANSWER_FORM),
            salvage=len(looks) > 1,
        )
        return _answers(reply, questions)

    async def _grade(self, markings: list[Marking]) -> dict[int, Graded]:
        pairs = [
            Pair(number=n, question=m.item.question, reference=m.item.answer, answer=m.answer, take=m.take)
            for n, m in enumerate(markings, 1)
        ]
        reply = await self._job.ask(
            markings[0].role,
            "check/grade",
            GradesReply,
            {"pairs": pairs},
            max_output_tokens=_TOKENS_PER_ITEM * (len(pairs) + 1),
            check=lambda reply: _unanswered(len(pairs), _by_number(reply.grades), "a grade"),
            salvage=len(pairs) > 1,
        )
        return _by_number(reply.grades)


def group(needs: Sequence[Need], most: int) -> list[Sequence[Need]]:
    """Requests for these needs, whatever their order. One question can answer another about its evidence."""
    looks: dict[tuple[str, str], list[list[Need]]] = defaultdict(list)
    markings: dict[str, list[Need]] = defaultdict(list)
    # Placing the items with the most evidence first gives fewer groups.
    for need in sorted(needs, key=lambda need: (-len(need.item.evidence), need.item.id, need.take)):
        if isinstance(need, Marking):
            markings[need.role].append(need)
            continue
        groups = looks[need.trial.view_key, need.role]
        for members in groups:
            if len(members) < most and not any(share_evidence(need.item, other.item) for other in members):
                members.append(need)
                break
        else:
            groups.append([need])
    graded = [chunk for same in markings.values() for chunk in chunks(same, most * _MARKINGS_PER_LOOK)]
    return [*(members for groups in looks.values() for members in groups), *graded]


def share_evidence(item: Item, other: Item) -> bool:
    return any(
        own.id == theirs.id
        if own.id and theirs.id
        else own.modality == theirs.modality and own.overlap_s(theirs) > 0
        for own in item.evidence
        for theirs in other.evidence
    )


def _by_number(entries: list[Entry]) -> dict[int, Entry]:
    """A number that occurs twice has no answer."""
    numbers = [entry.number for entry in entries]
    return {entry.number: entry for entry in entries if numbers.count(entry.number) == 1}


def _answers(reply: AnswersReply, questions: list[Shown]) -> dict[int, Answer]:
    """Those that can be used. A sentence that chooses no option may be a refusal, and is no letter."""
    given, usable = _by_number(reply.answers), {}
    for shown in questions:
        if (answer := given.get(shown.number)) and shown.options:
            chosen, *others = (read_choice(text, shown.options) for text in (answer.answer, *answer.also))
            if chosen is not None:
                also = [LETTERS[index] for index in others if index is not None]
                usable[shown.number] = answer.model_copy(update={"answer": LETTERS[chosen], "also": also})
        elif answer:
            usable[shown.number] = answer
    return usable


def _unanswered(count: int, usable: dict[int, Answer] | dict[int, Graded], form: str) -> list[str]:
    """A few gaps in a group are asked alone, which costs less than the whole group again."""
    missing = [n for n in range(1, count + 1) if n not in usable]
    if 2 * len(missing) <= count and len(missing) <= _MOST_ASKED_ALONE:
        return []
    return [f"Number {n} needs exactly one entry with {form}." for n in missing]
