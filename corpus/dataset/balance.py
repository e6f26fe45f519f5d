"""Removes what a set of multiple-choice items gives away as a whole: position and length."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple, Protocol, TypeVar

from ...schemas.questions import Item

AnyItem = TypeVar("AnyItem", bound=Item)
# The longest option may be right this much more often than chance: what a fair set shows anyway.
# That is 2 points at 1,000 items and 0.2 at 100,000. The floor leaves a handful of items alone.
_STANDARD_ERRORS = 1.5
_FLOOR_ITEMS = 3
# "Never the longest" is a weaker shortcut and dearer to remove, so it gets more room.
_SHORTFALL_SHARE = 0.025
_SHORTFALL_FLOOR_ITEMS = 25


class Choice(Protocol):
    id: str
    task: str
    options: list[str] | None
    answer_index: int | None


class _Lean(NamedTuple):
    """By how much picking the longest, or the shortest, option beats chance on one item."""

    shuffle: bytes
    id: str
    task: str
    longest: float
    shortest: float
    variance: float


def extreme_credit(options: Sequence[str], answer_index: int, extreme: Callable[[list[int]], int]) -> float:
    """The score of always picking the longest (`max`) or shortest (`min`) option. Ties share it."""
    lengths = [len(option) for option in options]
    target = extreme(lengths)
    return (lengths[answer_index] == target) / lengths.count(target)


def length_surplus(items: Iterable[Choice]) -> set[str]:
    """The ids to drop so that an option's length says nothing about whether it is right."""
    leans = sorted(_lean(item, item.options, item.answer_index) for item in items if item.options)
    trimmed = _drop(leans, mend_shortfall=False)
    mended = _drop(leans, mend_shortfall=True)
    # Where the longest is hardly ever right, no choice of items reaches chance at a bearable price.
    return mended if 2 * (len(leans) - len(mended)) >= len(leans) - len(trimmed) else trimmed


def answer_positions(items: Iterable[Choice]) -> dict[str, int]:
    """Where each item's right option goes, so that positions are even in each task and overall."""
    rows = sorted(
        (len(item.options), item.task, _shuffle(item.id), item.id) for item in items if item.options
    )
    # Without an offset, a set of one item would always answer A.
    offset = rows[0][2][-1] if rows else 0
    return {row[3]: (offset + turn) % row[0] for turn, row in enumerate(rows)}


def with_answer_at(item: AnyItem, position: int) -> AnyItem:
    """The same item with its right option moved."""
    options = list(item.options or [])
    options.insert(position, options.pop(item.answer_index or 0))
    return item.model_copy(update={"options": options, "answer_index": position})


def _shuffle(item_id: str) -> bytes:
    return blake2b(item_id.encode(), digest_size=8).digest()


def _lean(item: Choice, options: list[str], answer_index: int | None) -> _Lean:
    chance = 1 / len(options)
    longest, shortest = (extreme_credit(options, answer_index or 0, pick) - chance for pick in (max, min))
    return _Lean(_shuffle(item.id), item.id, item.task, longest, shortest, chance * (1 - chance))


def _drop(leans: list[_Lean], *, mend_shortfall: bool) -> set[str]:
    """One at a time, always the item that does most against the shortcut that remains."""
    too_long = _worst_first(leans, lambda lean: (lean.longest, 0))
    too_short = _worst_first(leans, lambda lean: (lean.shortest, 0))
    never_long = _worst_first(leans, lambda lean: (-lean.longest, lean.shortest))
    longest, shortest = sum(lean.longest for lean in leans), sum(lean.shortest for lean in leans)
    variance = sum(lean.variance for lean in leans)
    dropped: set[str] = set()
    while True:
        room = max(_FLOOR_ITEMS, _STANDARD_ERRORS * math.sqrt(max(variance, 0)))
        shortfall_room = max(_SHORTFALL_FLOOR_ITEMS, _SHORTFALL_SHARE * (len(leans) - len(dropped)))
        if max(longest, shortest) > room:
            queue = too_long if longest >= shortest else too_short
        elif mend_shortfall and -longest > shortfall_room:
            queue = never_long
        else:
            return dropped
        lean = next(lean for lean in queue if lean.id not in dropped)
        dropped.add(lean.id)
        longest, shortest, variance = (
            longest - lean.longest,
            shortest - lean.shortest,
            variance - lean.variance,
        )


def _worst_first(leans: list[_Lean], badness: Callable[[_Lean], tuple[float, float]]) -> Iterator[_Lean]:
    """Among equals, from the task in which they are commonest, so that each task ends up fair too."""
    sizes = Counter(lean.task for lean in leans)
    seen: Counter[tuple[str, tuple[float, float]]] = Counter()

    def priority(lean: _Lean) -> tuple[float, ...]:
        kind = (lean.task, badness(lean))
        seen[kind] += 1
        return *kind[1], seen[kind] / sizes[lean.task]

    yield from sorted(leans, key=priority, reverse=True)
