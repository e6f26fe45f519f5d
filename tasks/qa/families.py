"""Turns a family into items, one for each cue.

A family is one question with a slot, up to four cues from one sense, and an answer for each from the other.
The options of a multiple-choice item are the family's answers, so none can look more like a key than another.
In a joint family the cue only names a subject, and each answer joins something heard to something seen.
"""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from ...schemas.digest import digest, seeded
from ...schemas.questions import Distractor, Evidence, Item
from ...schemas.script import Event, Line, Script, Sound, Span
from ...schemas.settings.qa import QaSettings
from ...schemas.verdict import Verdict
from ...schemas.writing import CUE_SLOT, FAMILY_SIZE, Brief, Family, Member, OrderedEvent
from ..script.anchoring import id_in, ids_in, unknown_ids, without_ids
from .options import as_open, with_options
from .timing import (
    letters,
    occurrences,
    points_at,
    precedes,
    quotation_in,
    stays_clear,
    word_margin,
)

# A question without a rival has only one moment to mean, so one sense answers it.
LEAST_MEMBERS = 2
# Options are shuffled afterwards, so a letter or position would point at the wrong one.
_LETTERED = re.compile(r"^\(?[A-D][.)]\s+|^（?[A-D][、．）]")
_LINK_WORDS = {"while": "during", "before": "just before", "after": "just after"}


def tidied(script: Script, family: Family) -> Family:
    """Mends the slips of spelling that are not worth a second request."""
    prose = partial(without_ids, known=script.events())
    members = [
        Member(
            cue_id=id_in(member.cue_id),
            at=ids_in(*member.at),
            elsewhere=ids_in(*member.elsewhere),
            cue=prose(member.cue),
            answer=_LETTERED.sub("", prose(member.answer)),
            reasoning=prose(member.reasoning),
        )
        for member in family.members[:FAMILY_SIZE]
    ]
    events = [OrderedEvent(cite=id_in(event.cite), text=prose(event.text)) for event in family.events]
    question = re.sub(r"[{｛]+\s*cue\s*[}｝]+", CUE_SLOT, prose(family.question), flags=re.IGNORECASE)
    return family.model_copy(update={"question": question, "events": events, "members": members})


def family_faults(script: Script, brief: Brief, family: Family) -> list[str]:
    """What makes a whole family unusable, worded for the writer."""
    members, known = family.members, script.events()
    cited = [id for m in members for id in (m.cue_id, *m.at, *m.elsewhere)] + [e.cite for e in family.events]
    if unknown := unknown_ids(cited, known):
        return unknown
    if len({letters(member.cue) for member in members} - {""}) < max(
        len(members), 1 if brief.joint else LEAST_MEMBERS
    ):
        return [f"Give {FAMILY_SIZE} members, each with a different cue."]
    if brief.task.answer == "order":
        complete = len({letters(event.text) for event in family.events} - {""}) == len(family.events) == 3
        return [] if complete and family.question else ["Give a lead-in, and three different events."]
    if family.question.count(CUE_SLOT) != 1:
        return [f"The question must hold {CUE_SLOT} once."]
    if len({letters(member.answer) for member in members if member.at} - {""}) < len(members):
        return ["Each member needs `at`, and an answer that differs from the others."]
    if brief.task.simultaneous and family.link != "while":
        return ['This task needs the link "while".']
    return []


def items_of(script: Script, brief: Brief, family: Family, qa: QaSettings) -> list[Item]:
    """An open draft for each member of a faultless family. One whose evidence fails is already rejected.

    A draft's `distractors` are the other three answers, where they are fit to be its wrong options.
    """
    known, is_order = script.events(), brief.task.answer == "order"
    blank = Item(
        video_id=script.video_id,
        task=brief.task.name,
        subtask=brief.subtask,
        format="open",
        language=qa.language_for(script.language),
        question="",
        answer="",
        clue_id=brief.clue.id if brief.clue else None,
        family=f"{script.video_id}_{digest(brief.task.name, family.question, family.members, length=10)}",
        repair_of=brief.failed[0].id if brief.failed else None,
    )
    items = []
    for member in family.members:
        ids = (
            member.cue_id,
            *([e.cite for e in family.events] if is_order else member.at + member.elsewhere),
        )
        cited = sorted((known[id] for id in dict.fromkeys(ids)), key=lambda event: event.start_s)
        item = blank.model_copy(
            update={
                "evidence": [*map(Evidence.of, cited)],
                "cue_id": None if brief.joint else member.cue_id,
                "reasoning": member.reasoning,
            }
        )
        item = as_open(
            _ordering(item, family, member, known, qa.seed) if is_order else _filled(item, family, member)
        )
        if fault := _member_fault(script, brief, family, member, cited, qa.timing_margin_s):
            item.state, item.checks = "rejected", [fault]
        items.append(item)
    if brief.joint:
        return items
    answers = [item.conclusion.removesuffix("." if is_order else "") for item in items]
    for item, member, own in zip(items, family.members, answers, strict=True):
        when, margin_s = _cue_span(known[member.cue_id], member, qa.timing_margin_s)
        rivals = [[known[id] for id in other.at] for other in family.members if other is not member]
        if len(set(answers)) == FAMILY_SIZE and all(
            stays_clear(when, at, family.link, margin_s) for at in rivals
        ):
            item.distractors = [Distractor(text=text, kind="other_cue") for text in answers if text != own]
    return items


