"""Finds which stored videos may show the same footage as a new one, without comparing all pairs."""

from collections import Counter
from collections.abc import Iterable

from ..schemas.measurements import Signature
from .signature import BLANK

ANCHORS = 24
# Hashes up to 2 bits apart share a band for certain, and 8 bits apart one time in five.
BAND_BITS = 21
MAX_BUCKET = 64  # A fuller one holds a picture that many videos have, such as a channel's opening.


def anchors(signature: Signature) -> list[int]:
    """A few hashes from all over a video."""
    telling = [value for value in signature.hashes if value != BLANK]
    return [telling[len(telling) * (2 * n + 1) // (2 * ANCHORS)] for n in range(ANCHORS if telling else 0)]


class HashIndex:
    """Holds each video's anchors under parts of their bits. A look-up uses every hash of the new video."""

    def __init__(self) -> None:
        self._buckets: dict[int, tuple[str, ...]] = {}

    def add(self, name: str, video_anchors: Iterable[int]) -> None:
        for band in _bands(video_anchors):
            self._buckets[band] = (*self._buckets.get(band, ())[1 - MAX_BUCKET :], name)

    def candidates(self, signature: Signature) -> list[str]:
        """The videos that share bands with this one, those with the most first."""
        votes = Counter(name for band in _bands(signature.hashes) for name in self._buckets.get(band, ()))
        return sorted(votes, key=lambda name: (-votes[name], name))


def _bands(hashes: Iterable[int]) -> set[int]:
    return {
        (value >> band * BAND_BITS) % (1 << BAND_BITS) | band << BAND_BITS
        for value in hashes
        if value != BLANK
        for band in range(64 // BAND_BITS)
    }
