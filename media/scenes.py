"""Cuts by PySceneDetect's adaptive detector, and the scenes between them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


def find_cuts(thumbnails: Iterable["np.ndarray"]) -> Iterator[int]:
    """The numbers of the frames that begin a new scene."""
    from scenedetect.detectors import AdaptiveDetector

    detector = AdaptiveDetector()
    for number, thumbnail in enumerate(thumbnails):
        yield from detector.process_frame(number, thumbnail)


def scene_lengths_s(cuts_s: Sequence[float], duration_s: float, merge_below_s: float = 0) -> list[float]:
    """A scene shorter than `merge_below_s` joins the next one, or at the end the one before."""
    lengths: list[float] = []
    for start_s, end_s in pairwise([0, *cuts_s, duration_s]):
        if lengths and lengths[-1] < merge_below_s:
            lengths[-1] += end_s - start_s
        else:
            lengths.append(end_s - start_s)
    if len(lengths) > 1 and lengths[-1] < merge_below_s:
        lengths[-2:] = [sum(lengths[-2:])]
    return lengths
