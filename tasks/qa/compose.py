"""Composes families from a script's timeline, for when no model can write them.

Only lines and shots are used: a small model's sound tags are too often wrong to build an answer on.
"""

import random
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from ...schemas.digest import seeded
from ...schemas.questions import Item
from ...schemas.script import Event, Line, Script
from ...schemas.settings import Settings
from ...schemas.writing import FAMILY_SIZE, Brief, Family, Link, Member, OrderedEvent, TaskType
from .compose_timeline import Take, Timeline, differ, echoes, read_timeline
from .families import LEAST_MEMBERS, items_of
from .plan import families_needed, questions_wanted
from .timing import linked, points_at, precedes, stays_clear

SLACK_S = 0.15  # A line may stick out of its take by this much.
ORDER_TRIES = 200
Found = tuple[str | None, Family]  # With its subtask.


def compose_questions(script: Script, settings: Settings) -> list[Item]:
    """The members of as many families as the timeline allows and the settings ask for."""
    qa, timeline = settings.qa, read_timeline(script)
    most = families_needed(questions_wanted(script.duration_s, qa), settings)
    # Tasks take turns, each as often as its weight asks.
    queue = [
        ((turn + 0.5) / weight, task, found)
        for task, find in _FINDERS.items()
        if task in (qa.tasks or _FINDERS) and (weight := qa.weights.get(task, 1.0))
        for turn, found in enumerate(
            islice(find(timeline, qa.timing_margin_s, seeded(qa.seed, script.video_id, task)), most)
        )
    ]
    items = []
    for _, name, (subtask, family) in sorted(queue, key=lambda entry: entry[0])[:most]:
        task = TaskType(name=name, question="", answer="order" if family.events else "text")
        brief = Brief(task=task, subtask=subtask)
        items += [
            item.model_copy(update={"origin": "composed"}) for item in items_of(script, brief, family, qa)
        ]
    return items


def _perceptions(timeline: Timeline, margin_s: float, draws: random.Random) -> Iterator[Found]:
    """Each line serves once. Families ask for the picture and for the words in turn."""
    pairs = [
        (line, take)
        for line in draws.sample(timeline.quotable, len(timeline.quotable))
        for take in timeline.describable
        if take.start_s - SLACK_S <= line.start_s and line.end_s <= take.end_s + SLACK_S
        if linked(line, take.shot_at(line), "while", margin_s) and not echoes(line, take)
    ]

    def is_a_cue(line: Line, take: Take) -> bool:
        alone = all(other is line or take.overlap_s(other) <= SLACK_S for other in timeline.lines)
        return alone and take in timeline.recognisable and linked(take.shot_at(line), line, "while", margin_s)

    groups = _groups([(line, [take.shot_at(line)], take.caption) for line, take in pairs], "while", margin_s)
    for n, group in enumerate(groups):
        chosen, reasoning = (
            [pairs[index] for index in group],
            "That is the picture for the whole of the line.",
        )
        if n % 2 and all(is_a_cue(*pair) for pair in chosen):
            members = [
                _member(
                    take.shot_at(line).id, take.phrase, [line.id], f"“{line.text.rstrip(',;: ')}”", reasoning
                )
                for line, take in chosen
            ]
            yield "Vision-Guided", _family("What is said while the video shows {cue}?", members)
        else:
            members = [
                _member(line.id, _quoted(line), [take.shot_at(line).id], take.sentence, reasoning)
                for line, take in chosen
            ]
            yield "Audio-Guided", _family("While someone says {cue}, what is on screen?", members)


