"""Which of a video's accepted questions are kept, and in which format. Code draws them, never a model."""

import math
from collections.abc import Sequence

from ...schemas.digest import seeded
from ...schemas.questions import Item
from ...schemas.settings.qa import QaSettings


def chosen(video_id: str, items: Sequence[Item], qa: QaSettings) -> list[Item]:
    """Each question in one format: multiple choice for `qa.mcq_share` of them, if so many passed."""
    choices = in_turns([item for item in items if item.options], qa)
    if qa.mcq_share == 1:
        return choices
    total = len(in_turns([item for item in items if not item.options], qa))
    choices = choices[: math.floor(total * qa.mcq_share + seeded(qa.seed, video_id, "formats").random())]
    taken = {item.question for item in choices}
    room = {family: qa.per_family - len(members) for family, members in by_family(choices).items()}
    others = by_family(in_turns([i for i in items if not i.options and i.question not in taken], qa))
    fitting = [item for family, members in others.items() for item in members[: room.get(family)]]
    return _of_distinct_moments([*choices, *in_turns(fitting, qa)])[:total]


def in_turns(items: Sequence[Item], qa: QaSettings) -> list[Item]:
    """The accepted items that the settings have room for. Families take turns."""
    drawn = sorted((i for i in items if i.state == "accepted"), key=lambda i: seeded(qa.seed, i.id).random())
    turns = [
        (turn, item)
        for members in by_family(drawn).values()
        # The orders of one family share their cues, and would answer each other.
        for turn, item in enumerate(members[: 1 if members[0].events else qa.per_family])
    ]
    ordered = [item for _, item in sorted(turns, key=lambda entry: entry[0])]
    return _of_distinct_moments(ordered)[: qa.per_video]


def by_family(items: Sequence[Item]) -> dict[str | None, list[Item]]:
    families: dict[str | None, list[Item]] = {}
    for item in items:
        families.setdefault(item.family, []).append(item)
    return families


def _of_distinct_moments(items: Sequence[Item]) -> list[Item]:
    """Of two that would answer each other, the one with options stays, or else the rarer one from a clue."""
    kept: dict[str, Item] = {}
    for item in sorted(items, key=lambda item: (not item.options, not item.clue_id)):
        if not any(_share_a_moment(item, other) for other in kept.values() if other.family != item.family):
            kept[item.id] = item
    return [item for item in items if item.id in kept]


def _share_a_moment(item: Item, other: Item) -> bool:
    """Both rest on one heard and one seen event, of which one is a cue."""
    theirs = {proof.id for proof in other.evidence}
    shared = {proof.id: proof.modality for proof in item.evidence if proof.id in theirs}
    return len(set(shared.values())) > 1 and (item.cue_id in shared or other.cue_id in shared)
