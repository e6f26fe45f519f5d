"""Finds the part of a view that a question is about. A small model cannot line up times by itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...schemas.judging import Passage
from ...schemas.script import Span
from .words import content_words, sentences, share_found, share_in_order

CUE_SHARE = 0.6
LEAST_OVERLAP_S = 0.3
OPENING_S = 1.0
MOST_RELATED = 4
_AT_ONCE = re.compile(r"\b(?:while|when|as|during|moment|same time)\b", re.IGNORECASE)
_IN_TURN = re.compile(r"\b(?:after|before|following)\b", re.IGNORECASE)
_CHANGE_AFTER = re.compile(r"\bfirst cut after\b", re.IGNORECASE)
_AT_START = re.compile(r"\b(?:starts?|begins?) to\b", re.IGNORECASE)
_ASKS_FOR_WORDS = re.compile(r"^what\b[^,]*?\b(?:said|says?|spoken)\b(?! [\"“])", re.IGNORECASE)
_QUOTATION = re.compile(r"[“\"][^”\"]*[”\"]")


@dataclass(frozen=True)
class Context:
    cues: list[Passage]  # What the question quotes or describes.
    around: list[Passage]  # Where the answer would be.
    timed: bool  # The question asks what happens at its cue, so the times alone say what `around` is.

    def sentences(self) -> list[str]:
        return [
            f"Someone says “{passage.text}”"
            if passage.speaker
            else f"A sound is heard: {passage.text}"
            if passage.modality == "audio"
            else f"On screen: {passage.text}"
            for passage in (*self.cues, *self.around)
        ]


def context_for(question: str, passages: Sequence[Passage]) -> Context:
    cues = locate(question, passages)
    frame = _QUOTATION.sub('""', question)
    if cues and _CHANGE_AFTER.search(frame):
        during = [p for p in passages if any(_coincide(cue, p, at_start=False) for cue in cues)]
        return Context(
            cues, [*during, *_next_to(cues, [p for p in passages if p not in during], later=True)], timed=True
        )
    if cues and _AT_ONCE.search(frame):
        around = [
            passage
            for passage in passages
            if any(_coincide(cue, passage, at_start=bool(_AT_START.search(frame))) for cue in cues)
            and (passage.speaker or not _ASKS_FOR_WORDS.search(frame))
        ]
        return Context(cues, around, timed=True)
    if cues and (turn := _IN_TURN.search(frame)):
        return Context(cues, _next_to(cues, passages, later=turn[0].casefold() != "before"), timed=False)
    asked = content_words(question)
    relevance = {passage.id: share_found(asked, content_words(passage.text)) for passage in passages}
    related = {*sorted(filter(relevance.get, relevance), key=lambda id: -relevance[id])[:MOST_RELATED]}
    for n, passage in enumerate(passages):
        if passage in cues:
            related |= {near.id for near in passages[max(0, n - 1) : n + 2]}
            related |= {other.id for other in passages if _coincide(passage, other, at_start=False)}
    return Context(cues, [p for p in passages if p.id in related and p not in cues], timed=False)


def locate(text: str, passages: Sequence[Passage]) -> list[Passage]:
    """The passages that the text quotes or describes best; several if they match equally well."""
    quotations = [content_words(quotation) for quotation in _QUOTATION.findall(text)]
    words = content_words(text)

    def match(passage: Passage) -> tuple[float, int]:
        own = content_words(passage.text)
        shares = [
            *(share_in_order(content_words(sentence), words) for sentence in sentences(passage.text)),
            *(share_in_order(part, own) for part in (words, *quotations) if len(part) >= 2),
        ]
        return max(shares), len(set(own) & set(words))

    matches = [match(passage) for passage in passages]
    best = max(matches, default=(0, 0))
    return [
        passage
        for passage, found in zip(passages, matches, strict=True)
        if found == best and best[0] >= CUE_SHARE
    ]


def _next_to(cues: Sequence[Passage], passages: Sequence[Passage], *, later: bool) -> list[Passage]:
    """The nearest line, sound and shot on one side of the cues."""
    first, last = passages.index(cues[0]), passages.index(cues[-1])
    farthest_first = reversed(passages[last + 1 :]) if later else passages[:first]
    nearest = {(passage.modality, bool(passage.speaker)): passage for passage in farthest_first}
    return [passage for passage in passages if passage in nearest.values()]


def _coincide(cue: Passage, other: Passage, *, at_start: bool) -> bool:
    one, two = _span(cue), _span(other)
    if not one or not two or other.id == cue.id:
        return False
    if at_start:
        one.end_s = min(one.end_s, one.start_s + OPENING_S)
    return one.overlap_s(two) >= min(LEAST_OVERLAP_S, one.duration_s, two.duration_s)


def _span(passage: Passage) -> Span | None:
    if passage.start_s is None or passage.end_s is None:
        return None
    return Span(start_s=passage.start_s, end_s=passage.end_s)
