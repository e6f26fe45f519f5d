"""Which of a video's accepted questions are kept, and in which format. Code draws them, never a model."""

import math
from collections.abc import Sequence

from ...schemas.digest import seeded
from ...schemas.questions import Item
from ...schemas.settings import Settings


def chosen(video_id: str, items: Sequence[Item], settings: Settings) -> list[Item]:
    """Each question in one format: multiple choice for `qa.mcq_share` of them, if so many passed."""
    qa = settings.qa
    choices = in_turns([item for item in items if item.options], settings)
    if qa.mcq_share == 1:
        return choices
    total = len(in_turns([item for item in items if not item.options], settings))
    choices = choices[: math.floor(total * qa.mcq_share + seeded(qa.seed, video_id, "formats").random())]
    taken = {item.question for item in choices}
    room = {family: qa.per_family - len(members) for family, members in by_family(choices).items()}
    others = by_family(in_turns([i for i in items if not i.options and i.question not in taken], settings))
    fitting = [item for family, members in others.items() for item in members[: room.get(family)]]
    return _distinct([*choices, *in_turns(fitting, settings)], settings)[:total]


def in_turns(items: Sequence[Item], settings: Settings) -> list[Item]:
    """The accepted items that the settings have room for. Families take turns."""
    qa = settings.qa
    drawn = sorted((i for i in items if i.state == "accepted"), key=lambda i: seeded(qa.seed, i.id).random())
    turns = [
        (turn, item)
        for members in by_family(drawn).values()
        for turn, item in enumerate(members[: qa.per_family])
    ]
    ordered = [item for _, item in sorted(turns, key=lambda entry: entry[0])]
    return _distinct(ordered, settings)[: qa.per_video]


def by_family(items: Sequence[Item]) -> dict[str | None, list[Item]]:
    families: dict[str | None, list[Item]] = {}
    for item in items:
        families.setdefault(item.family, []).append(item)
    return families


def _distinct(items: Sequence[Item], settings: Settings) -> list[Item]:
    """Of two that would answer each other, the one with options stays, or else the rarer one from a clue."""
    if not settings.checks.enabled:
        return list(items)
    kept: dict[str, Item] = {}
    for item in sorted(items, key=lambda item: (not item.options, not item.clue_id)):
        if not any(_answer_each_other(item, other) for other in kept.values()):
            kept[item.id] = item
    return [item for item in items if item.id in kept]


def _answer_each_other(item: Item, other: Item) -> bool:
    """Orders of one family do, and questions of two that share a cue and an event of the other sense."""
    if item.family == other.family:
        return bool(item.events)
    theirs = {proof.id for proof in other.evidence}
    shared = {proof.id: proof.modality for proof in item.evidence if proof.id in theirs}
    return len(set(shared.values())) > 1 and (item.cue_id in shared or other.cue_id in shared)
