"""Divides a video into segments and shots. No model takes part."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from ...schemas.script import Segment, Shot, Span

# At one frame a second, anything shorter may not hold a single frame.
SHORTEST_SHOT_S = 1.0
# Ending on a cut is worth as much as being a third off the target length.
OFF_CUT_COST = 1 / 9


def segment(
    duration_s: float, lines: Sequence[Span], cuts_s: Sequence[float], target_s: float
) -> list[Segment]:
    """The tiling that best keeps to the target length and to cuts, among those that split no line."""
    speech = _merged(lines)
    starts = [start for start, _ in speech]

    def splits_a_line(time_s: float) -> bool:
        before = bisect_left(starts, time_s) - 1
        return before >= 0 and time_s < speech[before][1]

    costs = dict.fromkeys(
        [*map(float, range(int(duration_s))), *(t for span in speech for t in span)], OFF_CUT_COST
    )
    costs |= dict.fromkeys(cuts_s, 0.0)
    inner = (
        t for t in costs if SHORTEST_SHOT_S <= t <= duration_s - SHORTEST_SHOT_S and not splits_a_line(t)
    )
    times = [0.0, *sorted(inner), duration_s]

    # best[n] is the least cost of tiling up to times[n], and the boundary before it.
    best = [(0.0, 0)]
    for time_s in times[1:]:
        last = max(0, bisect_right(times, time_s - SHORTEST_SHOT_S) - 1)
        first = min(last, bisect_left(times, time_s - 2 * target_s))
        cost, before = min(
            (best[m][0] + ((time_s - times[m]) / target_s - 1) ** 2, m) for m in range(first, last + 1)
        )
        best.append((cost + costs.get(time_s, 0.0), before))

    chosen = [len(times) - 1]
    while chosen[-1]:
        chosen.append(best[chosen[-1]][1])
    edges = [times[n] for n in reversed(chosen)]
    return [Segment(number=n, start_s=start, end_s=end) for n, (start, end) in enumerate(pairwise(edges), 1)]


def plan_shots(segments: Sequence[Segment], cuts_s: Sequence[float], max_shot_s: float) -> list[list[Shot]]:
    """For each segment, its undescribed shots. None holds a cut.

    A flash that falls between two frames of the proxy cannot be described, and leaves a gap.
    """
    duration_s = segments[-1].end_s
    cuts = sorted(cut for cut in cuts_s if 0 < cut < duration_s)

    def near_a_cut(time_s: float) -> bool:
        return bisect_right(cuts, time_s - SHORTEST_SHOT_S) < bisect_left(cuts, time_s + SHORTEST_SHOT_S)

    starts = [part.start_s for part in segments]
    edges = sorted({0.0, *cuts, *(start for start in starts if not near_a_cut(start)), duration_s})
    planned: list[list[Shot]] = [[] for _ in segments]
    count = 0
    for start, end in pairwise(edges):
        pieces = math.ceil((end - start) / max_shot_s)
        inner = (round(start + (end - start) * n / pieces, 2) for n in range(1, pieces))
        for start_s, end_s in pairwise([start, *inner, end]):
            if math.ceil(start_s) < math.ceil(end_s):
                count += 1
                after_cut = bisect_left(cuts, start_s) < bisect_right(cuts, start_s)
                shot = Shot(id=f"V{count}", start_s=start_s, end_s=end_s, text="", after_cut=after_cut)
                planned[bisect_right(starts, (start_s + end_s) / 2) - 1].append(shot)
    return [shots for shots in planned if shots]


def _merged(lines: Sequence[Span]) -> list[tuple[float, float]]:
    """Stretches of speech, with lines that overlap joined."""
    speech: list[tuple[float, float]] = []
    for line in sorted(lines, key=lambda line: line.start_s):
        if speech and line.start_s < speech[-1][1]:
            speech[-1] = (speech[-1][0], max(speech[-1][1], line.end_s))
        else:
            speech.append((line.start_s, line.end_s))
    return speech