def spans_segments(script: Script, events: Sequence[Event]) -> bool:
    """Whether they reach across segments that are not neighbours."""
    numbers = [script.segment_of(event).number for event in events]
    return bool(numbers) and max(numbers) - min(numbers) >= 2


def as_multiple_choice(item: Item, seed: int) -> Item:
    """An open member that has distractors, as a new draft whose options are its family's answers."""
    answer = item.conclusion.removesuffix("." if item.events else "")
    draft = item.model_copy(update={"answer": answer, "state": "draft", "checks": []})
    return with_options(draft, item.distractors, seed)


def _filled(item: Item, family: Family, member: Member) -> Item:
    question = family.question.replace(CUE_SLOT, member.cue)
    return item.model_copy(update={"question": _capitalised(question), "answer": member.answer})


def _ordering(item: Item, family: Family, member: Member, known: dict[str, Event], seed: int) -> Item:
    """Three events of one sense, and the cue. The members' answers differ only in where the cue falls."""
    texts = {event.cite: event.text for event in family.events} | {member.cue_id: member.cue}
    listed = seeded(seed, item.family).sample(list(texts), len(texts))
    order = sorted(texts, key=lambda id: known[id].start_s)
    events = [_capitalised(texts[id]) for id in listed]
    question = "\n".join([family.question, *(f"({n}) {text}" for n, text in enumerate(events, 1))])
    answer = " → ".join(f"({listed.index(id) + 1})" for id in order)
    return item.model_copy(update={"question": question, "answer": answer, "events": events})


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _cue_span(cue: Event, member: Member, margin_s: float) -> tuple[Span, float]:
    """When the cue happens, which for a quotation is part of its line, and the margin that this needs."""
    if isinstance(cue, Line) and (spoken := occurrences(cue, quotation_in(member.cue) or "")):
        return spoken[0], word_margin(cue, margin_s)
    return cue, margin_s


def _member_fault(
    script: Script, brief: Brief, family: Family, member: Member, cited: Sequence[Event], margin_s: float
) -> Verdict | None:
    known, is_order = script.events(), brief.task.answer == "order"
    cue = known[member.cue_id]
    pointed_at = [known[id] for id in ([event.cite for event in family.events] if is_order else member.at)]
    if any(event.modality == cue.modality for event in pointed_at):
        return Verdict.rejection(
            "evidence", f"The cue {cue.id} and what it points at must come from different senses."
        )
    if brief.clue and not spans_segments(script, cited):
        return Verdict.rejection("evidence", "Its ids must reach across segments that are not neighbours.")
    if brief.joint:  # It makes no claim about time.
        return None
    if isinstance(cue, Line) and (quotation := quotation_in(member.cue)):
        if not occurrences(cue, quotation):
            return Verdict.rejection("evidence", f"The cue does not quote {cue.id} exactly.")
        if sum(len(occurrences(line, quotation)) for line in script.lines) > 1:
            return Verdict.rejection("evidence", "The quoted words are said more than once.")
    elif isinstance(cue, Sound) and sum(letters(s.text) == letters(cue.text) for s in script.sounds) > 1:
        return Verdict.rejection("evidence", f"The sound {cue.id} is heard more than once.")

    when, margin_s = _cue_span(cue, member, margin_s)
    if is_order:
        in_order = sorted([when, *pointed_at], key=lambda span: span.start_s)
        if not all(precedes(first, second, margin_s) for first, second in pairwise(in_order)):
            return Verdict.rejection(
                "timing", "Two of its events are too close together for their order to be sure."
            )
    elif not points_at(when, pointed_at, family.link, margin_s):
        return Verdict.rejection(
            "timing", f"{' '.join(member.at)} is not surely {_LINK_WORDS[family.link]} {cue.id}."
        )
    return None
