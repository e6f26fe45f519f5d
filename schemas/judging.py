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
    after_cut: bool = False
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
    second_opinion: bool = False  # Makes it a request of its own where one model plays both judges.


class Answer(BaseModel, title="Answer"):
    number: int
    reason: str
    odds: list[float]  # For each option. Empty for an open question.
    answer: str  # For an open question.


class AnswersReply(BaseModel, title="AnswersReply"):
    answers: list[Answer]


class Pair(BaseModel):
    """An open answer beside the reference."""

    number: int
    question: str
    reference: str
    answer: str


class Graded(BaseModel, title="Graded"):
    number: int
    grade: Grade


class GradesReply(BaseModel, title="GradesReply"):
    grades: list[Graded]
