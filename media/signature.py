"""What a video looks like, as perceptual hashes that outlast compression, scaling, borders and mirroring."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..schemas.measurements import SAMPLES_PER_S, Signature
from .borders import fixed_box, trimmed

FRAME = (96, 108)  # Wide footage in an upright video still fills 30 lines of it, and the other way round.
MAX_FRAMED_SHARE = 0.85
BLANK = 0
MIN_CONTRAST = 3.0  # Below it a picture's hash is only noise.
# Mirroring a picture changes the sign of its odd horizontal frequencies.
_ODD_ACROSS = np.uint64(0xAAAA_AAAA_AAAA_AAAA)


def signature_of(frames: Callable[[], Iterable[np.ndarray]], loudness_db: list[int]) -> Signature:
    """`frames()` gives the samples in gray, from the start each time."""
    box = fixed_box(frames())
    hashes = [[perceptual_hash(part) for part in (f, f[box], trimmed(f[box]))] for f in frames()]
    whole, *inner = ([sample[n] for sample in hashes] for n in range(3))
    framed = np.empty(FRAME[::-1])[box].size < MAX_FRAMED_SHARE * FRAME[0] * FRAME[1]
    borderless = [view for view in inner if view != whole]
    return Signature(hashes=whole, borderless=borderless, framed=framed, loudness_db=loudness_db)


def with_borderless(old: Signature, proxy: Path) -> Signature:
    """Completes a signature of release 0.1 from the proxy, which has only one of each second's samples."""
    from .proxy import video_frames

    frames = [
        frame.reformat(*FRAME, "gray", interpolation="AREA").to_ndarray() for frame in video_frames(proxy)
    ]
    new = signature_of(lambda: frames, [])
    seconds = [min(round(n / SAMPLES_PER_S), len(frames) - 1) for n in range(len(old.hashes))]
    borderless = [[view[second] for second in seconds] for view in new.borderless or []]
    return old.model_copy(update={"borderless": borderless, "framed": new.framed})


def has_border(signature: Signature) -> bool:
    """Whether most of it looks different inside its borders."""
    hashes = views(signature)
    return hashes.size > 0 and bool((np.median(np.bitwise_count(hashes ^ hashes[0]), axis=1) > 12).any())


def views(signature: Signature) -> np.ndarray:
    """The hashes, by view and sample."""
    return np.array([signature.hashes, *(signature.borderless or [])], np.uint64)


def mirrored(hashes: np.ndarray) -> np.ndarray:
    return np.where(hashes == BLANK, hashes, hashes ^ _ODD_ACROSS)


def perceptual_hash(gray: np.ndarray) -> int:
    """The signs of 64 low frequencies."""
    waves = _cosines(gray.shape[0]) @ gray.astype(np.float32) @ _cosines(gray.shape[1]).T
    if np.abs(waves).sum() < MIN_CONTRAST * gray.size / 4:
        return BLANK
    return int.from_bytes(np.packbits(waves > 0).tobytes())


@lru_cache(maxsize=max(FRAME))
def _cosines(size: int) -> np.ndarray:
    """The eight slowest waves but the constant one, which would only tell brightness."""
    return np.cos(np.pi * np.outer(np.arange(1, 9), np.arange(size) + 0.5) / size).astype(np.float32)