def _transformations(timeline: Timeline, margin_s: float, draws: random.Random) -> Iterator[Found]:
    """Lines during which the scene changes, or after which it next does."""
    cuts = [
        (before, after, [before.shots[-1], after.shots[0]])
        for before, after in pairwise(timeline.describable)
        if differ(before.caption, after.caption)
        and after.shots[0].after_cut
        and before.end_s == after.start_s
    ]
    links: dict[Link, str] = {"while": "while", "after": "at the first cut after"}
    for link, words in links.items():
        changes = [
            (line, before, after, cut)
            for line in draws.sample(timeline.quotable, len(timeline.quotable))
            for before, after, cut in cuts
            if points_at(line, cut, link, margin_s)
            and before.start_s <= line.start_s
            and line.end_s <= after.end_s
            if not (echoes(line, before) or echoes(line, after))
        ]
        for group in _groups([(line, cut, after.caption) for line, _, after, cut in changes], link, margin_s):
            members = [
                _member(
                    line.id,
                    _quoted(line),
                    [before.shots[-1].id, after.shots[0].id],
                    f"It changes from {before.phrase} to {after.phrase}.",
                    "The line begins over the first picture, and the second comes next.",
                )
                for line, before, after, _ in (changes[index] for index in group)
            ]
            yield None, _family(f"How does the scene change {words} someone says {{cue}}?", members, link)


def _orders(timeline: Timeline, margin_s: float, draws: random.Random) -> Iterator[Found]:
    """Three lines, and a take for each place among them. No event is used twice."""
    lines, takes = [*timeline.quotable], [*timeline.recognisable]

    def placed(heard: list[Line]) -> dict[int, Take]:
        return {
            bisect([line.start_s for line in heard], take.start_s): take
            for take in draws.sample(takes, len(takes))
            if all(take.gap_s(line) > margin_s / 2 and not echoes(line, take) for line in heard)
        }

    while len(lines) >= 3:
        tries = (sorted(draws.sample(lines, 3), key=lambda line: line.start_s) for _ in range(ORDER_TRIES))
        apart = (heard for heard in tries if all(precedes(*pair, margin_s) for pair in pairwise(heard)))
        heard, seen = max(((h, placed(h)) for h in apart), key=lambda found: len(found[1]), default=([], {}))
        if len(seen) < LEAST_MEMBERS:
            return
        said, members = [f"someone says {_quoted(line)}" for line in heard], []
        for place, take in seen.items():
            cue = f"the video shows {take.phrase}"
            told = "; then ".join([*said[:place], cue, *said[place:]])
            members.append(_member(take.shots[0].id, cue, [], "", f"First {told}."))
        family = _family("In what order do these happen?", members)
        family.events = [
            OrderedEvent(cite=line.id, text=text) for line, text in zip(heard, said, strict=True)
        ]
        yield None, family
        lines = [line for line in lines if line not in heard]
        takes = [take for take in takes if take not in seen.values()]


_FINDERS = {
    "fine_grained_perception": _perceptions,
    "scene_transformation_detection": _transformations,
    "event_sequence_ordering": _orders,
}
COMPOSED_TASKS = tuple(_FINDERS)


def _groups(
    candidates: Sequence[tuple[Line, Sequence[Event], str]], link: Link, margin_s: float
) -> Iterator[list[int]]:
    """Indices of (line, moment, caption) that can be one family: their pictures differ and lie apart."""

    def apart(one: int, other: int) -> bool:
        line, _, caption = candidates[one]
        _, moment, other_caption = candidates[other]
        return differ(caption, other_caption) and stays_clear(line, moment, link, margin_s)

    unused = list(range(len(candidates)))
    while unused:
        group = [unused.pop(0)]
        for index in unused:
            if len(group) < FAMILY_SIZE and all(
                apart(index, other) and apart(other, index) for other in group
            ):
                group.append(index)
        if len(group) >= LEAST_MEMBERS:
            unused = [index for index in unused if index not in group]
            yield group


def _member(cue_id: str, cue: str, at: list[str], answer: str, reasoning: str) -> Member:
    return Member(cue_id=cue_id, cue=cue, at=at, elsewhere=[], answer=answer, reasoning=reasoning)


def _family(question: str, members: list[Member], link: Link = "while") -> Family:
    return Family(brief="", link=link, question=question, events=[], members=members)


def _quoted(line: Line) -> str:
    return f"“{line.text.rstrip('.,;: ')}”"
