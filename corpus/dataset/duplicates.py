"""Finds questions that repeat another, in one video or across a whole set."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Set
from typing import Protocol
from zlib import crc32

import numpy as np

from ...text.words import content_words

# An open answer and its multiple-choice form differ in length, so only the shorter must be contained.
_ANSWER_OVERLAP = 0.6
_SORTS = 10
_HASHES_PER_SORT = 8  # One byte of each, so that a sort key is one 64-bit number.
_ESTIMATE_SLACK = 0.2  # Four standard errors of a similarity estimated from 80 hashes.


class Worded(Protocol):
    id: str
    question: str
    answer: str
    query_s: float | None
    family: str | None


def repeats(item: Worded, other: Worded, similarity: float) -> bool:
    """Whether two items ask nearly the same, at the same moment, and agree on the answer."""
    siblings = item.family is not None and item.family == other.family
    return not siblings and item.query_s == other.query_s and _alike(_words(item), _words(other), similarity)


def find_duplicates(
    items: Iterable[Worded],
    similarity: float,
    keep_first: Collection[str] = (),
    keep_next: Collection[str] = (),
) -> dict[str, str]:
    """The id of each item to drop, with that of the item kept in its place.

    Sorting by MinHash brings like questions side by side, so time is n log n even where thousands
    share a template. That may miss a pair near the threshold; what it finds is compared exactly.
    """
    rows = sorted(
        (
            2 * (item.id not in keep_first) + (item.id not in keep_next),
            item.id,
            repr(item.query_s),
            _packed(asked),
            _packed(answered),
            item.family,
        )
        for item in items
        for asked, answered in [_words(item)]
    )
    if len(rows) < 2:
        return {}
    questions = [row[3] for row in rows]
    tiebreak = np.array([crc32(row[2].encode() + row[4].tobytes()) for row in rows])
    repeated: dict[int, int] = {}
    for early, late in _neighbours(_signatures(questions), tiebreak, similarity):
        first, second = rows[early], rows[late]
        if late in repeated or first[2] != second[2] or (first[5] and first[5] == second[5]):
            continue
        if _alike((set(first[3]), set(first[4])), (set(second[3]), set(second[4])), similarity):
            repeated[late] = early
    for late in sorted(repeated):
        repeated[late] = repeated.get(repeated[late], repeated[late])
    return {rows[late][1]: rows[early][1] for late, early in sorted(repeated.items())}


def _words(item: Worded) -> tuple[Set[str], Set[str]]:
    return content_words(item.question) or {item.question}, content_words(item.answer) or {item.answer}


def _packed(words: Set[str]) -> "array[int]":
    return array("I", sorted(map(crc32, map(str.encode, words))))


def _alike(first: tuple[Set, Set], second: tuple[Set, Set], similarity: float) -> bool:
    (question, answer), (other_question, other_answer) = first, second
    asks_the_same = len(question & other_question) >= similarity * len(question | other_question)
    shorter = min(len(answer), len(other_answer))
    return asks_the_same and len(answer & other_answer) >= _ANSWER_OVERLAP * shorter


def _signatures(questions: "list[array[int]]") -> np.ndarray:
    words = np.frombuffer(b"".join(questions), dtype=np.uint32)
    starts = np.cumsum([0, *map(len, questions[:-1])])
    signatures = np.empty((len(questions), _SORTS * _HASHES_PER_SORT), dtype=np.uint8)
    for column in range(signatures.shape[1]):
        multiplier = np.uint32(crc32(f"minhash {column}".encode()) | 1)
        signatures[:, column] = np.minimum.reduceat(words * multiplier, starts) >> 8
    return signatures


def _neighbours(signatures: np.ndarray, tiebreak: np.ndarray, similarity: float) -> Iterator[list[int]]:
    """Pairs of row numbers, the lower first, that lie side by side in some sort and look alike."""
    pairs = []
    for key in signatures.view(">u8").T:
        order = np.lexsort((tiebreak, key))
        agreement = (signatures[order[1:]] == signatures[order[:-1]]).mean(axis=1)
        adjacent = np.column_stack((order[:-1], order[1:]))
        pairs.append(np.sort(adjacent[agreement >= similarity - _ESTIMATE_SLACK], axis=1))
    return (pair.tolist() for pair in np.unique(np.concatenate(pairs), axis=0))
