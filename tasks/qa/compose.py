"""Composes questions from a script's timeline, for when no model can write them.

Only lines and shots are used: a small model's sound tags are too often wrong to build an answer on.
"""

import math
import random
from collections.abc import Iterator
from itertools import islice

from ...schemas.digest import seeded
from ...schemas.questions import Evidence, Item
from ...schemas.script import Line, Script
from ...schemas.settings import Settings
from .compose_moments import Moment, perceptions, quoted, transformations
from .compose_timeline import Take, Timeline, echoes, gap_s, read_timeline
from .options import as_open, ordering_item, with_options

ORDER_GAP_S = 0.5
ORDER_TRIES = 200
Order = list[Line | Take]


def compose_questions(script: Script, settings: Settings) -> list[Item]:
    """As many as the timeline allows, up to `qa.per_video`."""
    qa = settings.qa
    timeline = read_timeline(script)
    # Tasks take turns, each as often as its weight asks.
    queue = [
        ((turn + 0.5) / weight, task, found)
        for task, find in _FINDERS.items()
        if task in (qa.tasks or _FINDERS) and (weight := qa.weights.get(task, 1.0))
        for turn, found in enumerate(
            islice(find(timeline, seeded(qa.seed, script.video_id, task)), qa.per_video)
        )
        if qa.mcq_share < 1 or _has_options(found)
    ]
    chosen = sorted(queue, key=lambda entry: entry[0])[: qa.per_video]
    draws = seeded(qa.seed, script.video_id, "formats")
    able = [n for n, (_, _, found) in enumerate(chosen) if _has_options(found)]
    wanted = math.floor(len(chosen) * qa.mcq_share + draws.random())
    multiple_choice = set(draws.sample(able, min(wanted, len(able))))
    items = []
    for n, (_, task, found) in enumerate(chosen):
        format = "mcq" if n in multiple_choice else "open"
        blank = Item(
            video_id=script.video_id, task=task, format=format, question="", answer="", origin="composed"
        )
        items.append(
            _asked(blank, found, qa.seed) if isinstance(found, Moment) else _ordered(blank, found, qa.seed)
        )
    return items


def _orders(timeline: Timeline, draws: random.Random) -> Iterator[Order]:
    """Two lines and two takes, all apart. Each sense alone leaves six orders open. No event is used twice."""
    lines, takes = [*timeline.quotable], [*timeline.recognisable]
    for _ in range(ORDER_TRIES):
        if len(lines) < 2:
            return
        heard = draws.sample(lines, 2)
        clear = [
            t for t in takes if all(gap_s(t, line) >= ORDER_GAP_S and not echoes(line, t) for line in heard)
        ]
        if gap_s(*heard) < 0 or len(clear) < 2:
            continue
        seen = draws.sample(clear, 2)
        order = sorted([*heard, *seen], key=lambda event: event.start_s)
        if type(order[0]) is not type(
            order[1]
        ):  # "All that is heard, then all that is seen" is a first guess.
            lines = [line for line in lines if line not in heard]
            takes = [take for take in takes if take not in seen]
            yield order


_FINDERS = {
    "fine_grained_perception": perceptions,
    "scene_transformation_detection": transformations,
    "event_sequence_ordering": _orders,
}
COMPOSED_TASKS = tuple(_FINDERS)


def _has_options(found: Moment | Order) -> bool:
    return not isinstance(found, Moment) or len(found.distractors) == 3


def _asked(blank: Item, moment: Moment, seed: int) -> Item:
    item = blank.model_copy(update={**vars(moment), "distractors": []})
    return with_options(item, moment.distractors, seed) if item.format == "mcq" else as_open(item)


def _ordered(blank: Item, order: Order, seed: int) -> Item:
    events = [
        (f"Someone says {quoted(event)}", Evidence.of(event))
        if isinstance(event, Line)
        else (f"The video shows {event.phrase}", Evidence.of(event.shot_at(event)))
        for event in order
    ]
    told = "; then ".join(text[0].lower() + text[1:] for text, _ in events)
    lead_in = {"question": "In what order do these happen?", "reasoning": f"First {told}."}
    return ordering_item(blank.model_copy(update=lead_in), events, seed)
