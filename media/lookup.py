"""Finds which stored videos may show some of a new one's footage, and where, without comparing all pairs."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..schemas.measurements import SAMPLES_PER_S, Signature
from .signature import BLANK, mirrored, views

ANCHOR = np.dtype([("hash", "<u8"), ("sample", "<u4")])
ANCHOR_EVERY = 2 * SAMPLES_PER_S
MIN_ANCHOR_TIMES = 20  # A short video has them closer together.
SAME_BITS = 4  # A hash this near to a recent anchor adds nothing.
NEAR_BITS = 12
# Bands are tried with each bit changed too, so hashes up to 5 bits apart meet for certain.
BANDS, BAND_BITS = 3, 21
MAX_BUCKET = 256  # A fuller one holds a picture that very many videos have.
HASHES_AT_ONCE = 2048
_ONE_BIT_OFF = np.array([0, *(1 << bit for bit in range(BAND_BITS))], np.uint32)
_HIT = np.dtype([("place", "i8"), ("sample", "i8"), ("mirrored", "?"), ("bits", "u1")])


@dataclass(frozen=True)
class Alignment:
    """Our sample n may show their sample n + shift."""

    shift: int
    mirrored: bool


def anchors(signature: Signature) -> bytes:
    """The hashes under which a video is indexed, as packed ANCHORs. Any 10 s of it has several."""
    hashes = views(signature)
    step = min(ANCHOR_EVERY, max(1, hashes.shape[1] // MIN_ANCHOR_TIMES))
    recent: deque[tuple[int, int]] = deque(maxlen=6)
    found = []
    for sample in range(step // 2, hashes.shape[1], step):
        for value in hashes[:, sample].tolist():
            if value != BLANK and all((value ^ known).bit_count() > SAME_BITS for known, _ in recent):
                recent.append((value, sample))
                found.append((value, sample))
    return np.array(found, ANCHOR).tobytes()


class HashIndex:
    """Holds videos' anchors under parts of their bits. A look-up uses every hash of the new video."""

    def __init__(self) -> None:
        self._names: list[str] = []
        # All videos lie on one line of samples, so that one number says both which and when.
        self._starts = [0]
        self._tables: list[_Table] = []

    def add(self, videos: Iterable[tuple[str, bytes]]) -> None:
        """Tables of like size are merged, so that adding one video to many stays quick."""
        named = list(videos)
        placed = np.frombuffer(bytearray().join([own for _, own in named]), ANCHOR)
        counts = np.array([len(own) for _, own in named], np.int64) // ANCHOR.itemsize
        spans = np.ones_like(counts)
        spans[counts > 0] += placed["sample"][counts.cumsum()[counts > 0] - 1]
        ends = self._starts[-1] + spans.cumsum()
        placed["sample"] += np.repeat((ends - spans).astype(np.uint32), counts)
        self._names += (name for name, _ in named)
        self._starts += ends.tolist()
        parts, size = [placed], len(placed)
        while size and self._tables and len(self._tables[-1].anchors) <= 4 * size:
            parts.insert(0, self._tables.pop().anchors)
            size += len(parts[0])
        if size:
            self._tables.append(_Table(np.concatenate(parts, dtype=ANCHOR) if parts[1:] else placed))

    def candidates(self, signature: Signature, most: int) -> dict[str, list[Alignment]]:
        """The `most` likeliest videos, each with the ways in which it may line up, the likeliest first."""
        hits = self._best_hits(views(signature))
        owners = np.array([bisect_left(self._starts, place + 1) - 1 for place in hits["place"].tolist()])
        found = []
        for start, end in pairwise([*np.flatnonzero(np.diff(owners, prepend=-1)).tolist(), len(hits)]):
            owner, own = int(owners[start]), hits[start:end]
            shifts = own["place"] - self._starts[owner] - own["sample"]
            weights = NEAR_BITS + 1 - own["bits"].astype(int)
            found.append((-int(weights.sum()), self._names[owner], shifts, own["mirrored"], weights))
        return {name: _alignments(*rest) for _, name, *rest in sorted(found, key=lambda f: f[:2])[:most]}

    def _best_hits(self, hashes: np.ndarray) -> np.ndarray:
        """For each anchor that is near one of `hashes`, the nearest."""
        both = np.stack([hashes, mirrored(hashes)])
        values, firsts = np.unique(both, return_index=True)
        values, firsts = values[values != BLANK], firsts[values != BLANK]
        parts = [np.zeros(0, _HIT)]
        for table in self._tables:
            for start in range(0, len(values), HASHES_AT_ONCE):
                which, places, bits = table.near(values[start : start + HASHES_AT_ONCE])
                part = np.zeros(len(which), _HIT)
                part["mirrored"], _, part["sample"] = np.unravel_index(firsts[start + which], both.shape)
                part["place"], part["bits"] = places, bits
                parts.append(part)
        hits = np.concatenate(parts)
        hits = hits[np.lexsort((hits["bits"], hits["place"]))]
        return hits[np.diff(hits["place"], prepend=-1) != 0]


class _Table:
    def __init__(self, placed: np.ndarray) -> None:
        self.anchors = placed
        self._bands = []
        for band in range(BANDS):
            # Sorting key and row as one number is several times as fast as argsort.
            packed = _band(placed["hash"], band).astype(np.uint64) << np.uint64(32)
            packed |= np.arange(len(placed), dtype=np.uint64)
            packed.sort()
            self._bands.append(((packed >> np.uint64(32)).astype(np.uint32), packed.astype(np.uint32)))

    def near(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each near pair: the index in `values`, the anchor's place, and the bits that differ."""
        pairs = []
        for band, (keys, rows) in enumerate(self._bands):
            wanted = (_band(values, band)[:, None] ^ _ONE_BIT_OFF).ravel()
            order = wanted.argsort()  # Searching in order spares the processor's cache.
            ends = keys.searchsorted(wanted[order], "right")
            counts = np.minimum(ends - keys.searchsorted(wanted[order]), MAX_BUCKET)
            which = np.repeat(order // len(_ONE_BIT_OFF), counts)
            found = rows[np.repeat(ends - counts.cumsum(), counts) + np.arange(len(which))]
            bits = np.bitwise_count(self.anchors["hash"][found] ^ values[which])
            near = bits <= NEAR_BITS
            pairs.append((which[near], self.anchors["sample"][found[near]], bits[near]))
        which, places, bits = map(np.concatenate, zip(*pairs, strict=True))
        return which, places, bits


def _band(hashes: np.ndarray, band: int) -> np.ndarray:
    return (hashes >> np.uint64(band * BAND_BITS)).astype(np.uint32) & np.uint32((1 << BAND_BITS) - 1)


def _alignments(shifts: np.ndarray, flipped: np.ndarray, weights: np.ndarray) -> list[Alignment]:
    totals: dict[Alignment, int] = {}
    for shift, flip, weight in zip(shifts.tolist(), flipped.tolist(), weights.tolist(), strict=True):
        totals[Alignment(shift, flip)] = totals.get(Alignment(shift, flip), 0) + weight
    return sorted(totals, key=lambda alignment: -totals[alignment])
