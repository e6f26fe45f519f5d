"""The script of one video. Everything in it has an id, so that models cite ids and never times."""

from typing import Literal

from pydantic import BaseModel

Modality = Literal["audio", "visual"]
EntityKind = Literal["person", "animal", "object"]
UNKNOWN_SPEAKER = "Unknown"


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
