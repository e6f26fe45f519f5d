"""What dialogues can be made of without a model: narration, and responses that follow from steps."""

import re
from collections import defaultdict

from ...schemas.phrases import Phrases
from ...schemas.streaming import Dialogues, Narrated, QueryGroup, QueryLibrary, Track
from ...schemas.timeline import Happening, Timeline
from .privacy import private_detail

MAX_STEPS = 1000  # Each state lists them, so the work grows with the square.
MAX_STEPS_LISTED = 8

_IRREGULAR = {"is": "are", "was": "were", "has": "have", "does": "do", "goes": "go", "unties": "untie"}
_ADVERBS = r"(?:(?:\w+ly|then|also|now) )*"
# Ego4D calls the camera wearer C. After "and" a word in -s may be a noun, unless an object follows it.
_WEARER_ACTS = re.compile(rf"^[Cc] ({_ADVERBS})([\w-]+)")
_ACTS_AGAIN = re.compile(
    rf"((?:\band|\bthen|,) {_ADVERBS})(\w+s)(?= (?:the|a|an|some|it|them|his|her|up|down|out|off)\b)"
)
_SOMEONE_ELSE = re.compile(r"\b(?:man|woman|lady|person|boy|girl|child|baby|[B-Z])\b")


def label_dialogues(timeline: Timeline, library: QueryLibrary, phrases: Phrases) -> Dialogues:
    """What names a private detail is left out of the narration, and ends a dialogue."""
    narrations: defaultdict[str, list[Narrated]] = defaultdict(list)
    for event in sorted(told(timeline), key=lambda event: event.end_s):
        if not private_detail(event.text):
            listened = for_listener(event.text) if event.kind == "narration" else event.text
            narrations[event.track].append(
                Narrated(time_s=event.end_s, text=event.text, for_listener=listened)
            )
    steps = main_steps(timeline)
    states = _states(steps) if 2 <= len(steps) <= MAX_STEPS else []
    return Dialogues(
        duration_s=timeline.duration_s,
        changes_s=state_changes(timeline),
        tracks=[
            Track(tense=tense, queries=group.queries, responses=_responses(group, states, phrases))
            for tense, groups in library.by_tense().items()
            for group in groups
            if group.steps and states
        ],
        narration_prompts=library.narration,
        narrations=narrations,
    )


def main_steps(timeline: Timeline) -> list[Happening]:
    """The steps, or the parts of a lone one."""
    steps = timeline.of_kind("step")
    whole = [step for step in steps if not step.substep]
    return whole if len(whole) > 1 else [step for step in steps if step.substep] or whole


def told(timeline: Timeline) -> list[Happening]:
    """The events that tell what is seen to happen."""
    return timeline.of_kind("narration", "caption") or main_steps(timeline)


def state_changes(timeline: Timeline) -> list[float]:
    """When events end, since a writer may use one only once it is over."""
    return sorted({event.end_s for event in told(timeline) or timeline.events})


def for_listener(narration: str) -> str:
    """`C opens the door` as `You open the door`."""
    text, wearer_acts = _WEARER_ACTS.subn(lambda m: f"You {m[1]}{_plural(m[2])}", narration)
    if wearer_acts and not _SOMEONE_ELSE.search(narration[1:]):
        text = _ACTS_AGAIN.sub(lambda m: m[1] + _plural(m[2]), text)
        text = re.sub(r"\b(?:his|her)\b(?= \w)", "your", re.sub(r"\b(?:him|her)self\b", "yourself", text))
    return re.sub(r"\bC\b(?![-.]\w)", "you", re.sub(r"\bC['’]s\b", "your", text))


def _plural(verb: str) -> str:
    verb = verb.lower()
    return _IRREGULAR.get(verb) or re.sub(
        r"(?<=\w\w)(ies)$|(?:(?<=ss|sh|ch|zz)|(?<=x))es$|(?<!s)s$", lambda m: "y" if m[1] else "", verb
    )


def _states(steps: list[Happening]) -> list[tuple[float, dict[str, list[Happening]]]]:
    """From the start, and from each time at which a step starts or ends."""
    by_end = sorted(steps, key=lambda step: step.end_s)
    return [
        (
            time_s,
            {
                "done": [step for step in by_end if step.end_s <= time_s],
                "current": [step for step in steps if step.start_s <= time_s < step.end_s],
                "upcoming": [step for step in steps if step.start_s > time_s],
            },
        )
        for time_s in sorted({0.0, *(step.start_s for step in steps), *(step.end_s for step in steps)})
    ]


def _responses(
    group: QueryGroup, states: list[tuple[float, dict[str, list[Happening]]]], phrases: Phrases
) -> list[tuple[float, str | None]]:
    """One wherever the steps that the query is about have changed."""
    responses: list[tuple[float, str | None]] = []
    before = None
    for time_s, state in states:
        pool = state[str(group.steps)]
        meant = {"first": pool[:1], "last": pool[-1:], "all": pool}[group.take]
        # Until something has been seen, a prediction would be pure invention.
        blind = group.steps == "upcoming" and not (state["done"] or state["current"])
        if not blind and (ids := [step.id for step in meant]) != before:
            text = _worded(group, meant, phrases)
            responses.append((time_s, None if private_detail(text) else text))
            before = ids
    return responses


def _worded(group: QueryGroup, steps: list[Happening], phrases: Phrases) -> str:
    if not steps:
        return group.none
    looks_back = group.steps == "done"
    names = [phrase(s.text) for s in (steps[-MAX_STEPS_LISTED:] if looks_back else steps[:MAX_STEPS_LISTED])]
    if more := len(steps) - len(names):
        rest = (phrases.earlier_steps if looks_back else phrases.more_steps).format(count=more)
        names = [rest, *names] if looks_back else [*names, rest]
    listed = (phrases.also if group.steps == "current" else phrases.then).join(names)
    return group.some.format(steps=listed, count=len(steps), seconds=max(1, round(steps[0].duration_s)))


def phrase(label: str) -> str:
    """A label as part of a sentence."""
    label = label.rstrip(".。। ") or label
    return label[0].lower() + label[1:] if label[1:2].islower() else label
