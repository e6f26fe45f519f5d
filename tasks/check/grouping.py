"""Which questions may share a request to the judge.

A judge with one sense learns about the other from the questions before it. Among the members of a family it
finds the last answer by elimination, and the options of one question answer the next.
"""

from collections.abc import Sequence

from ...schemas.questions import Item
from .views import ViewCheck


def group(items: Sequence[Item], check: ViewCheck, most: int) -> list[list[int]]:
    """The items' places, in few groups of at most `most`, in which no item gives another away."""
    # Real media is too dear to send once for each member, and a second try is to catch what they give away.
    apart = check.must == "fail" and check.view.passages and not check.again
    one_sense = check.view.senses if apart else None
    groups: list[list[int]] = []
    for place, item in enumerate(items):
        fitting = (
            places
            for places in groups
            if len(places) < most and not any(_give_away(item, items[n], one_sense) for n in places)
        )
        if places := min(fitting, key=len, default=None):
            places.append(place)
        else:
            groups.append([place])
    return groups


def _give_away(item: Item, other: Item, one_sense: str | None) -> bool:
    """A family's question never says which answer goes with its cue. Any other may answer its neighbour."""
    if not (item.family and other.family):
        return any(
            own.id == theirs.id
            if own.id and theirs.id
            else own.modality == theirs.modality and own.overlap_s(theirs) > 0
            for own in item.evidence
            for theirs in other.evidence
        )
    if one_sense is None:
        return False
    asks, other_asks = _asks_for_hidden(item, one_sense), _asks_for_hidden(other, one_sense)
    return asks != other_asks or (not asks and item.family == other.family)


def _asks_for_hidden(item: Item, sense: str) -> bool:
    """Such a question tells nothing of the sense that the view lacks, and any other may tell its answer."""
    return not item.options and any(p.id == item.cue_id and p.modality == sense for p in item.evidence)
