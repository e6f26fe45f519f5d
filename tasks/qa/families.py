"""Turns a family into items, one for each cue.

A family is one question with a slot, up to four cues from one sense, and an answer for each from the other.
The options of a multiple-choice item are the family's answers, so none can look more like a key than another.
"""

import re
from collections.abc import Sequence
from functools import partial, reduce
from itertools import product

from ...schemas.digest import digest, seeded
from ...schemas.questions import Distractor, Evidence, Item
from ...schemas.script import Script
from ...schemas.settings.qa import QaSettings
from ...schemas.writing import CUE_SLOT, FAMILY_SIZE, Brief, Family, Member, OrderedEvent
from ...text.words import joined_sentences
from ..script.anchoring import id_in, ids_in, unknown_ids, without_ids
from .evidence import cue_span, member_fault, rivals_stay_clear
from .options import as_open, with_options
from .timing import letters

# A question without a rival may have only one moment to mean. One from a clue could mean any remark.
LEAST_MEMBERS = 2
# Options are shuffled afterwards, so a letter or position would point at the wrong one.
_LETTERED = re.compile(r"^\(?[A-D][.)]\s+|^（?[A-D][、．）]")


def tidied(script: Script, brief: Brief, family: Family) -> Family:
    """Mends the slips of spelling that are not worth a second request."""
    prose = partial(without_ids, known=script.events())
    members = [
        Member(
            cue_id=id_in(member.cue_id),
            at=ids_in(*member.at),
            elsewhere=ids_in(*member.elsewhere),
            cue=prose(member.cue),
            other_cue=prose(member.other_cue),
            answer=_LETTERED.sub("", prose(member.answer)),
            reasoning=prose(member.reasoning),
        )
        for member in family.members[:FAMILY_SIZE]
    ]
    events = []
    if brief.task.answer == "order":  # Code works out what its cues point at.
        events = [OrderedEvent(cite=id_in(event.cite), text=prose(event.text)) for event in family.events]
        members = [member.model_copy(update={"at": [], "elsewhere": []}) for member in members]
    question = re.sub(r"[{｛]+\s*cue\s*[}｝]+", CUE_SLOT, prose(family.question), flags=re.IGNORECASE)
    return family.model_copy(update={"question": question, "events": events, "members": members})


def family_faults(script: Script, brief: Brief, family: Family) -> list[str]:
    """What makes a whole family unusable, worded for the writer."""
    members, known = family.members, script.events()
    if unknown := unknown_ids(_cited(family, members), known):
        return unknown
    least = 1 if brief.task.clue else LEAST_MEMBERS
    if len({letters(member.cue) for member in members} - {""}) < max(len(members), least):
        return [f"Give {FAMILY_SIZE} members, each with a different cue."]
    if brief.task.answer == "order":
        different = len({letters(event.text) for event in family.events} - {""}) == len(family.events)
        complete = different and (len(family.events), len(members)) == (2, FAMILY_SIZE)
        return [] if complete and family.question else ["Give a lead-in, two different events and four cues."]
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
    moments = [(member.cue_id, member.at, member.answer) for member in family.members]
    blank = Item(
        video_id=script.video_id,
        task=brief.task.name,
        subtask=brief.subtask,
        format="open",
        language=qa.language_for(script.language),
        question="",
        answer="",
        clue_id=brief.clue.id if brief.clue else None,
        family=f"{script.video_id}_{digest(brief.task.name, family.question, moments, length=10)}",
        repair_of=brief.failed[0].id if brief.failed else None,
    )
    fillings = _fillings(family)
    drafts = []
    for members in fillings:
        cited = sorted((known[id] for id in _cited(family, members)), key=lambda event: event.start_s)
        item = blank.model_copy(
            update={
                "evidence": [*map(Evidence.of, cited)],
                "cue_id": members[0].cue_id,
                "reasoning": reduce(joined_sentences, (member.reasoning for member in members)),
            }
        )
        drafts.append(
            _ordering(item, family, members, script, qa) if is_order else _filled(item, family, members[0])
        )
    items, margin_s = [*map(as_open, drafts)], qa.timing_margin_s
    answers = [*map(_option, items)]
    for item, members, own in zip(items, fillings, answers, strict=True):
        if fault := member_fault(script, brief, family, members, margin_s):
            item.state, item.checks = "rejected", [fault]
        if len(set(answers)) == FAMILY_SIZE and rivals_stay_clear(script, family, members[0], margin_s):
            item.distractors = [Distractor(text=text, kind="other_cue") for text in answers if text != own]
    return items


def with_reserves(script: Script, brief: Brief, family: Family, qa: QaSettings) -> list[Item]:
    """The drafts, and then the same with their other cues, each held in reserve for its draft."""
    drafts = items_of(script, brief, family, qa)
    if not any(member.other_cue for member in family.members):
        return drafts
    members = [member.model_copy(update={"cue": member.other_cue or member.cue}) for member in family.members]
    others = items_of(script, brief, family.model_copy(update={"members": members}), qa)
    return drafts + [
        other.model_copy(update={"repair_of": draft.id, "state": "reserve"})
        for draft, other in zip(drafts, others, strict=True)
        if other.state == "draft" and other.question != draft.question
    ]


def as_multiple_choice(item: Item, seed: int) -> Item:
    """An open member that has distractors, as a new draft whose options are its family's answers."""
    draft = item.model_copy(update={"answer": _option(item), "state": "draft", "checks": []})
    return with_options(draft, item.distractors, seed)


def _cited(family: Family, members: Sequence[Member]) -> list[str]:
    own = (id for member in members for id in (member.cue_id, *member.at, *member.elsewhere))
    return list(dict.fromkeys((*own, *(event.cite for event in family.events))))


def _option(item: Item) -> str:
    return item.conclusion.removesuffix("." if item.events else "")


def _fillings(family: Family) -> list[tuple[Member, ...]]:
    """The members that make each question. An order of two events takes one of each event's two cues."""
    if len(family.events) == 2:
        return list(product(family.members[:2], family.members[2:]))
    return [(member,) for member in family.members]


def _filled(item: Item, family: Family, member: Member) -> Item:
    question = family.question.replace(CUE_SLOT, member.cue)
    return item.model_copy(update={"question": _capitalised(question), "answer": member.answer})


def _ordering(item: Item, family: Family, members: Sequence[Member], script: Script, qa: QaSettings) -> Item:
    """The events of one sense, and the cues. The family's answers differ only in where the cues fall."""
    known = script.events()
    timed = [(known[event.cite].start_s, event.text) for event in family.events]
    timed += [(cue_span(known[m.cue_id], m, qa.timing_margin_s)[0].start_s, m.cue) for m in members]
    listed = seeded(qa.seed, item.family).sample(timed, len(timed))
    events = [_capitalised(text) for _, text in listed]
    question = "\n".join([family.question, *(f"({n}) {text}" for n, text in enumerate(events, 1))])
    answer = " → ".join(f"({listed.index(entry) + 1})" for entry in sorted(timed))
    return item.model_copy(update={"question": question, "answer": answer, "events": events})


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
