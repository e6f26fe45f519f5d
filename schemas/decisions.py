"""What reviewers decide. A decision is about an item's content, never about its place in a file."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from .digest import digest
from .questions import Format, Item, ItemState

Action = Literal["accept", "reject", "edit", "write", "gate", "undo", "answer"]
VERDICT_ACTIONS = ("accept", "reject", "edit", "write")
Senses = Literal["audio", "visual", "both"]
QUESTION_REASONS = {
    "accuracy": "Factually wrong",
    "modalities": "One sense is enough",
    "uniqueness": "Answer not unique",
}
STREAMING_REASONS = {
    "accuracy": "Factually wrong",
    "relevance": "Not relevant",
    "clarity": "Unclear",
    "timing": "Wrong time",
}


class Attempt(BaseModel):
    """A person's answer to a question whose key they had not seen."""

    senses: Senses
    format: Format
    answer: str = ""  # Empty until it is given: the question has only been shown.
    correct: bool | None = None  # Unset until they have compared an open answer with the key.
    self_graded: bool = False
    judge_correct: bool | None = None  # The gate's judge, from the same senses.


class Decision(BaseModel):
    """docs/review.md explains the fields."""

    id: str  # Sorts by time.
    at: datetime
    action: Action
    reviewer: str = ""
    round: int = 1
    video_id: str
    item_id: str
    content: str
    gate: ItemState | None = None
    reasons: list[str] = []
    note: str = ""
    item: Item | None = None
    lineage: str | None = None
    undoes: str | None = None
    attempt: Attempt | None = None

    @property
    def person(self) -> str:
        return self.reviewer.casefold()

    @property
    def voter(self) -> tuple[str, int]:
        """A person has one verdict in each round."""
        return self.person, self.round


def content_hash(item: Item) -> str:
    """Covers all that a reviewer judges. The order of options and the gate's verdicts may change freely."""
    return digest(
        (item.video_id, item.recipe, item.task, item.question, item.answer, item.reasoning),
        sorted(item.options or []),
        [(float(proof.start_s), float(proof.end_s), proof.modality, proof.text) for proof in item.evidence],
        [None if time_s is None else float(time_s) for time_s in (item.query_s, item.response_s)],
        [item.details.history, item.details.outcome],
    )


def reasons_for(item: Item) -> dict[str, str]:
    return STREAMING_REASONS if item.recipe else QUESTION_REASONS
