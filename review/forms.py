"""What the page may send, with its limits."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from ..schemas.decisions import Senses
from ..schemas.judging import LETTERS
from ..schemas.questions import Split
from ..schemas.script import Modality

# Something to be seen, and no control character but the joiners that Persian and Indic names need.
_NAME = r"^[\P{C}\u200c\u200d]*[\p{L}\p{N}\p{S}\p{P}][\P{C}\u200c\u200d]*$"
Name = Annotated[str, StringConstraints(min_length=1, max_length=60, pattern=_NAME)]
Text = Annotated[str, StringConstraints(max_length=10_000)]
Seconds = Annotated[float, Field(ge=0, le=1_000_000, allow_inf_nan=False)]
Pool = Literal["passed", "failed", "judged", "waiting", "reviewed", "disputed"]


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Reviewer(Form):
    """Who is reviewing, and in which round."""

    reviewer: Name
    round: int = Field(default=1, ge=1, le=99)

    @property
    def person(self) -> str:
        return self.reviewer.casefold()


class QueueQuery(Reviewer):
    """Which items the queue offers, and where the reviewer stands in it."""

    reviewer: Name | Literal[""] = ""  # Anyone may look.
    pool: Pool = "passed"
    kind: Literal["questions", "streaming"] | None = None
    split: Split | None = None
    task: str | None = None
    video: str | None = None
    after_video: str | None = None
    after: str | None = None  # A lineage.


class ItemReference(Reviewer):
    """The content names the item, so nothing is decided about a version that the reviewer has not seen."""

    video_id: str
    content: str


class Judgement(ItemReference):
    action: Literal["accept", "reject"]
    reasons: list[str] = Field(default=[], max_length=10)
    note: Text = ""


class MarkedSpan(Form):
    start_s: Seconds
    end_s: Seconds
    modality: Modality
    text: Text


class Revision(Reviewer):
    """An edit of the item with this content, or else a new item."""

    video_id: str
    content: str | None = None
    recipe: str | None = None
    task: str
    question: Text
    answer: Text = ""  # Of an open question, without the reasoning.
    reasoning: Text = ""
    options: list[Text] | None = Field(default=None, max_length=len(LETTERS))
    answer_index: int | None = None
    evidence: list[MarkedSpan] = Field(max_length=100)
    outcome: list[MarkedSpan] = Field(default=[], max_length=100)
    query_s: Seconds | None = None
    response_s: Seconds | None = None


class SheetQuery(Reviewer):
    """Who is to answer questions without their keys, and from which senses."""

    senses: Senses
    split: Split | None = None


class SheetAnswers(Reviewer):
    senses: Senses
    video_id: str
    answers: dict[str, Text] = Field(max_length=100)  # By content. For multiple choice, the option's text.


class SelfGrade(ItemReference):
    correct: bool
