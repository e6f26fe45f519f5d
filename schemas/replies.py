"""What the script stages ask a model to return. Times are `MM:SS.s` from the start of the clip sent."""

from pydantic import BaseModel

from .script import EntityKind


class TimedText(BaseModel, coerce_numbers_to_str=True):
    start: str
    end: str
    text: str


class TranscriptReply(BaseModel):
    language: str | None
    lines: list[TimedText]


class SoundsReply(BaseModel):
    sounds: list[TimedText]


class NamedEntity(BaseModel):
    name: str
    kind: EntityKind
    description: str


class EntitiesReply(BaseModel):
    entities: list[NamedEntity]


class SpeakerLink(BaseModel):
    # No words and no times here, so linking cannot alter them.
    line: str
    entity: str | None
    label: str | None
    on_screen: bool | None


class SpeakersReply(BaseModel):
    links: list[SpeakerLink]


class SummaryReply(BaseModel):
    text: str
    entities: list[str]


class ShotDescription(BaseModel):
    id: str
    text: str
    entities: list[str]


class VisualsReply(BaseModel):
    shots: list[ShotDescription]
