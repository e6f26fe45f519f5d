"""Where to listen for sounds, and how tags become a log."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from ...media.proxy import AUDIO_RATE_HZ
from ...schemas.script import Event, Span
from .speech import runs

STEP_S = 0.1
AUDIBLE_DB = -45
BRIDGED_S = 0.7
SHORTEST_S = 1.0


def audible_spans(samples: np.ndarray, longest_s: float, outside: Sequence[Span] = ()) -> list[Span]:
    """Stretches that are not silent, in pieces of at most `longest_s`."""
    step = round(STEP_S * AUDIO_RATE_HZ)
    power = np.square(samples[: len(samples) // step * step]).reshape(-1, step).mean(axis=1)
    audible = power > 10 ** (AUDIBLE_DB / 10)
    for (_, end), (first, _) in pairwise(runs(audible)):
        audible[end:first] = (first - end) * STEP_S <= BRIDGED_S
    for span in outside:
        audible[int(span.start_s / STEP_S) : math.ceil(span.end_s / STEP_S)] = False
    pieces = []
    for first, end in runs(audible):
        if (length_s := (end - first) * STEP_S) >= SHORTEST_S:
            edges = np.linspace(first * STEP_S, end * STEP_S, math.ceil(length_s / longest_s) + 1)
            pieces += [Span(start_s=start_s, end_s=end_s) for start_s, end_s in pairwise(edges.tolist())]
    return pieces


def sound_log(tagged: Iterable[tuple[Span, str]]) -> list[Event]:
    """Adjoining pieces with the same tag are one sound."""
    log: list[Event] = []
    latest: dict[str, Event] = {}
    for span, tag in tagged:
        if tag in latest and span.start_s - latest[tag].end_s < STEP_S:
            latest[tag].end_s = span.end_s
        else:
            latest[tag] = Event(id="", start_s=span.start_s, end_s=span.end_s, text=tag)
            log.append(latest[tag])
    return log
