"""Confidence intervals that stay honest on small sets and near 0 or 1."""

from collections.abc import Sequence
from math import sqrt

from ...schemas.evaluation import Share

Z_95 = 1.96


def wilson(hits: float, count: int, z: float = Z_95) -> tuple[float, float]:
    share, pull = hits / count, z * z / count
    centre = (share + pull / 2) / (1 + pull)
    radius = z * sqrt(max(0.0, share * (1 - share)) / count + pull / (4 * count)) / (1 + pull)
    return max(0.0, min(share, centre - radius)), min(1.0, max(share, centre + radius))


def percent(share: float, interval: tuple[float, float]) -> str:
    """A table's cell, such as `24.5 (22-27)`."""
    return f"{100 * share:.1f} ({100 * interval[0]:.0f}-{100 * interval[1]:.0f})"


def share_of(results: Sequence[bool]) -> Share:
    low, high = wilson(sum(results), len(results))
    return Share(value=sum(results) / len(results), low=low, high=high)


def paired_difference(first: Sequence[bool], second: Sequence[bool]) -> Share:
    """How much more often `first` is right on the same questions. The interval is Agresti and Min's."""
    wins = sum(a and not b for a, b in zip(first, second, strict=True))
    losses = sum(b and not a for a, b in zip(first, second, strict=True))
    count = len(first) + 2
    centre = (wins - losses) / count
    radius = Z_95 * sqrt(wins + losses + 1 - (wins - losses) ** 2 / count) / count
    value = (wins - losses) / len(first)
    return Share(value=value, low=max(-1.0, centre - radius), high=min(1.0, centre + radius))
