"""Removes what a set of multiple-choice items gives away as a whole: position, length and wording."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from hashlib import blake2b
from itertools import combinations
from operator import attrgetter, mul
from typing import Any, NamedTuple, Protocol, Self

from ...schemas.questions import Item
from ...text.words import content_words

# The ways to pick an option without the video, by the names that `audit` reports.
TELLS: tuple[str, ...] = ("longest_option", "shortest_option", "word_overlap", "typical_option")
_LONGEST, _SHORTEST, _OVERLAP, _TYPICAL = range(len(TELLS))
# A tell may be right this much more often than chance: what a fair set shows anyway.
# That is 2 points at 1,000 items and 0.2 at 100,000. The floor leaves a handful of items alone.
_STANDARD_ERRORS = 1.5
_FLOOR_ITEMS = 3
# "Never the longest" is a weaker shortcut and dearer to remove, so it gets more room.
_SHORTFALL_SHARE = 0.025
_SHORTFALL_FLOOR_ITEMS = 25
# The more have been dropped, the longer a choice of kind holds, which keeps large sets quick.
_DROPS_PER_STRIDE = 200


class Choice(Protocol):
    """A multiple-choice item. Others have an empty `order`."""

    id: str
    task: str
    order: str  # A letter for each option.
    answer_index: int | None
    tells: tuple[float, ...]


def item_tells(item: Item) -> tuple[float, ...]:
    """By how much each of TELLS beats chance on it. One that passed the old gate counts for length alone."""
    options, right = item.options or [], item.answer_index or 0
    if item.passed_old_gate:
        credits = extreme_credit(options, right, max), extreme_credit(options, right, min)
    else:
        credits = tell_credits(item.question, options, right)
    return tuple(credit - 1 / len(options) for credit in credits)


def tell_credits(question: str, options: Sequence[str], answer_index: int) -> tuple[float, ...]:
    """The score of each of TELLS on one item. Ties share it."""
    asked, words = content_words(question), [content_words(option) for option in options]
    lengths, shared = [*map(len, options)], [0] * len(options)
    for first, second in combinations(range(len(options)), 2):
        common = len(words[first] & words[second])
        shared[first] += common
        shared[second] += common
    return (
        _credit(lengths, answer_index, max),
        _credit(lengths, answer_index, min),
        _credit([len(asked & option) for option in words], answer_index, max),
        _credit(shared, answer_index, max),
    )


def extreme_credit(options: Sequence[str], answer_index: int, extreme: Callable[[list[int]], int]) -> float:
    """The score of always picking the longest (`max`) or shortest (`min`) option."""
    return _credit([len(option) for option in options], answer_index, extreme)


def tell_surplus(
    items: Iterable[Choice], kept: Collection[str] = (), dear: Collection[str] = ()
) -> dict[str, str]:
    """The ids to drop so that no tell beats chance, each with the tell that it is dropped for.

    Those in `kept` count but are never dropped, and those in `dear` are dropped last. With all that remain
    as `kept`, the result is the same again.
    """
    leans = sorted((_lean(item) for item in items if item.order), key=attrgetter("shuffle"))
    tally = _Tally.of(leans)
    kinds = cache(partial(_kinds, leans, kept=kept, dear=dear))
    _trim(tally, kinds, ())
    least, mended = (len(leans) - len(tally.dropped)) / 2, ()
    for tell in (_LONGEST, _TYPICAL, _OVERLAP):
        trial = tally.copy()
        # Where a tell is hardly ever right, no choice of items reaches chance at a bearable price.
        if _trim(trial, kinds, (*mended, tell)) and len(leans) - len(trial.dropped) >= least:
            tally, mended = trial, (*mended, tell)
    return tally.dropped


def answer_positions(items: Iterable[Choice], settled: Iterable[Choice] = ()) -> dict[str, int]:
    """Where each item's right option goes, so that positions are even in each task and overall.

    The `settled` items keep theirs, and the others even them out.
    """
    rows = sorted((len(item.order), item.task, _shuffle(item.id), item.id) for item in items if item.order)
    used: defaultdict[tuple[int, str | None], Counter[int]] = defaultdict(Counter)
    for item in settled if rows else ():
        for group in (item.task, None):
            used[len(item.order), group][item.answer_index or 0] += 1
    positions = {}
    # Without an offset, a set of one item would always answer A.
    for turn, (count, task, _, item_id) in enumerate(rows, rows[0][2][-1] if rows else 0):
        in_task, overall = used[count, task], used[count, None]
        *_, place = min((in_task[n], overall[n], (n - turn) % count, n) for n in range(count))
        positions[item_id] = place
        in_task[place] += 1
        overall[place] += 1
    return positions


def _credit(scores: list[int], right: int, extreme: Callable[[list[int]], int]) -> float:
    target = extreme(scores)
    return (scores[right] == target) / scores.count(target)


def _shuffle(item_id: str) -> bytes:
    return blake2b(item_id.encode(), digest_size=8).digest()


class _Lean(NamedTuple):
    """By how much each tell that applies to one item beats chance on it."""

    shuffle: bytes
    id: str
    task: str
    tells: tuple[float, ...]
    variance: float


def _lean(item: Choice) -> _Lean:
    chance = 1 / len(item.order)
    return _Lean(_shuffle(item.id), item.id, item.task, item.tells, chance * (1 - chance))


@dataclass
class _Tally:
    """Of the items that remain, for each tell."""

    leans: list[float]
    variances: list[float]
    counts: list[int]
    dropped: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, leans: Iterable[_Lean]) -> Self:
        tally = cls([0.0] * len(TELLS), [0.0] * len(TELLS), [0] * len(TELLS))
        for lean in leans:
            tally.add(lean, 1)
        return tally

    def add(self, lean: _Lean, times: int) -> None:
        for tell, value in enumerate(lean.tells):
            self.leans[tell] += times * value
            self.variances[tell] += times * lean.variance
            self.counts[tell] += times

    def copy(self) -> "_Tally":
        return _Tally([*self.leans], [*self.variances], [*self.counts], {**self.dropped})

    def excess(self, tell: int) -> float:
        return self.leans[tell] - max(
            _FLOOR_ITEMS, _STANDARD_ERRORS * math.sqrt(max(self.variances[tell], 0))
        )

    def shortfall(self, tell: int) -> float:
        return -self.leans[tell] - max(_SHORTFALL_FLOOR_ITEMS, _SHORTFALL_SHARE * self.counts[tell])


class _Kind(NamedTuple):
    """Items whose loss does the same for the tells."""

    cheap: bool
    lean: float  # On the tell that they are to mend, in the direction that does.
    tells: tuple[float, ...]  # Empty for those that count for length alone.
    shortest: float


def _kinds(
    leans: list[_Lean], tell: int, sign: int, kept: Collection[str], dear: Collection[str]
) -> dict[_Kind, list[_Lean]]:
    """The items whose loss lowers a tell or, with a negative sign, raises it.

    Each kind begins with the task that has most of it, so that each task ends up fair too.
    """
    sizes, seen = Counter(lean.task for lean in leans), Counter()
    turns: defaultdict[_Kind, list[tuple[float, _Lean]]] = defaultdict(list)
    for lean in leans:
        if tell < len(lean.tells) and sign * lean.tells[tell] > 0:
            tells = lean.tells if len(lean.tells) == len(TELLS) else ()
            kind = _Kind(
                lean.id not in dear, sign * lean.tells[tell], tells, lean.tells[_SHORTEST] * (sign < 0)
            )
            seen[kind, lean.task] += 1
            if lean.id not in kept:
                turns[kind].append((-seen[kind, lean.task] / sizes[lean.task], lean))
    return {kind: [lean for _, lean in sorted(members)] for kind, members in turns.items()}


def _worst_first(kinds: dict[_Kind, list[_Lean]], tally: _Tally) -> Iterator[_Lean]:
    """Of the kinds that do most for the one tell, that which brings all tells nearest to chance just now."""

    def usefulness(kind: _Kind) -> tuple[Any, ...]:
        return kind.cheap, kind.lean, sum(map(mul, kind.tells, tally.leans)), kind.shortest, kind.tells

    left = {kind: (lean for lean in kinds[kind] if lean.id not in tally.dropped) for kind in kinds}
    while left:
        best = max(left, key=usefulness)
        for _ in range(1 + len(tally.dropped) // _DROPS_PER_STRIDE):
            if (lean := next(left[best], None)) is None:
                del left[best]
                break
            yield lean


def _trim(tally: _Tally, kinds: Callable[[int, int], dict[_Kind, list[_Lean]]], mend: Sequence[int]) -> bool:
    """Drops items against whichever tell is worst. Returns whether the shortfalls of `mend` are gone."""
    open_tells, queues = [*range(len(TELLS))], {}
    while True:
        tell, sign = max(open_tells, key=tally.excess, default=None), 1
        if tell is None or tally.excess(tell) <= 0:
            tell, sign = next((each for each in mend if tally.shortfall(each) > 0), None), -1
        if tell is None:
            return True
        if (tell, sign) not in queues:
            queues[tell, sign] = _worst_first(kinds(tell, sign), tally)
        if lean := next(queues[tell, sign], None):
            tally.dropped[lean.id] = TELLS[tell]
            tally.add(lean, -1)
        elif sign > 0:
            open_tells.remove(tell)
        else:
            return False
