"""Divides a long video into the windows that a model sees at once."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

from ...schemas.script import Span

Timed = TypeVar("Timed", bound=Span)
# A sentence that crosses a window's edge is heard whole by the window in which it starts.
OVERLAP_S = 15


def windows(duration_s: float, window_s: int) -> list[Span]:
    """Equal parts that start on whole seconds. A video just over the limit stays whole."""
    count = max(1, math.ceil(duration_s / window_s - 0.05))
    edges = [*(float(round(duration_s * n / count)) for n in range(count)), duration_s]
    return [Span(start_s=start, end_s=end) for start, end in pairwise(edges)]


def with_overlap(window: Span, duration_s: float) -> Span:
    return Span(start_s=max(0, window.start_s - OVERLAP_S), end_s=min(duration_s, window.end_s + OVERLAP_S))


def shifted(spans: Sequence[Timed], by_s: float) -> list[Timed]:
    return [s.model_copy(update={"start_s": s.start_s + by_s, "end_s": s.end_s + by_s}) for s in spans]
