"""Which questions may share a request to the judge.

A judge with one sense learns about the other from the questions before it. Among four members of a family it
finds the last answer by elimination, and a name that one question mentions answers another.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...schemas.questions import Item
from ...text.words import content_words
from .views import ViewCheck


@dataclass
class _Group:
    places: list[int] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    told: set[str] = field(default_factory=set)  # Words of the questions that the view does not hold.
    sought: set[str] = field(default_factory=set)  # Words of the open answers that it does not hold.


def group(items: Sequence[Item], check: ViewCheck, most: int) -> list[list[int]]:
    """The items' places, in few groups of at most `most`. Each joins the group that tells least about it."""
    # Real media is too dear to send once for each member.
    apart = check.must == "fail" and bool(check.view.passages)
    members = Counter(item.family for item in items if item.family and apart)
    groups = [_Group() for _ in range(max([math.ceil(len(items) / most), *members.values()]))]
    known = content_words(" ".join(passage.text for passage in check.view.passages))
    for place, item in enumerate(items):
        told = content_words(" ".join([item.question, *(item.options or [])])) - known
        sought = content_words(item.conclusion) - known - told
        fitting = [
            g
            for g in groups
            if len(g.items) < most and not any(_give_away(item, other, apart) for other in g.items)
        ]
        if not fitting:
            groups += (fitting := [_Group()])
        best = min(fitting, key=lambda g: (len(told & g.sought) + len(sought & g.told), len(g.items)))
        best.places.append(place)
        best.items.append(item)
        best.told |= told
        best.sought |= sought
    return [g.places for g in groups if g.places]


def _give_away(item: Item, other: Item, apart: bool) -> bool:
    """A family's question never says which answer goes with its cue. Any other may answer its neighbour."""
    if item.family and other.family:
        return apart and item.family == other.family
    return any(
        own.id == theirs.id
        if own.id and theirs.id
        else own.modality == theirs.modality and own.overlap_s(theirs) > 0
        for own in item.evidence
        for theirs in other.evidence
    )
