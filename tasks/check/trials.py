"""A trial puts a question to the judge under one view, as often as it takes for the outcome to be clear.

Each is a generator: it yields what it needs from the judge, is sent the reply, and returns its
verdict. So the rule here knows nothing of grouping, storage or order. docs/checks.md explains it.
"""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from ...schemas.digest import digest
from ...schemas.judging import LETTERS, Answer, Graded, View
from ...schemas.questions import Item
from ...schemas.settings.checks import CheckSettings
from ...schemas.settings.models import Role
from ...schemas.verdict import Verdict
from ..script.anchoring import ids_in

_WITH = {
    "none": "from its wording alone",
    "audio": "from the sound alone",
    "visual": "from the picture alone",
    "both": "with sound and picture",
}
_MAX_QUOTED = 300


@dataclass(frozen=True)
class Trial:
    check: str
    view: View
    must: Literal["fail", "succeed"]  # What the judge must do for the item to pass.

    @cached_property
    def view_key(self) -> str:
        return digest(self.view)


@dataclass(frozen=True)
class Look:
    """The judge is to answer the item. Each further take rotates the options by one."""

    item: Item
    trial: Trial
    role: Role
    take: int

    @property
    def options(self) -> list[str] | None:
        if not (options := self.item.options):
            return None
        turn = (self.take - 1) % len(options)
        return options[turn:] + options[:turn]


@dataclass(frozen=True)
class Marking:
    """The judge is to grade an open answer against the item's own."""

    item: Item
    role: Role
    take: int
    answer: str


@dataclass(frozen=True)
class Finding:
    """One look, set against the key."""

    answer: str
    grade: str
    guess: bool
    grounded: bool  # No guess, and it cites something that the view holds.
    others: list[str]  # Options other than the key that it holds to be right.
    split: bool  # It holds the key to be right, and another too.
    reason: str
    cites: list[str]

    @property
    def hit(self) -> bool:
        return self.grade == "correct" and self.grounded


Need = Look | Marking
Hearing = Generator[Need, Any, Verdict]


def hold(item: Item, trial: Trial, first: Role, strong: Role, settings: CheckSettings) -> Hearing:
    if trial.must == "fail":
        return _seek_shortcut(item, trial, first, settings)
    return _seek_answer(item, trial, first, strong)


def _seek_shortcut(item: Item, trial: Trial, role: Role, settings: CheckSettings) -> Hearing:
    needed = settings.hits_to_reject if item.options else settings.open_hits_to_reject
    findings: list[Finding] = []
    while True:
        findings.append(last := (yield from _look(Look(item, trial, role, len(findings) + 1))))
        hits = sum(finding.hit for finding in findings)
        if hits >= needed:
            reason = f"It was answered {_WITH[trial.view.senses]}: {last.reason}"
            return _verdict(trial, reason, findings, role, hits, needed)
        # Half an answer is just what one sense should give, so it needs no second look either.
        clear = len(findings) == 1 and (last.guess or last.grade == "partial")
        if clear or len(findings) - hits >= settings.misses_to_pass:
            return _verdict(trial, "", findings, role, hits, needed)


def _seek_answer(item: Item, trial: Trial, role: Role, strong: Role) -> Hearing:
    """A hard question may beat the first judge, so only the strong model can drop one."""
    findings = [first := (yield from _look(Look(item, trial, role, 1)))]
    if not _settles(first):
        role = strong
        findings.append((yield from _look(Look(item, trial, role, 2))))
        # A second right option is easily overlooked, so one look does not outweigh its finder.
        if first.split and _settles(findings[-1]):
            findings.append((yield from _look(Look(item, trial, role, 3))))
    last = findings[-1]
    if _settles(last):
        reason = ""
    elif last.split:
        reason = f'"{last.others[0]}" is right too: {last.reason}'
    elif last.guess or last.grade == "correct":
        reason = f"It could not be answered {_WITH[trial.view.senses]}: {last.reason}"
    else:
        reason = f'The answer {_WITH[trial.view.senses]} came out as "{last.answer}": {last.reason}'
    return _verdict(trial, reason, findings, role, sum(map(_settles, findings)), None)


def _settles(finding: Finding) -> bool:
    return finding.hit and not finding.others


def _look(look: Look) -> Generator[Need, Any, Finding]:
    reply: Answer = yield look
    item, view, answer = look.item, look.trial.view, reply.answer.strip()
    held: list[str] = []
    if options := look.options:
        lettered = dict(zip(LETTERS, options, strict=False))
        held = [lettered[letter] for letter in (answer, *reply.also) if letter in lettered]
        answer, grade = held[0], "correct" if held[0] == item.answer else "wrong"
    elif answer and not reply.guess:
        graded: Graded = yield Marking(item, look.role, look.take, answer)
        grade = graded.grade
    else:
        grade = "wrong"
    named = {*ids_in(*reply.cites), *reply.cites}
    cites = reply.cites if view.media else [passage.id for passage in view.passages if passage.id in named]
    guess = reply.guess or not answer
    others = [option for option in held if option != item.answer]
    return Finding(
        answer=answer[:_MAX_QUOTED],
        grade=grade,
        guess=guess,
        grounded=not guess and (bool(cites) or not (view.passages or view.media)),
        others=others,
        split=bool(others) and item.answer in held and not guess,
        reason=reply.reason[:_MAX_QUOTED],
        cites=cites,
    )


def _verdict(
    trial: Trial, fault: str, findings: list[Finding], role: Role, hits: int, needed: int | None
) -> Verdict:
    last = findings[-1]
    proof = {"judge": role, "looks": len(findings), "answer": last.answer, "cites": last.cites}
    return Verdict(
        check=trial.check,
        outcome="reject" if fault else "pass",
        reason=fault or last.reason,
        value=hits,
        threshold=needed,
        proof=proof | ({"guess": True} if last.guess else {}),
    )
