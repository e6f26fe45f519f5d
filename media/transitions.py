"""Fades and dissolves, which change the scene too slowly for a cut detector."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..schemas.measurements import SAMPLES_PER_S

BLOCK = 4  # Coarse pixels forgive a slow pan.
BAR_LEVEL = 24  # Rows and columns that never get brighter than this are a letterbox.
FADE_REACH = round(1.5 * SAMPLES_PER_S)
FADE_DEPTH = 0.35
DISSOLVE_REACH = round(0.75 * SAMPLES_PER_S)
DISSOLVE_CHANGE = 0.3
DISSOLVE_RATIO = 2.5
LEAST_CONTRAST = 2.0
APART_S = 1.0


def find_transitions(samples: Iterable[np.ndarray], cuts_s: Sequence[float]) -> list[float]:
    """The times of gradual scene changes away from any cut, from small grey frames at SAMPLES_PER_S."""
    coarse = np.array([_shrunk(sample) for sample in samples], np.float32)
    if not len(coarse):
        return []
    lit = coarse.max(axis=0) > BAR_LEVEL
    pictures = coarse[:, lit.any(axis=1)][:, :, lit.any(axis=0)].reshape(len(coarse), -1)
    if not pictures.size:
        return []
    contrast = pictures.std(axis=1)
    shapes = (pictures - pictures.mean(axis=1, keepdims=True)) / np.maximum(contrast, 1e-3)[:, None]
    taken = np.zeros(len(coarse), bool)

    def take(time_s: float) -> None:
        first = max(0, int((time_s - APART_S) * SAMPLES_PER_S) + 1)
        taken[first : int(np.ceil((time_s + APART_S) * SAMPLES_PER_S))] = True

    for cut_s in cuts_s:
        take(cut_s)
    found = []
    for n in (*_fades(contrast), *_dissolves(shapes, contrast)):
        if not taken[n]:
            found.append(n / SAMPLES_PER_S)
            take(found[-1])
    return sorted(found)


def _shrunk(sample: np.ndarray) -> np.ndarray:
    height, width = (side // BLOCK for side in sample.shape)
    return sample[: height * BLOCK, : width * BLOCK].reshape(height, BLOCK, width, BLOCK).mean(axis=(1, 3))


def _fades(contrast: np.ndarray) -> list[int]:
    """Where the picture nearly vanishes between two that are clear, the deepest first."""
    depths = {}
    for n in range(1, len(contrast) - 1):
        rim = min(contrast[max(0, n - FADE_REACH) : n].max(), contrast[n + 1 : n + 1 + FADE_REACH].max())
        lowest = contrast[n] <= min(contrast[n - 1], contrast[n + 1])
        if lowest and rim >= LEAST_CONTRAST and contrast[n] < FADE_DEPTH * rim:
            depths[n] = contrast[n] / rim
    return sorted(depths, key=depths.__getitem__)


def _dissolves(shapes: np.ndarray, contrast: np.ndarray) -> list[int]:
    """Where one steady picture gives way to another, the clearest first."""

    def change(a: int, b: int) -> float:
        return 1 - float(shapes[a] @ shapes[b]) / shapes.shape[1]

    clarity = {}
    outer = DISSOLVE_REACH + SAMPLES_PER_S
    for n in range(outer, len(shapes) - outer):
        before, after = n - DISSOLVE_REACH, n + DISSOLVE_REACH
        across = change(before, after)
        beside = max(change(n - outer, before), change(after, n + outer))
        visible = min(contrast[before], contrast[after]) >= LEAST_CONTRAST
        if visible and across > max(DISSOLVE_CHANGE, DISSOLVE_RATIO * beside):
            # Halfway through, the picture is as unlike the one side as the other.
            clarity[n] = across - beside - abs(change(before, n) - change(n, after))
    chosen: list[int] = []
    for n in sorted(clarity, key=clarity.__getitem__, reverse=True):
        # A steady side cannot lie inside another dissolve.
        if all(abs(n - other) > outer + DISSOLVE_REACH for other in chosen):
            chosen.append(n)
    return chosen
