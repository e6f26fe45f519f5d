"""Questions on what is heard and seen at one moment."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from ...schemas.questions import Distractor, Evidence
from ...schemas.script import Event, Line, Span
from .compose_timeline import Take, Timeline, differ, echoes, gap_s

SLACK_S = 0.15  # Speech is timed no better than this.
NOTICED_S = 0.6  # A picture must last this long during a line to count as seen with it.
CLEAR_S = 1.0  # A wrong option lies at least this far from the moment asked about.
LENGTH_RATIO = 1.4


@dataclass(frozen=True)
class Moment:
    """A question before its format is chosen. With fewer than three distractors it can only be open."""

    subtask: str | None
    question: str
    answer: str
    reasoning: str
    evidence: list[Evidence]
    distractors: list[Distractor]


def perceptions(timeline: Timeline, draws: random.Random) -> Iterator[Moment]:
    """One question a line, since its reverse would give it away. The two directions take turns."""
    seen_first = draws.random() < 0.5
    changing = {line.id for line, _, _ in _changes(timeline)}
    for line in draws.sample(timeline.quotable, len(timeline.quotable)):
        opening = Span(start_s=line.start_s, end_s=min(line.end_s, line.start_s + 2 * NOTICED_S))
        take = next((take for take in timeline.describable if _holds(take, opening)), None)
        if take is None or line.id in changing or echoes(line, take):
            continue
        alone = all(other is line or take.overlap_s(other) <= SLACK_S for other in timeline.lines)
        if seen_first and alone and _holds(take, line) and take in timeline.recognisable:
            yield _vision_guided(timeline, line, take, draws)
            seen_first = False
        else:
            yield _audio_guided(timeline, line, take, draws)
            seen_first = True


def transformations(timeline: Timeline, draws: random.Random) -> Iterator[Moment]:
    changes = _changes(timeline)
    for line, before, after in draws.sample(changes, len(changes)):
        answer = _change(before, after)
        others = [
            take
            for take in _far_from(line, timeline.describable)
            if differ(take.caption, before.caption) and differ(take.caption, after.caption)
        ]
        # Each picture stands in two options, so that none can be picked as the most typical.
        decoys = [
            (start, end)
            for start, end in pairwise(others)
            if differ(start.caption, end.caption) and _alike_in_length(answer, _change(start, end))
        ]
        distractors = []
        if decoys:
            start, end = draws.choice(decoys)
            distractors = [
                Distractor(text=_change(start, after), kind="swapped_detail"),
                Distractor(text=_change(before, end), kind="swapped_detail"),
                Distractor(text=_change(start, end), kind="other_moment"),
            ]
        yield Moment(
            subtask=None,
            question=f"While someone says {quoted(line)}, how does the scene change?",
            answer=answer,
            reasoning="The line begins over the first picture and ends over the second.",
            evidence=_evidence(before.shot_at(line), line, after.shot_at(line)),
            distractors=distractors,
        )


def quoted(line: Line) -> str:
    return f"“{line.text.rstrip('.,;: ')}”"


def _audio_guided(timeline: Timeline, line: Line, take: Take, draws: random.Random) -> Moment:
    throughout = _holds(take, line)
    cue = "While someone says" if throughout else "As someone starts to say"
    others = [other for other in _far_from(line, timeline.describable) if differ(other.caption, take.text)]
    return Moment(
        subtask="Audio-Guided",
        question=f"{cue} {quoted(line)}, what is on screen?",
        answer=take.sentence,
        reasoning=f"That is the picture {'for the whole' if throughout else 'at the start'} of the line.",
        evidence=_evidence(take.shot_at(line), line),
        distractors=_distractors(take.sentence, [other.sentence for other in others], draws),
    )


def _vision_guided(timeline: Timeline, line: Line, take: Take, draws: random.Random) -> Moment:
    others = [_said(other) for other in timeline.quotable if gap_s(other, take) > SLACK_S]
    return Moment(
        subtask="Vision-Guided",
        question=f"What is said while the video shows {take.phrase}?",
        answer=_said(line),
        reasoning="No other line is spoken over that picture.",
        evidence=_evidence(take.shot_at(line), line),
        distractors=_distractors(_said(line), others, draws),
    )


def _changes(timeline: Timeline) -> list[tuple[Line, Take, Take]]:
    """Lines that run across one change of scene and no other."""
    return [
        (line, before, after)
        for before, after in pairwise(timeline.describable)
        if after.shots[0].after_cut and gap_s(before, after) <= 0 and differ(before.caption, after.caption)
        for line in timeline.quotable
        if _holds(Span(start_s=before.start_s, end_s=after.end_s), line)
        and min(line.overlap_s(before), line.overlap_s(after)) >= NOTICED_S
        and not (echoes(line, before) or echoes(line, after))
    ]


def _distractors(answer: str, texts: list[str], draws: random.Random) -> list[Distractor]:
    """Other moments, unlike each other, and where there is a choice close to the answer in length."""
    draws.shuffle(texts)
    chosen: list[str] = []
    for text in sorted(texts, key=lambda text: not _alike_in_length(answer, text)):
        if len(chosen) < 3 and all(differ(text, other) for other in (answer, *chosen)):
            chosen.append(text)
    fair = any(_alike_in_length(answer, text) for text in chosen)
    return [Distractor(text=text, kind="other_moment") for text in chosen] if fair else []


def _alike_in_length(one: str, other: str) -> bool:
    return max(len(one), len(other)) <= LENGTH_RATIO * min(len(one), len(other))


def _holds(outer: Span, inner: Span) -> bool:
    return outer.start_s - SLACK_S <= inner.start_s and inner.end_s <= outer.end_s + SLACK_S


def _far_from(line: Line, takes: Iterable[Take]) -> list[Take]:
    return [take for take in takes if gap_s(take, line) >= CLEAR_S]


def _evidence(*events: Event) -> list[Evidence]:
    return [Evidence.of(event) for event in events]


def _change(before: Take, after: Take) -> str:
    return f"It changes from {before.phrase} to {after.phrase}."


def _said(line: Line) -> str:
    return f"“{line.text.rstrip(',;: ')}”"
