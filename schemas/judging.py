"""What a judge is shown, and what it says. It never sees the key of a question that it answers."""

from typing import Literal

from pydantic import BaseModel

from .requests import Media
from .script import Entity, Modality

LETTERS = "ABCDEFGHIJ"
Grade = Literal["correct", "partial", "wrong", "refusal"]


class Passage(BaseModel):
    """One citable thing that is heard or seen."""

    id: str
    modality: Modality
    text: str
    speaker: str | None = None  # Set on every spoken line, and on nothing else.
    start_s: float | None = None  # None where the view withholds times.
    end_s: float | None = None


class View(BaseModel):
    """All that the judge knows of a video: passages in order of time, or the media itself."""

    senses: Literal["none", "audio", "visual", "both"]
    passages: list[Passage] = []
    entities: list[Entity] = []
    media: Media | None = None
    note: str = ""  # One sentence on the situation, such as where playback has stopped.


class Shown(BaseModel):
    """A question as the judge gets it. Options are lettered from A in this order."""

    number: int
    question: str
    options: list[str] | None = None
    take: int = 1  # Counts the times it has been put, so that a second look is a request of its own.


class Answer(BaseModel):
    number: int
    reason: str
    cites: list[str]
    answer: str  # One letter, or for an open question a sentence; empty where it cannot tell.
    guess: bool
    also: list[str] = []  # Letters of other options that are right too.


class AnswersReply(BaseModel):
    answers: list[Answer]


class Pair(BaseModel):
    """An open answer beside the reference."""

    number: int
    question: str
    reference: str
    answer: str
    take: int = 1


class Graded(BaseModel):
    number: int
    reason: str
    grade: Grade


class GradesReply(BaseModel):
    grades: list[Graded]
