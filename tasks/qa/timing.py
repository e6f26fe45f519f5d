"""Accepts "while", "just before", "just after" and an order only where timing errors could not undo them."""

from collections.abc import Sequence
from itertools import accumulate

from ...schemas.script import Event, Line, Shot, Span
from ...schemas.writing import Link
from ...text.words import is_unspaced, quotations, words

JUST_S = 3.0  # The longest gap that still counts as just before or just after.
LONGEST_CUE_S = 8.0
_SHARE_IN_SHOT = 0.8
_PHRASE_S = 5.5


def margin_between(one: Span, other: Span, margin_s: float) -> float:
    """Half of the margin belongs to each side. The edges of a shot are measured, not estimated."""
    return margin_s / 2 * sum(not isinstance(span, Shot) for span in (one, other))


def linked(cue: Span, moment: Span, link: Link, margin_s: float) -> bool:
    """Whether the moment lies during, just before or just after the cue."""
    margin_s, gap_s = margin_between(cue, moment, margin_s), cue.gap_s(moment)
    if link == "while":
        # A long cue names no one moment, and one that runs across a cut belongs to neither shot.
        in_shot = isinstance(moment, Shot) and moment.duration_s > 0
        least_share = _SHARE_IN_SHOT if in_shot else 0.5 * (cue.duration_s > LONGEST_CUE_S)
        return -gap_s > margin_s and cue.overlap_s(moment) >= least_share * cue.duration_s
    return margin_s < gap_s <= JUST_S and (moment.start_s > cue.start_s) == (link == "after")


def precedes(first: Span, second: Span, margin_s: float) -> bool:
    return second.start_s - first.end_s > margin_between(first, second, margin_s)


def moments(events: Sequence[Event], link: Link) -> tuple[list[Span], Link]:
    """When an answer happens, and how its cue must lie to that.

    Lines that follow each other run together. Two shots that meet stand for the cut between them, and the
    next cut after a cue is the one that ends the cue's shot.
    """
    ordered = sorted(events, key=lambda event: event.start_s)
    match ordered:
        case [Shot() as first, Shot(after_cut=True) as second] if first.end_s == second.start_s:
            cut = second.model_copy(update={"end_s": second.start_s})
            return [{"after": first, "while": cut, "before": second}[link]], "while"
    joined: list[Span] = []
    for event in ordered:
        if joined and isinstance(event, Line) and joined[-1].gap_s(event) < 1:
            joined[-1] = joined[-1].model_copy(update={"end_s": max(joined[-1].end_s, event.end_s)})
        else:
            joined.append(event)
    return joined, link


def points_at(cue: Span, events: Sequence[Event], link: Link, margin_s: float) -> bool:
    spans, link = moments(events, link)
    return any(linked(cue, span, link, margin_s) for span in spans)


def stays_clear(cue: Span, events: Sequence[Event], link: Link, margin_s: float) -> bool:
    """Whether the events are surely not what the cue points at."""
    spans, link = moments(events, link)
    start_s, end_s = cue.start_s - JUST_S * (link == "before"), cue.end_s + JUST_S * (link == "after")
    reach = cue.model_copy(update={"start_s": start_s, "end_s": end_s})
    return all(reach.gap_s(span) > margin_between(cue, span, margin_s) for span in spans)


def quotation_in(text: str) -> str | None:
    return next(iter(quotations(text)), None)


def letters(text: str) -> str:
    return "".join(words(text))


def occurrences(line: Line, quotation: str) -> list[Span]:
    """When a line says these whole words, taking its pace to be even.

    Where there are no spaces, a writer and a dictionary may part words differently, so any character will do.
    """
    spoken = [piece for word in words(line.text) for piece in (word if is_unspaced(word) else [word])]
    quoted = letters(quotation)
    edges = [0, *accumulate(map(len, spoken))]
    text, per_letter_s = "".join(spoken), line.duration_s / max(edges[-1], 1)
    return [
        Span(start_s=line.start_s + first * per_letter_s, end_s=line.start_s + last * per_letter_s)
        for first in edges
        if quoted and text.startswith(quoted, first) and (last := first + len(quoted)) in edges
    ]


def word_margin(line: Line, margin_s: float) -> float:
    """A word's time is less sure in a line that is longer than a phrase."""
    return margin_s * max(1, line.duration_s / _PHRASE_S)
