"""Draws dialogues from a video's stored responses. No model is asked, so any number are free."""

import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ..schemas.digest import seeded
from ..schemas.questions import Item
from ..schemas.streaming import Dialogues, Track

MAX_QUERIES = 3
TICK_S = 0.01
Turn = dict[str, Any]


def with_written(dialogues: Dialogues, accepted: Iterable[Item]) -> Dialogues:
    """Adds a track for each query that a model answered, from its responses that passed."""
    written: defaultdict[tuple[Any, str], dict[float, str]] = defaultdict(dict)
    for item in accepted:
        written[item.task, item.question][item.query_s or 0.0] = item.answer
    tracks = [
        Track(
            tense=tense,
            queries=[query],
            # A reviewer may have put a response between two changes.
            responses=[(t, texts.get(t)) for t in sorted({*dialogues.changes_s, *texts})],
        )
        for (tense, query), texts in written.items()
    ]
    return dialogues.model_copy(update={"tracks": dialogues.tracks + tracks})


class _Askable:
    """A track, and the stretches in which a query would get a response."""

    def __init__(self, track: Track, duration_s: float) -> None:
        self.track = track
        self.times_s = [time_s for time_s, _ in track.responses]
        stretches = zip(track.responses, [*self.times_s[1:], duration_s], strict=False)
        self.open_s = [
            (start_s + TICK_S, end_s - TICK_S)
            for (start_s, text), end_s in stretches
            if text and end_s - start_s > 2 * TICK_S
        ]


def sample_dialogues(dialogues: Dialogues, video_id: str, count: int, seed: int = 0) -> Iterator[list[Turn]]:
    """Asking for more gives the same first ones."""
    by_tense: defaultdict[str, list[_Askable]] = defaultdict(list)
    for track in dialogues.tracks:
        if (askable := _Askable(track, dialogues.duration_s)).open_s:
            by_tense[track.tense].append(askable)
    tenses = list(by_tense.values())
    draws = seeded(seed, video_id)
    for _ in range(count if tenses else 0):
        yield _dialogue(tenses, draws)


def _dialogue(tenses: list[list[_Askable]], draws: random.Random) -> list[Turn]:
    asked: dict[float, _Askable] = {}
    for _ in range(draws.randint(1, MAX_QUERIES)):
        askable = draws.choice(draws.choice(tenses))
        asked[round(draws.uniform(*draws.choice(askable.open_s)), 2)] = askable
    times_s = sorted(asked)
    turns: list[Turn] = []
    for query_s, next_query_s in zip(times_s, [*times_s[1:], float("inf")], strict=True):
        track = asked[query_s].track
        turns.append({"role": "user", "content": draws.choice(track.queries), "time": query_s})
        # The response in force is given at once, earlier ones are dropped, and the next query ends it.
        in_force = bisect_right(asked[query_s].times_s, query_s) - 1
        for time_s, text in track.responses[in_force:]:
            if time_s >= next_query_s:
                break
            if text is None:
                return turns  # Going on would teach a model to stay silent at a change.
            marks = {"prediction": True} if track.tense == "future" else {}
            turns.append({"role": "assistant", "content": text, "time": max(time_s, query_s), **marks})
    return turns
