"""Plans what the writer is asked for: single questions, chains, groups, or responses at state changes."""

import random
from collections.abc import Iterator
from itertools import cycle, islice, pairwise

from ...prompts.phrases import dialogue_queries
from ...schemas.digest import seeded
from ...schemas.questions import CHANGING_LEVEL
from ...schemas.script import Span
from ...schemas.settings import Settings
from ...schemas.settings.stream import StreamSettings
from ...schemas.streaming import Brief, QueryLibrary, Recipe, StreamTask
from ...schemas.timeline import Timeline
from .responses import state_changes, told

SUBJECTS = ("Object", "Action", "Event")
GROUP_LEVELS = (0, 1, *[CHANGING_LEVEL] * 3)


def plan(video_id: str, timeline: Timeline, recipe: Recipe, settings: Settings, language: str) -> list[Brief]:
    """The briefs are numbered from 1."""
    stream = settings.stream
    draws = seeded(stream.seed, video_id, recipe.name)
    tasks = [task for task in recipe.tasks.values() if task.ask and _suits(task, timeline, stream)]
    draws.shuffle(tasks)
    if not tasks:
        return []
    if recipe.name == "svbench":
        briefs = _chains(cycle(tasks), scene_clips(timeline, stream.min_clip_s), stream)
    elif recipe.name == "rtv-bench":
        briefs = _groups(cycle(tasks), stream, draws)
    elif recipe.name == "videollm-online":
        briefs = _responses(tasks, timeline, dialogue_queries(language, settings.prompts.dir), stream, draws)
    else:
        briefs = _singles(islice(cycle(tasks), stream.per_video), recipe)
    return [brief.model_copy(update={"number": number}) for number, brief in enumerate(briefs, 1)]


def scene_clips(timeline: Timeline, shortest_s: float) -> list[Span]:
    """Scenes, each short one merged into the next. Without cuts, the end of any event will do."""
    edges_s = [0.0]
    ends_s = [event.end_s for event in told(timeline) or timeline.events]
    for edge_s in sorted(timeline.cuts_s or ends_s):
        if edge_s - edges_s[-1] >= shortest_s and timeline.duration_s - edge_s >= shortest_s:
            edges_s.append(edge_s)
    clips = (Span(start_s=start, end_s=end) for start, end in pairwise([*edges_s, timeline.duration_s]))
    ends_s = [event.end_s for event in timeline.events]
    return [clip for clip in clips if any(clip.start_s < end_s <= clip.end_s for end_s in ends_s)]


def _suits(task: StreamTask, timeline: Timeline, stream: StreamSettings) -> bool:
    needed = {"visual": {"visual"}, "both": {"audio", "visual"}, "any": set()}[task.senses]
    events = timeline.events
    long_enough = task.timing != "long_ago" or events[-1].end_s - events[0].end_s >= stream.memory_s
    return long_enough and needed <= {event.modality for event in events}


def _singles(tasks: Iterator[StreamTask], recipe: Recipe) -> list[Brief]:
    briefs: list[Brief] = []
    for task in tasks:
        if task.opener:
            first = len(briefs) + 1
            briefs.append(Brief(task=recipe.tasks[task.opener], group=first))
            briefs.append(Brief(task=task, group=first, follows=first, turn=1))
        else:
            briefs.append(Brief(task=task))
    return briefs


def _chains(tasks: Iterator[StreamTask], clips: list[Span], stream: StreamSettings) -> list[Brief]:
    turns = stream.chain_turns
    return [
        Brief(
            task=next(tasks).model_copy(update={"timing": "so_far", "senses": "any"}),
            group=chain + 1,
            turn=turn,
            follows=chain * turns + turn if turn else None,
            linkable=list(range((chain - 1) * turns + 1, chain * turns + 1)) if chain else [],
            clip=clip,
            query_s=clip.end_s,
        )
        for chain, clip in enumerate(clips[: stream.max_clips])
        for turn in range(turns)
    ]


def _groups(tasks: Iterator[StreamTask], stream: StreamSettings, draws: random.Random) -> list[Brief]:
    briefs = []
    for group in range(1, max(1, round(stream.per_video / len(GROUP_LEVELS))) + 1):
        task, subject = next(tasks), draws.choice(SUBJECTS)
        basic = task.model_copy(update={"timing": "now"})
        briefs += [
            Brief(task=task if level == CHANGING_LEVEL else basic, group=group, level=level, subject=subject)
            for level in GROUP_LEVELS
        ]
    return briefs


def _responses(
    tasks: list[StreamTask],
    timeline: Timeline,
    library: QueryLibrary,
    stream: StreamSettings,
    draws: random.Random,
) -> list[Brief]:
    """A few of the queries that labels cannot answer, each at every state change."""
    unused = {
        tense: [query for group in groups if not group.steps for query in group.queries]
        for tense, groups in library.by_tense().items()
    }
    briefs = []
    for task in islice(cycle(tasks), stream.written_templates):
        if queries := unused.get(task.name):
            query = queries.pop(draws.randrange(len(queries)))
            times_s = state_changes(timeline)[: stream.written_changes]
            briefs += [Brief(task=task, question=query, query_s=time_s) for time_s in times_s]
    return briefs
