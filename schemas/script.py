"""The script of one video. Everything in it has an id, so that models cite ids and never times."""

import math
from collections.abc import Sequence
from typing import Literal, Self, TypeVar

from pydantic import BaseModel

Modality = Literal["audio", "visual"]
EntityKind = Literal["person", "animal", "object"]
UNKNOWN_SPEAKER = "Unknown"
# An event that sticks out of a part by no more than this counts as whole: its times are estimates.
EDGE_SLACK_S = 0.25


class Span(BaseModel):
    start_s: float
    end_s: float

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    def overlap_s(self, other: "Span") -> float:
        return max(0.0, min(self.end_s, other.end_s) - max(self.start_s, other.start_s))

    def gap_s(self, other: "Span") -> float:
        """The time between the two. Below zero, how far one must move before they no longer overlap."""
        return max(other.start_s - self.end_s, self.start_s - other.end_s)

    def holds(self, other: "Span") -> bool:
        return self.start_s - EDGE_SLACK_S <= other.start_s and other.end_s <= self.end_s + EDGE_SLACK_S

    def moved(self, by_s: float) -> Self:
        times = {"start_s": round(self.start_s + by_s, 3), "end_s": round(self.end_s + by_s, 3)}
        return self.model_copy(update=times)

    def within(self, part: "Span") -> Self:
        """What lies inside the part, on a clock that starts with it."""
        start_s, end_s = (min(max(t, part.start_s), part.end_s) for t in (self.start_s, self.end_s))
        return self.model_copy(update={"start_s": start_s, "end_s": end_s}).moved(-part.start_s)


class Episode(Span):
    """A part of a long video that questions are written on and checked against, from a whole second."""

    number: int  # From 1.


class Entity(BaseModel):
    id: str  # E1, E2, ...
    name: str
    kind: EntityKind
    description: str


class Event(Span):
    """Something citable: a line (L1), a sound (S1), a shot (V1) or an action (A1)."""

    id: str
    text: str

    @property
    def modality(self) -> Modality:
        return "audio"


class Line(Event):
    speaker: str = UNKNOWN_SPEAKER  # An entity's name, or a stable label for someone unlisted.
    speaker_id: str | None = None
    on_screen: bool | None = None


class Sound(Event):
    pass


class Action(Event):
    """Something that happens inside a shot."""

    @property
    def modality(self) -> Modality:
        return "visual"


class Shot(Event):
    """A stretch of picture that holds no cut. Long takes are split, so not each begins with one.

    `text` is the whole description: the setting, and then the text of each action.
    """

    entity_ids: list[str] = []
    after_cut: bool = False
    actions: list[Action] = []

    @property
    def modality(self) -> Modality:
        return "visual"

    @property
    def setting(self) -> str:
        """What holds throughout the shot."""
        return self.text.removesuffix(" ".join(action.text for action in self.actions)).strip()


Seen = TypeVar("Seen", Shot, Action)


class Transcript(BaseModel):
    language: str | None = None
    lines: list[Line] = []


class Segment(Span):
    number: int  # From 1.


class Script(BaseModel):
    video_id: str
    duration_s: float
    language: str | None = None
    summary: str = ""
    entities: list[Entity] = []
    segments: list[Segment] = []
    lines: list[Line] = []
    sounds: list[Sound] = []
    shots: list[Shot] = []

    def events(self) -> dict[str, Event]:
        actions = (action for shot in self.shots for action in shot.actions)
        return {event.id: event for event in (*self.lines, *self.sounds, *self.shots, *actions)}

    def segment_of(self, event: Span) -> Segment:
        """The segment that holds most of the event."""
        return max(self.segments, key=event.overlap_s)

    def heard_in(self, span: Span) -> list[Line | Sound]:
        heard = (event for event in (*self.lines, *self.sounds) if event.overlap_s(span) > 0)
        return sorted(heard, key=lambda event: event.start_s)

    def seen_in(self, span: Span) -> list[Shot]:
        """The shots whose middle lies in the span, since one may reach a little past its segment."""
        return [s for s in self.shots if span.start_s <= (s.start_s + s.end_s) / 2 < span.end_s]

    def part(self, span: Span) -> "Script":
        """The script of a clip, with the same ids and with times from the clip's start.

        It tells nothing that the clip lacks: no summary, no line that is cut short, and no absent entity.
        """

        def shown(events: Sequence[Seen]) -> list[Seen]:
            """Not those that begin after the clip's last frame, at one a second."""
            return [e.within(span) for e in events if e.overlap_s(span) and math.ceil(e.start_s) < span.end_s]

        shots = shown(self.shots)
        for shot in shots:
            setting, shot.actions = shot.setting, shown(shot.actions)
            shot.text = " ".join([setting, *(action.text for action in shot.actions)]).strip()
        lines = [line.within(span) for line in self.lines if span.holds(line) and line.overlap_s(span)]
        present = {line.speaker_id for line in lines} | {id for shot in shots for id in shot.entity_ids}
        segments = [segment.within(span) for segment in self.segments if segment.overlap_s(span) > 0]
        return Script(
            video_id=self.video_id,
            duration_s=round(span.duration_s, 3),
            language=self.language,
            entities=[entity for entity in self.entities if entity.id in present],
            segments=[segment.model_copy(update={"number": n}) for n, segment in enumerate(segments, 1)],
            lines=lines,
            sounds=[sound.within(span) for sound in self.sounds if sound.overlap_s(span)],
            shots=shots,
        )
