"""Finds questions that repeat another, in one video or across a whole set."""

from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import chain, pairwise
from operator import attrgetter
from typing import Protocol, TypeVar
from zlib import crc32

import numpy as np

from ...text.words import content_word, content_words, words

# An open answer and its multiple-choice form differ in length, so only the shorter must be contained.
_ANSWER_OVERLAP = 0.6
_SORTS = 10
_HASHES_PER_SORT = 8  # One byte of each, so that a sort key is one 64-bit number.
_ESTIMATE_SLACK = 0.2  # Four standard errors of a similarity estimated from 80 hashes.
_BLOCK = 1 << 14  # Pairs that are compared at once.
# Of a question: its MinHash, the number of its words, and a bit for each. `tiebreak` is a hash of the rest.
_SKETCH = np.dtype(
    [("hashes", "u1", _SORTS * _HASHES_PER_SORT), ("size", "u2"), ("bits", "u8"), ("tiebreak", "u4")]
)

Wording = tuple[bytes, bytes]  # The hashes of the words of a question and of its answer.


class Worded(Protocol):
    id: str
    question: str
    answer: str
    query_s: float | None
    family: str | None


class Sketched(Protocol):
    id: str
    query_s: float | None
    family: str | None
    sketch: bytes


Candidate = TypeVar("Candidate", bound=Sketched)


def repeats(item: Worded, other: Worded, similarity: float) -> bool:
    """Whether two items ask nearly the same, at the same moment, and agree on the answer."""
    siblings = item.family is not None and item.family == other.family
    return not siblings and item.query_s == other.query_s and _alike(_words(item), _words(other), similarity)


def wordings(items: Iterable[Worded]) -> list[Wording]:
    """The words that `repeats` compares, hashed and sorted. Many items at once are far quicker than each."""
    texts = [text for item in items for text in (item.question, item.answer)]
    if not texts:
        return []
    hashed = [[*map(_word_hash, words(text))] for text in texts]
    hashes = np.fromiter(chain.from_iterable(hashed), np.int64)
    text_numbers = np.repeat(np.arange(len(texts)), [*map(len, hashed)])
    keys = np.sort((text_numbers << 32 | hashes)[hashes >= 0])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    packed, edges = keys.astype(np.uint32).tobytes(), 4 * np.searchsorted(keys >> 32, range(len(texts) + 1))
    each = [
        packed[start:end] or array("I", [crc32(text.encode())]).tobytes()
        for text, (start, end) in zip(texts, pairwise(edges.tolist()), strict=True)
    ]
    return [*zip(each[::2], each[1::2], strict=True)]


def sketches(worded: Sequence[Wording], moments_s: Iterable[float | None]) -> list[bytes]:
    """For each item, the little by which `find_duplicates` finds those that are worth comparing with it."""
    if not worded:
        return []
    hashes = np.frombuffer(b"".join(asked for asked, _ in worded), dtype=np.uint32)
    starts = np.cumsum([0, *(len(asked) for asked, _ in worded[:-1])]) // hashes.itemsize
    made = np.empty(len(worded), _SKETCH)
    for column in range(_SORTS * _HASHES_PER_SORT):
        multiplier = np.uint32(crc32(f"minhash {column}".encode()) | 1)
        made["hashes"][:, column] = np.minimum.reduceat(hashes * multiplier, starts) >> 8
    made["size"] = np.diff(starts, append=len(hashes)).clip(max=0xFFFF)
    made["bits"] = np.bitwise_or.reduceat(np.uint64(1) << hashes % 64, starts)
    pairs = zip(worded, moments_s, strict=True)
    made["tiebreak"] = [crc32(repr(moment_s).encode() + answered) for (_, answered), moment_s in pairs]
    return made.view(f"V{_SKETCH.itemsize}").tolist()


def find_duplicates(
    items: Iterable[Candidate],
    wording_of: Callable[[Candidate], Wording],
    similarity: float,
    keep_first: Collection[str] = (),
    keep_next: Collection[str] = (),
) -> dict[str, str]:
    """The id of each item to drop, with that of the item kept in its place.

    Sorting by MinHash brings like questions side by side, so time is n log n even where thousands
    share a template. That may miss a pair near the threshold; what it finds is compared exactly.
    """
    rows = sorted(items, key=attrgetter("id"))
    rows.sort(key=lambda item: 2 * (item.id not in keep_first) + (item.id not in keep_next))
    if len(rows) < 2:
        return {}

    def hashes(item: Candidate) -> tuple[Set[int], Set[int]]:
        asked, answered = wording_of(item)
        return set(array("I", asked)), set(array("I", answered))

    sketched = np.fromiter((row.sketch for row in rows), f"V{_SKETCH.itemsize}", len(rows)).view(_SKETCH)
    repeated: dict[int, int] = {}
    for early, late in _neighbours(sketched, similarity):
        first, second = rows[early], rows[late]
        if (
            late in repeated
            or first.query_s != second.query_s
            or (first.family and first.family == second.family)
        ):
            continue
        if _alike(hashes(first), hashes(second), similarity):
            repeated[late] = early
    for late in sorted(repeated):
        repeated[late] = repeated.get(repeated[late], repeated[late])
    return {rows[late].id: rows[early].id for late, early in sorted(repeated.items())}


def _words(item: Worded) -> tuple[Set[str], Set[str]]:
    return content_words(item.question) or {item.question}, content_words(item.answer) or {item.answer}


@lru_cache(maxsize=1 << 16)
def _word_hash(word: str) -> int:
    """Negative for a word that carries no meaning."""
    return -1 if (found := content_word(word)) is None else crc32(found.encode())


def _alike(first: tuple[Set, Set], second: tuple[Set, Set], similarity: float) -> bool:
    (question, answer), (other_question, other_answer) = first, second
    asks_the_same = len(question & other_question) >= similarity * len(question | other_question)
    shorter = min(len(answer), len(other_answer))
    return asks_the_same and len(answer & other_answer) >= _ANSWER_OVERLAP * shorter


def _neighbours(sketched: np.ndarray, similarity: float) -> Iterator[tuple[int, int]]:
    """Pairs of row numbers, the lower first, that lie side by side in some sort and look alike."""
    hashes, count, pairs = sketched["hashes"], len(sketched), []
    by_tiebreak = np.argsort(sketched["tiebreak"], kind="stable")
    for keys in hashes.view(">u8").T:
        order = by_tiebreak[np.argsort(keys[by_tiebreak].astype(np.uint64), kind="stable")]
        for start in range(0, count - 1, _BLOCK):
            block = hashes[numbers := order[start : start + _BLOCK + 1]]
            agreement = (block[1:] == block[:-1]).sum(axis=1, dtype=np.uint8) / hashes.shape[1]
            close = agreement >= similarity - _ESTIMATE_SLACK
            one, other = numbers[:-1][close], numbers[1:][close]
            possible = _may_ask_the_same(sketched[one], sketched[other], similarity)
            pairs.append((np.minimum(one, other) * count + np.maximum(one, other))[possible])
    return (divmod(int(pair), count) for pair in np.unique(np.concatenate(pairs)))


def _may_ask_the_same(first: np.ndarray, second: np.ndarray, similarity: float) -> np.ndarray:
    """False only where `_alike` is too: each bit that differs is a word that one of the two lacks."""
    allowed = (first["size"].astype(float) + second["size"]) * (1 - similarity) / (1 + similarity)
    return np.bitwise_count(first["bits"] ^ second["bits"]) <= allowed + 1e-6
