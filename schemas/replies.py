"""What the script stages ask a model to return. Times are `MM:SS.s` from the start of the clip sent."""

from pydantic import BaseModel

from .script import EntityKind


class TimedText(BaseModel, title="TimedText", coerce_numbers_to_str=True):
    start: str
    end: str
    text: str


class TranscriptReply(BaseModel, title="TranscriptReply"):
    language: str | None
    lines: list[TimedText]


class SoundsReply(BaseModel, title="SoundsReply"):
    sounds: list[TimedText]


class NamedEntity(BaseModel, title="NamedEntity"):
    name: str
    kind: EntityKind
    description: str


class EntitiesReply(BaseModel, title="EntitiesReply"):
    entities: list[NamedEntity]


class SpeakerLink(BaseModel, title="SpeakerLink"):
    # No words and no times here, so linking cannot alter them.
    line: str
    entity: str | None
    label: str | None
    on_screen: bool | None


class SpeakersReply(BaseModel, title="SpeakersReply"):
    links: list[SpeakerLink]


class SummaryReply(BaseModel, title="SummaryReply"):
    text: str
    entities: list[str]


class ShotDescription(BaseModel, title="ShotDescription"):
    id: str
    cut_at: str | None = None  # Where a cut that the detector missed begins a further shot.
    text: str
    actions: list[TimedText] = []
    entities: list[str]


class VisualsReply(BaseModel, title="VisualsReply"):
    shots: list[ShotDescription]
