"""Whether the script bears out what a member of a family claims. A fault is worded for the writer."""

from collections.abc import Sequence
from itertools import pairwise

from ...schemas.script import Event, Line, Script, Sound, Span
from ...schemas.verdict import Verdict
from ...schemas.writing import Brief, Family, Member
from .timing import letters, occurrences, points_at, precedes, quotation_in, stays_clear, word_margin

_LINK_WORDS = {"while": "during", "before": "just before", "after": "just after"}


def spans_segments(script: Script, events: Sequence[Event]) -> bool:
    """Whether they reach across segments that are not neighbours."""
    numbers = [script.segment_of(event).number for event in events]
    return bool(numbers) and max(numbers) - min(numbers) >= 2


def cue_span(cue: Event, member: Member, margin_s: float) -> tuple[Span, float]:
    """When the cue happens, which for a quotation is part of its line, and the margin that this needs."""
    if isinstance(cue, Line) and (spoken := occurrences(cue, quotation_in(member.cue) or "")):
        return spoken[0], word_margin(cue, margin_s)
    return cue, margin_s


def member_fault(
    script: Script, brief: Brief, family: Family, members: Sequence[Member], margin_s: float
) -> Verdict | None:
    """`members` are those of one question. Only an order has more than one."""
    known, first = script.events(), members[0]
    cues = [known[member.cue_id] for member in members]
    pointed_at = [known[id] for id in [event.cite for event in family.events] or first.at]
    if clash := next((cue for cue in cues if any(e.modality == cue.modality for e in pointed_at)), None):
        return Verdict.rejection(
            "evidence", f"The cue {clash.id} and what it points at must come from different senses."
        )
    if brief.clue and not spans_segments(
        script, [*cues, *pointed_at, *map(known.__getitem__, first.elsewhere)]
    ):
        return Verdict.rejection("evidence", "Its ids must reach across segments that are not neighbours.")
    if fault := next(filter(None, (_cue_fault(script, member) for member in members)), None):
        return Verdict.rejection("evidence", fault)

    whens, margins = zip(*(cue_span(known[m.cue_id], m, margin_s) for m in members), strict=True)
    if family.events:
        in_order = sorted([*whens, *pointed_at], key=lambda span: span.start_s)
        if not all(precedes(*pair, max(margins)) for pair in pairwise(in_order)):
            return Verdict.rejection(
                "timing", "Two of its events are too close together for their order to be sure."
            )
    elif not points_at(whens[0], pointed_at, family.link, margins[0]):
        return Verdict.rejection(
            "timing", f"{' '.join(first.at)} is not surely {_LINK_WORDS[family.link]} {first.cue_id}."
        )
    return None


def rivals_stay_clear(script: Script, family: Family, member: Member, margin_s: float) -> bool:
    """The other members' answers can be wrong options only if they surely do not fit this cue."""
    known = script.events()
    when, margin_s = cue_span(known[member.cue_id], member, margin_s)
    rivals = [[known[id] for id in other.at] for other in family.members if other is not member]
    return all(stays_clear(when, at, family.link, margin_s) for at in rivals)


def _cue_fault(script: Script, member: Member) -> str | None:
    cue = script.events()[member.cue_id]
    if isinstance(cue, Line) and (quotation := quotation_in(member.cue)):
        if not occurrences(cue, quotation):
            return f"The cue does not quote {cue.id} exactly."
        if sum(len(occurrences(line, quotation)) for line in script.lines) > 1:
            return "The quoted words are said more than once."
    elif isinstance(cue, Sound) and sum(letters(s.text) == letters(cue.text) for s in script.sounds) > 1:
        return f"The sound {cue.id} is heard more than once."
    return None
