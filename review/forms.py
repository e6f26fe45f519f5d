"""What the page may send, with its limits."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from ..schemas.judging import LETTERS
from ..schemas.questions import Split
from ..schemas.script import Modality

Name = Annotated[str, StringConstraints(min_length=1, max_length=60, pattern=r"^\P{C}+$")]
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
