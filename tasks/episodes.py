"""Cuts a long video into episodes, each of which is written, checked and exported as a short video is.

An episode's script keeps the video's ids and entities, and its times start at 0. Stored items are on the
video's clock.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np

from ..schemas.questions import Item, QuestionSet
from ..schemas.script import Episode, Script
from ..schemas.settings.qa import QaSettings

# As shares of `qa.max_episode_s`: two minutes and one, by default.
USUAL_SHARE, SHORTEST_SHARE = 2 / 3, 1 / 3
OVERRUN_S = 0.25  # A file that was cut to three minutes is a frame or two longer.
# What an episode pays for its end. Being a minute off the usual length costs 0.25.
SPLIT_LINE_COST, SPLIT_SOUND_COST, SAME_CAST_COST = 1.5, 0.1, 0.15
OFF_CUT_COST_PER_S, OFF_CUT_COST, SHOT_EDGE_COST = 0.25, 1.0, 0.7
# Writing and judging an episode for fewer questions costs nearly as much.
FEWEST_QUESTIONS = 5


def is_cut(duration_s: float, qa: QaSettings) -> bool:
    return qa.episodes and duration_s > qa.max_episode_s + OVERRUN_S


def plan_episodes(script: Script, qa: QaSettings) -> list[Episode]:
    """The tiling that best keeps to scenes and to the usual length. Empty if the video stays whole.

    Episodes begin on whole seconds, as the proxy's frames do.
    """
    if not is_cut(script.duration_s, qa):
        return []
    last = math.ceil(script.duration_s - OVERRUN_S)
    lengths = np.arange(qa.max_episode_s, math.ceil(SHORTEST_SHARE * qa.max_episode_s), -1)
    length_costs = (lengths / (USUAL_SHARE * qa.max_episode_s) - 1) ** 2
    edge_costs = _edge_costs(script, last)
    # best[n] is the least cost of tiling the first n seconds, and chosen[n] the length of its last episode.
    best, chosen = np.full(last + 1, np.inf), np.zeros(last + 1, int)
    best[0] = 0
    for end in range(lengths[-1], last + 1):
        costs = np.where(lengths <= end, best[np.maximum(end - lengths, 0)] + length_costs, np.inf)
        best[end], chosen[end] = costs.min() + edge_costs[end], lengths[costs.argmin()]
    edges = [last]
    while edges[-1]:
        edges.append(edges[-1] - int(chosen[edges[-1]]))
    times_s = [*reversed(edges[1:]), script.duration_s]
    return [
        Episode(number=n, start_s=start, end_s=end) for n, (start, end) in enumerate(pairwise(times_s), 1)
    ]


def expected_lengths_s(duration_s: float, qa: QaSettings) -> list[float]:
    """Of the parts that questions will be written on, before there is a script."""
    count = max(2, round(duration_s / (USUAL_SHARE * qa.max_episode_s))) if is_cut(duration_s, qa) else 1
    return [duration_s / count] * count


def shared_out(lengths_s: Sequence[float], qa: QaSettings) -> dict[int, QaSettings]:
    """By index, the episodes to write on, with the settings for each. `qa.per_video` is for all together.

    Where it is too small for all of them, it goes to a few that are spread evenly over the video.
    """
    if qa.per_video is None:
        return dict.fromkeys(range(len(lengths_s)), qa)
    count = min(len(lengths_s), max(1, qa.per_video // FEWEST_QUESTIONS))
    used = [(2 * n + 1) * len(lengths_s) // (2 * count) for n in range(count)]
    ends_s = [0.0, *accumulate(lengths_s[index] for index in used)]
    totals = [round(qa.per_video * end_s / ends_s[-1]) for end_s in ends_s]
    return {
        index: qa.model_copy(update={"per_video": after - before})
        for index, (before, after) in zip(used, pairwise(totals), strict=True)
    }


def joined(written: Sequence[tuple[Episode, QuestionSet]], episodes: Sequence[Episode]) -> QuestionSet:
    """The questions of all episodes as one set, on the video's clock."""
    whole = QuestionSet(episodes=[*episodes])
    for episode, part in written:
        ids = {item.id: _placed(item, episode).id for item in (*part.items, *part.spare)}
        whole.clues += part.clues
        whole.items += (_renamed(_placed(item, episode), ids) for item in part.items)
        whole.spare += (_renamed(_placed(item, episode), ids) for item in part.spare)
    return whole


def _placed(item: Item, episode: Episode) -> Item:
    evidence = [proof.moved(episode.start_s) for proof in item.evidence]
    return item.model_copy(update={"evidence": evidence, "episode": episode}).identified()


def _renamed(item: Item, ids: Mapping[str, str]) -> Item:
    """An id follows the item's times, so what refers to it must change too."""
    checks = [
        v.model_copy(update={"proof": {**v.proof, "of": ids[v.proof["of"]]}})
        if v.proof.get("of") in ids
        else v
        for v in item.checks
    ]
    return item.model_copy(update={"checks": checks, "repair_of": ids.get(item.repair_of or "")})


def _edge_costs(script: Script, last: int) -> np.ndarray:
    """For each whole second, how bad it is to begin an episode there."""
    costs = np.full(last + 1, OFF_CUT_COST)
    reach = math.ceil(OFF_CUT_COST / OFF_CUT_COST_PER_S)
    for before, after in pairwise(script.shots):
        first = math.ceil(after.start_s)  # The first frame that shows it.
        cast, next_cast = set(before.entity_ids), set(after.entity_ids)
        # A cut between the same people is likely to lie inside a scene. Imported scripts mark no cuts.
        cost = SAME_CAST_COST * len(cast & next_cast) / max(1, len(cast | next_cast))
        cost += 0 if after.after_cut else SHOT_EDGE_COST
        near = np.arange(max(0, first - reach), min(last, first + reach) + 1)
        costs[near] = np.minimum(costs[near], cost + OFF_CUT_COST_PER_S * abs(near - first))
    for events, cost in ((script.lines, SPLIT_LINE_COST), (script.sounds, SPLIT_SOUND_COST)):
        for event in events:
            costs[math.floor(event.start_s) + 1 : math.ceil(event.end_s)] += cost
    return costs - costs[1:last].min()  # Or a video without a good place would get the longest episodes.
