"""Perceptual hashes, and whether two videos' signatures show the same footage."""

from functools import cache

import numpy as np

from ..schemas.measurements import SAMPLES_PER_S, Signature

BLANK = 0
MIN_CONTRAST = 3.0  # Below it a picture's hash is only noise.
MATCH_BITS = 12  # Copies differ by up to about 8 bits of 64, unrelated pictures by about 32.
MIN_SHARED = 0.7  # Of the longer video, so that a shared opening or a quoted scene is no duplicate.
MIN_SOUND_CORRELATION = 0.85
MAX_STILL_TRIM_S = 15
ALIGNMENT_PROBES = 32


@cache
def _cosines(size: int) -> np.ndarray:
    """The eight slowest waves but the constant one, which would only tell brightness."""
    return np.cos(np.pi * np.outer(np.arange(1, 9), np.arange(size) + 0.5) / size).astype(np.float32)


def perceptual_hash(gray: np.ndarray) -> int:
    """The signs of 64 low frequencies, which outlast compression and scaling."""
    picture = gray.astype(np.float32)
    waves = _cosines(gray.shape[0]) @ picture @ _cosines(gray.shape[1]).T
    if np.abs(waves).sum() < MIN_CONTRAST * gray.size / 4:
        return BLANK
    return int.from_bytes(np.packbits(waves > np.median(waves)).tobytes())


def shared_share(first: Signature, second: Signature) -> float:
    """How much of the longer video both show, at the shift in time that suits them best."""
    ours, theirs = np.array(first.hashes, np.uint64), np.array(second.hashes, np.uint64)
    longer = max(len(ours), len(theirs))
    if min(len(ours), len(theirs)) <= longer / 2:
        return 0.0
    # Only a shift of under half their length can leave most of both in step.
    shifts = np.arange(-len(ours) // 2, len(theirs) // 2 + 1)
    probes = np.linspace(0, len(ours) - 1, min(len(ours), ALIGNMENT_PROBES)).astype(int)
    places = shifts[:, None] + probes
    inside = (places >= 0) & (places < len(theirs))
    distances = np.bitwise_count(ours[probes] ^ theirs[places.clip(0, len(theirs) - 1)])
    shift = int(shifts[np.where(inside, distances, 2 * MATCH_BITS).sum(axis=1, dtype=int).argmin()])

    # Two episodes from one fixed camera match at any shift, so only their sound can tell.
    if np.median(np.bitwise_count(theirs ^ np.roll(theirs, len(theirs) // 2))) <= MATCH_BITS:
        likeness, shift = max((_sound_likeness(first, second, int(n)), int(n)) for n in _near(shifts, shift))
        if likeness < MIN_SOUND_CORRELATION:
            return 0.0
    ours, theirs = _overlap(ours, theirs, shift)
    # A trim falls between two samples, and fast motion then matches either neighbour.
    nearest = np.minimum.reduce([np.bitwise_count(ours ^ np.roll(theirs, n)) for n in (-1, 0, 1)])
    return np.count_nonzero(nearest <= MATCH_BITS) / longer


def _near(shifts: np.ndarray, shift: int) -> set[int]:
    return {shift, *shifts[np.abs(shifts) <= MAX_STILL_TRIM_S * SAMPLES_PER_S].tolist()}


def _overlap(first: np.ndarray, second: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray]:
    first, second = first[max(0, -shift) :], second[max(0, shift) :]
    return first[: len(second)], second[: len(first)]


def _sound_likeness(first: Signature, second: Signature, shift: int) -> float:
    ours, theirs = _overlap(np.array(first.loudness_db), np.array(second.loudness_db), shift)
    if len(ours) < 2 * SAMPLES_PER_S or min(ours.std(), theirs.std()) < 1:
        return 0.0
    ours, theirs = (np.convolve(levels, np.ones(2), "valid") for levels in (ours, theirs))
    return float(np.corrcoef(ours, theirs)[0, 1])
