"""How much footage two videos share. docs/splits.md gives the rules."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..schemas.measurements import SAMPLES_PER_S, Overlap, Signature
from .listening import SILENT_DB
from .lookup import Alignment, HashIndex
from .signature import BLANK, mirrored, views

MAX_COMPARED = 200
MAX_ALIGNMENTS = 12
MATCH_BITS = 13  # Copies differ by up to about 10 bits of 64, unrelated pictures by about 32.
MATCH_BITS_BY_SOUND = 18  # Where the sound is the same too.
FRAME_BITS = 9  # Two unrelated pictures in one kind of border can be this much nearer than they are without.
MIN_RUN = 2 * SAMPLES_PER_S
MIN_SHARED = 8 * SAMPLES_PER_S  # More than a channel's opening, and less than an excerpt of 10 s.
MIN_SHARE_OF_SHORTER = 0.5
# A picture that matches as well a little earlier or later may be another take from a fixed camera.
OUT_OF_STEP = 3 * SAMPLES_PER_S // 2
MIN_GAIN_BITS, MAX_GAIN_BITS = 3, 10  # The cap keeps a cut or two from making up the mean.
MAX_STILL_BITS = 6
MIN_STILL_SHARE = 0.8
MIN_SOUND_CORRELATION = 0.93
MAX_SOUND_DIFFERENCE_DB = 1.5
SOUND_RANGE_DB = 25  # What is quieter than the loudest by more is the encoder's to change.
_UNKNOWN = 65  # The distance from a blank picture.


def overlaps(
    signature: Signature, index: HashIndex, signature_of: Callable[[str], Signature | None]
) -> list[Overlap]:
    """Every video of the index that shares footage with this one, those with the most first.

    `signature_of` gives None for a video that is to be passed over.
    """
    found = []
    for name, alignments in index.candidates(signature, MAX_COMPARED).items():
        if (theirs := signature_of(name)) and (overlap := _Pair(signature, theirs).overlap(name, alignments)):
            found.append(overlap)
    return sorted(found, key=lambda overlap: (-overlap.seconds, overlap.video_id))


@dataclass(frozen=True)
class _Run:
    """A stretch of our samples in which most match."""

    shift: int
    start: int
    end: int
    bits: np.ndarray  # Of its samples that are not blank.


class _Pair:
    def __init__(self, ours: Signature, theirs: Signature) -> None:
        self._ours, self._theirs = views(ours), views(theirs)
        self._our_sound, self._their_sound = _power(ours), _power(theirs)
        self._have_sound = bool(len(self._our_sound) and len(self._their_sound))
        self._both_framed = ours.framed and theirs.framed
        self._lengths = sorted((len(ours.hashes), len(theirs.hashes)))

    def overlap(self, name: str, alignments: Sequence[Alignment]) -> Overlap | None:
        ours, theirs = np.zeros(self._ours.shape[1], bool), np.zeros(self._theirs.shape[1], bool)

        def take(run: _Run) -> None:
            ours[run.start : run.end] = theirs[run.start + run.shift : run.end + run.shift] = True

        for alignment in alignments[:MAX_ALIGNMENTS]:
            for run in self._runs(alignment):
                if self._is_in_step(run, alignment) or self._is_the_same_still(run):
                    take(run)
        # A picture that hardly changes matches at any shift, so the sound must say at which.
        shifts = self._shifts_by_sound() if ours.sum() < MIN_STILL_SHARE * self._lengths[0] else []
        flips = {alignment.mirrored for alignment in alignments}
        for alignment in (Alignment(shift, flip) for shift in shifts for flip in flips):
            for run in filter(self._sounds_the_same, self._runs(alignment, MATCH_BITS_BY_SOUND)):
                take(run)
        shared = int(min(ours.sum(), theirs.sum()))
        if shared < max(MIN_RUN, min(MIN_SHARED, MIN_SHARE_OF_SHORTER * self._lengths[0])):
            return None
        shares = [round(shared / length, 2) for length in self._lengths]
        return Overlap(
            video_id=name, seconds=shared / SAMPLES_PER_S, of_shorter=shares[0], of_longer=shares[1]
        )

    def _distances(self, alignment: Alignment, start: int, end: int, off: int = 0) -> np.ndarray:
        """In bits, between the nearest views. A cut falls between two samples, so neighbours count too."""
        ours = self._ours[:, None, start:end]
        ours = mirrored(ours) if alignment.mirrored else ours
        places = np.arange(start - 1, end + 1) + alignment.shift + off
        theirs = self._theirs[:, places.clip(0, self._theirs.shape[1] - 1)]
        nearest = np.full(end - start, _UNKNOWN)
        for neighbours in (theirs[:, :-2], theirs[:, 1:-1], theirs[:, 2:]):
            bits = np.bitwise_count(ours ^ neighbours)
            bits[0, 0] += FRAME_BITS * self._both_framed
            bits[(ours == BLANK) | (neighbours == BLANK)] = _UNKNOWN
            nearest = np.minimum(nearest, bits.min(axis=(0, 1)))
        return nearest

    def _runs(self, alignment: Alignment, most_bits: int = MATCH_BITS) -> Iterator[_Run]:
        """Each ends where the pictures have differed for over two seconds. Blank ones count for neither."""
        first = max(0, -alignment.shift)
        last = max(first, min(self._ours.shape[1], self._theirs.shape[1] - alignment.shift))
        bits = self._distances(alignment, first, last)
        matches = np.flatnonzero(bits <= most_bits)
        misses = np.cumsum((bits > most_bits) & (bits != _UNKNOWN))
        for group in np.split(matches, np.flatnonzero(np.diff(misses[matches]) > MIN_RUN) + 1):
            if len(group) >= MIN_RUN:
                inside = bits[group[0] : group[-1] + 1]
                start, end = first + int(group[0]), first + int(group[-1]) + 1
                if 2 * len(group) >= np.count_nonzero(inside != _UNKNOWN):
                    yield _Run(alignment.shift, start, end, inside)

    def _is_in_step(self, run: _Run, alignment: Alignment) -> bool:
        early, late = (self._distances(alignment, run.start, run.end, n * OUT_OF_STEP) for n in (-1, 1))
        gains = (np.minimum(early, late) - run.bits)[run.bits <= MATCH_BITS]
        return bool(np.minimum(gains, MAX_GAIN_BITS).mean() >= MIN_GAIN_BITS)

    def _is_the_same_still(self, run: _Run) -> bool:
        """Where one is silent, nothing but a very close picture can tell."""
        whole = run.end - run.start >= MIN_STILL_SHARE * self._lengths[0]
        close = np.median(run.bits[run.bits != _UNKNOWN]) <= MAX_STILL_BITS
        return not self._have_sound and whole and bool(close)

    def _sounds_the_same(self, run: _Run) -> bool:
        ours = self._our_sound[run.start : run.end]
        if len(ours) < min(MIN_SHARED, MIN_STILL_SHARE * self._lengths[0]):
            return False
        places, known = np.arange(len(ours)) + run.start + run.shift, np.arange(len(self._their_sound))
        return any(
            _alike(_decibels(ours), _decibels(np.interp(places + between, known, self._their_sound)))
            for between in (0, -0.25, 0.25, -0.5, 0.5)
        )

    def _shifts_by_sound(self) -> list[int]:
        """Those at which the loudness most often rises and falls together."""
        if not self._have_sound:
            return []
        ours, theirs = (np.tanh(np.gradient(_decibels(p)) / 3) for p in (self._our_sound, self._their_sound))
        size = len(ours) + len(theirs) - 1
        products = np.fft.irfft(np.fft.rfft(theirs, size) * np.fft.rfft(ours[::-1], size), size)
        shifts = np.arange(1 - len(ours), len(theirs))
        in_common = np.minimum(len(ours), len(theirs) - shifts) - np.maximum(0, -shifts)
        return shifts[np.argsort(-products / np.sqrt(in_common))[:MAX_ALIGNMENTS]].tolist()


def _power(signature: Signature) -> np.ndarray:
    """Over half seconds, which matters less where a cut fell. Empty for a silent video."""
    if len(signature.loudness_db) < MIN_RUN or max(signature.loudness_db) <= SILENT_DB:
        return np.zeros(0)
    return np.convolve(10 ** (np.array(signature.loudness_db) / 10), [0.25, 0.5, 0.25], "same")


def _decibels(power: np.ndarray) -> np.ndarray:
    levels = 10 * np.log10(power)
    return np.maximum(levels, levels.max() - SOUND_RANGE_DB)


def _alike(ours: np.ndarray, theirs: np.ndarray) -> bool:
    if min(ours.std(), theirs.std()) < 1:
        return False
    difference = np.abs(ours - theirs - np.median(ours - theirs)).mean()
    return bool(
        difference <= MAX_SOUND_DIFFERENCE_DB and np.corrcoef(ours, theirs)[0, 1] >= MIN_SOUND_CORRELATION
    )
