"""Checks the form of a writer's draft and turns it into an item."""

import re
from functools import partial
from itertools import pairwise

from ...schemas.questions import Distractor, Evidence, Item
from ...schemas.script import Script
from ...schemas.writing import GENERAL_DISTRACTORS, Brief, Draft, OrderedEvent
from ...text.choices import plain
from ..script.anchoring import id_in, ids_in, without_ids
from .citations import citation_faults
from .options import as_open, ordering_item, with_options

# Options are shuffled afterwards, so a letter or position would point at the wrong one.
_NAMES_AN_OPTION = re.compile(
    r"\b(?i:options?|choices?|answer(?: is)?)\s+\(?[A-D]\b(?! [a-z]+ing\b)|\([A-D]\)"
    r"|\b(?i:(?:first|second|third|fourth|last) (?:option|choice))\b"
)
_LETTERED = re.compile(r"\(?[A-D][.)]\s")
# The writer is shown whole seconds, so it cannot see a smaller overlap.
ROUNDING_S = 1.0


def tidied(script: Script, draft: Draft) -> Draft:
    """Mends the slips of spelling that are not worth a second request."""
    prose = partial(without_ids, known=script.events())
    return Draft(
        brief=draft.brief,
        cites=ids_in(*draft.cites),
        reasoning=prose(draft.reasoning),
        question=prose(draft.question),
        answer=prose(draft.answer),
        distractors=[Distractor(text=prose(d.text), kind=as_name(d.kind)) for d in draft.distractors],
        events=[OrderedEvent(cite=id_in(event.cite), text=prose(event.text)) for event in draft.events],
    )


def as_name(text: str) -> str:
    """`Near miss` as `near_miss`."""
    return plain(text).replace(" ", "_")


def draft_faults(script: Script, brief: Brief, draft: Draft) -> list[str]:
    ordering = brief.task.answer == "order"
    cites = [event.cite for event in draft.events] if ordering else draft.cites
    faults = citation_faults(
        script, cites, distant=brief.clue is not None, simultaneous=brief.task.simultaneous
    )
    if not (draft.question and draft.reasoning and (ordering or draft.answer)):
        faults.append("The question, answer and reasoning must all be given.")
    if brief.format == "mcq" and _NAMES_AN_OPTION.search(draft.reasoning):
        faults.append("The reasoning must not name an option by letter or position.")
    if ordering:
        return faults or _order_faults(script, draft)
    return faults + (_option_faults(brief, draft) if brief.format == "mcq" else [])


def to_item(script: Script, brief: Brief, draft: Draft, seed: int) -> Item:
    known = script.events()
    cited = [known[id] for id in draft.cites if id in known]
    item = Item(
        video_id=script.video_id,
        task=brief.task.name,
        subtask=brief.subtask,
        format=brief.format,
        question=draft.question,
        answer=draft.answer,
        reasoning=draft.reasoning,
        evidence=[Evidence.of(event) for event in sorted(cited, key=lambda event: event.start_s)],
        clue_id=brief.clue.id if brief.clue else None,
        repair_of=brief.failed.id if brief.failed else None,
    )
    if brief.task.answer == "order":
        return ordering_item(item, [(e.text, Evidence.of(known[e.cite])) for e in draft.events], seed)
    return with_options(item, draft.distractors, seed) if brief.format == "mcq" else as_open(item)


def _option_faults(brief: Brief, draft: Draft) -> list[str]:
    options = [draft.answer, *(distractor.text for distractor in draft.distractors)]
    faults = []
    if len(options) != 4 or len({plain(option) for option in options} - {""}) != 4:
        faults.append("Give exactly three distractors, different from each other and from the answer.")
    if any(_LETTERED.match(option) for option in options):
        faults.append("Options must not start with a letter.")
    # One prompt holds several tasks, so a general kind is a fair choice for any.
    kinds = {as_name(kind) for kind in (*brief.task.distractor_kinds, *GENERAL_DISTRACTORS)}
    if any(distractor.kind not in kinds for distractor in draft.distractors):
        faults.append(f"Each distractor's kind must be one of {', '.join(brief.task.distractor_kinds)}.")
    return faults


def _order_faults(script: Script, draft: Draft) -> list[str]:
    """The script's times, not the writer, vouch for the order."""
    if not 3 <= len({plain(event.text) for event in draft.events} - {""}) == len(draft.events) <= 6:
        return ["Give three to six different events."]
    known = script.events()
    return [
        f"{first.id} must end before {second.id} begins, or their order is not certain."
        for first, second in pairwise(known[event.cite] for event in draft.events)
        if first.end_s - second.start_s > min(ROUNDING_S, first.duration_s / 2, second.duration_s / 2)
    ]
