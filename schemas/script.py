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


class Entity(BaseModel):
    id: str  # E1, E2, ...
    name: str
    kind: EntityKind
    description: str


class Event(Span):
    """Something citable: a line (L1), a sound (S1) or a shot (V1)."""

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


class Shot(Event):
    """A stretch of picture inside one segment. Long takes are split, so not each begins with a cut."""

    entity_ids: list[str] = []
    after_cut: bool = False

    @property
    def modality(self) -> Modality:
        return "visual"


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
        return {event.id: event for event in (*self.lines, *self.sounds, *self.shots)}

    def segment_of(self, event: Span) -> Segment:
        """The segment that holds most of the event."""
        return max(self.segments, key=event.overlap_s)

    def heard_in(self, span: Span) -> list[Line | Sound]:
        heard = (event for event in (*self.lines, *self.sounds) if event.overlap_s(span) > 0)
        return sorted(heard, key=lambda event: event.start_s)

    def seen_in(self, span: Span) -> list[Shot]:
        return [shot for shot in self.shots if shot.overlap_s(span) > 0]
