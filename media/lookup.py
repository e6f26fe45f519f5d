"""Finds which stored videos may show the same footage as a new one, without comparing all pairs."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..schemas.measurements import Signature
from .signature import BLANK, MATCH_BITS

ANCHORS = 16
# Hashes up to 2 bits apart share a band for certain, and 8 bits apart one time in five.
BAND_BITS = 21
MIN_ANCHORS_FOUND = 0.4
MAX_BUCKET = 64  # A fuller one holds a picture that many videos have, such as a channel's opening.


def anchors(signature: Signature) -> list[int]:
    """A few hashes from all over a video."""
    telling = [value for value in signature.hashes if value != BLANK]
    return [telling[len(telling) * (2 * n + 1) // (2 * ANCHORS)] for n in range(ANCHORS if telling else 0)]


class HashIndex:
    """Holds each video's anchors under parts of their bits. A look-up uses every hash of the new video."""

    def __init__(self) -> None:
        self._buckets: dict[int, tuple[str, ...]] = {}
        self._anchors: dict[str, np.ndarray] = {}

    def add(self, name: str, video_anchors: Sequence[int]) -> None:
        self._anchors[name] = np.array(video_anchors, np.uint64)
        alone = (name,)  # Shared by the buckets that hold nothing else, which are nearly all.
        for band in _bands(video_anchors):
            self._buckets[band] = self._buckets.get(band, ())[1 - MAX_BUCKET :] + alone

    def candidates(self, signature: Signature) -> list[str]:
        """The videos with a band and many anchors in this one, those with the most anchors first."""
        hashes = np.array(signature.hashes, np.uint64)
        found = {
            name: np.mean(np.bitwise_count(self._anchors[name][:, None] ^ hashes).min(axis=1) <= MATCH_BITS)
            for name in {name for band in _bands(signature.hashes) for name in self._buckets.get(band, ())}
        }
        likely = (name for name, share in found.items() if share >= MIN_ANCHORS_FOUND)
        return sorted(likely, key=lambda name: (-found[name], name))


def _bands(hashes: Iterable[int]) -> set[int]:
    return {
        (value >> band * BAND_BITS) % (1 << BAND_BITS) | band << BAND_BITS
        for value in hashes
        if value != BLANK
        for band in range(64 // BAND_BITS)
    }
