"""Tells a moving picture from slides and frozen frames."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np

from ..schemas.measurements import SAMPLES_PER_S

# Compression shifts a sample by a level or two; a speaker's face shifts it by tens.
CHANGED_LEVELS = 4
# More than a pointer or a running clock covers, and less than a talking head.
CHANGED_SHARE = 0.01


def moving_share(samples: Iterable[np.ndarray], duration_s: float) -> float:
    """The share of seconds with at least two changes. A cut or the next slide makes only one."""
    changes: Counter[int] = Counter()
    for step, (before, after) in enumerate(pairwise(samples)):
        # Grain changes each pixel its own way, and so averages out. Motion does not.
        difference = cv2.blur(after.astype(np.float32) - before, (3, 3))
        changed = np.count_nonzero(np.abs(difference) > CHANGED_LEVELS)
        changes[step // SAMPLES_PER_S] += int(changed > CHANGED_SHARE * after.size)
    return min(1.0, sum(int(count >= 2) for count in changes.values()) / max(1, round(duration_s)))
