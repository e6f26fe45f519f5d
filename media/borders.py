"""Finds the picture inside bars, frames and blurred padding, in small gray frames."""

from collections.abc import Iterable

import numpy as np

Box = tuple[slice, slice]
WHOLE: Box = (slice(None), slice(None))
PLAIN = 10  # Gray levels by which a line of a border may vary, as compression leaves it.
MIN_SIDE = 8
# Blurred padding ends in a line that changes this many times as much as the lines of the padding do.
MIN_EDGE_RATIO = 4
MIN_EDGE_LEVELS = 5


def fixed_box(frames: Iterable[np.ndarray]) -> Box:
    """What lies inside the outermost border that the whole video has."""
    darkest = brightest = None
    down = across = 0.0
    count = 0
    for count, frame in enumerate(frames, 1):  # noqa: B007
        darkest = frame if darkest is None else np.minimum(darkest, frame)
        brightest = frame if brightest is None else np.maximum(brightest, frame)
        levels = frame.astype(np.int16)
        down = down + np.abs(levels[1:] - levels[:-1]).mean(axis=1)
        across = across + np.abs(levels[:, 1:] - levels[:, :-1]).mean(axis=0)
    if darkest is None or brightest is None:
        return WHOLE
    plain = _inside_plain(darkest, brightest) or WHOLE
    blurred = _inside_blur(np.divide(down, count)), _inside_blur(np.divide(across, count))
    # Blurred padding may have a plain edge of its own.
    return blurred if darkest[blurred].size < 0.8 * darkest[plain].size else plain


def trimmed(frame: np.ndarray) -> np.ndarray:
    """Without any plain edge, be it a border or a dark scene, so that the rest of the video has no say."""
    while box := _inside_plain(frame, frame):
        frame = frame[box]
    return frame


def _inside_plain(darkest: np.ndarray, brightest: np.ndarray) -> Box | None:
    """None where there is no plain edge, or too little else."""
    rows = _unlike_the_ends(darkest.min(axis=1), brightest.max(axis=1))
    columns = _unlike_the_ends(darkest.min(axis=0), brightest.max(axis=0))
    height, width = darkest[rows, columns].shape
    return (rows, columns) if min(height, width) >= MIN_SIDE and height * width < darkest.size else None


def _unlike_the_ends(lowest: np.ndarray, highest: np.ndarray) -> slice:
    def plain_lines(low: np.ndarray, high: np.ndarray) -> int:
        return int(np.count_nonzero(np.maximum.accumulate(high) - np.minimum.accumulate(low) <= PLAIN))

    return slice(plain_lines(lowest, highest), len(lowest) - plain_lines(lowest[::-1], highest[::-1]))


def _inside_blur(changes: np.ndarray) -> slice:
    """`changes` is how much each line differs from the next. Padding is as wide on one side as the other."""
    half = (len(changes) - MIN_SIDE) // 2
    sharp = np.maximum(changes[:-1], changes[1:])
    for width in range(MIN_SIDE // 2, half):
        padding = max(changes[: width - 2].max(), changes[2 - width :].max())
        edge = min(changes[width - 1], sharp[-width]), min(changes[-width], sharp[width - 2])
        if max(edge) >= max(MIN_EDGE_LEVELS, MIN_EDGE_RATIO * padding):
            return slice(width, -width)
    return slice(None)
