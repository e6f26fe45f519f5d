"""Clues, questions, and what became of them."""

import operator
import re
from bisect import bisect_left
from collections import Counter
from functools import partial
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from .digest import digest
from .languages import ENGLISH
from .script import Episode, Event, Modality, Span
from .timeline import Happening
from .verdict import Verdict

Format = Literal["open", "mcq"]
Split = Literal["train", "test"]
ItemState = Literal["draft", "reserve", "accepted", "rejected", "error"]
CHANGING_LEVEL = 2
LENGTH_EDGES_S = (5, 15, 30, 60, 120, 180, 300, 600)


def split_named(spelling: str) -> Split | None:
    """Whatever is held out, for validation too, is on the test side. None for any other word."""
    word = re.sub(r"[\W_\d]+|set|split", "", spelling.lower())
    if word in ("train", "training", "trainval"):
        return "train"
    held_out = "test testing val valid validation dev eval evaluation heldout holdout benchmark".split()
    return "test" if word in held_out else None


def length_bin(length_s: float) -> int:
    """The first of LENGTH_EDGES_S that is not exceeded, or one past the last."""
    return bisect_left(LENGTH_EDGES_S, length_s)


class Evidence(Span):
    id: str = ""  # Empty where a reviewer marked the span.
    modality: Modality
    text: str

    @classmethod
    def of(cls, event: Event | Happening) -> Self:
        return cls(
            id=event.id, start_s=event.start_s, end_s=event.end_s, modality=event.modality, text=event.text
        )


class Clue(BaseModel):
    id: str
    task: str
    title: str
    cites: list[str]
    connection: str


class Distractor(BaseModel, title="Distractor"):
    text: str
    kind: str


class Turn(BaseModel):
    question: str
    answer: str


class ChainLink(BaseModel):
    to: str  # The id of an item in the chain before.
    kind: str


def _unless(default: Any) -> Any:
    """A field that the JSON holds only where it has another value."""
    return Field(default=default, exclude_if=partial(operator.is_, default))


class StreamDetails(BaseModel, frozen=True, extra="allow"):
    """What only some streaming items have."""

    group: str | None = _unless(None)  # Shared by a conversation, an RTV-Bench group or a series of probes.
    turn: int | None = _unless(None)  # In its conversation, from 0.
    refers_back: bool = _unless(False)  # It cannot be understood without the turn before it.
    level: int | None = _unless(None)  # RTV-Bench: 0 and 1 are basic, and 2 is the question that changes.
    subject: str | None = _unless(None)
    clip: Span | None = _unless(None)  # The scene that an SVBench chain is about.
    label: int | None = _unless(None)  # Its place among the questions that came with the labels.
    prediction: bool = _unless(False)
    outcome: list[Evidence] | None = _unless(None)  # What bears the prediction out.
    step: str | None = _unless(None)  # The label that a step probe asks about.
    activity: str | None = _unless(None)  # What a count probe counts.
    keep_order: bool = _unless(False)  # Exports leave its options where they are.
    history: list[Turn] | None = _unless(None)  # The earlier turns of its conversation.
    link: ChainLink | None = _unless(None)
    needs_times: bool = _unless(False)  # It came without evidence, and waits for a model or a reviewer.
    localised: bool = _unless(False)  # A model found its evidence.
    unknowable: bool = _unless(False)
    revealed_s: float | None = _unless(None)  # When the video answers an unknowable question.
    first_valid_s: dict[str, float | None] | None = _unless(None)  # By each answer of a changing question.

    @property
    def changes(self) -> bool:
        """It is asked several times, with one list of options and another answer each time."""
        return self.level == CHANGING_LEVEL

    @property
    def came_with_labels(self) -> bool:
        return self.label is not None


class Item(BaseModel):
    """One question. `answer` is the right option's text or, if open, the conclusion and then `reasoning`."""

    id: str = ""
    video_id: str
    task: str
    subtask: str | None = None
    format: Format
    question: str
    answer: str
    reasoning: str = ""
    language: str = ENGLISH
    options: list[str] | None = None
    answer_index: int | None = None
    distractors: list[Distractor] = []
    events: list[str] | None = None  # Ordering only: the events as the question numbers them.
    episode: Episode | None = None  # None: it is about the whole video.
    evidence: list[Evidence] = []  # On the video's clock.
    clue_id: str | None = None
    family: str | None = None  # Shared by the questions that differ only in their cue.
    cue_id: str | None = None  # The event that the question points with.
    origin: Literal["model", "composed", "labels", "reviewer"] = "model"

    # Streaming only.
    recipe: str | None = None
    query_s: float | None = None
    response_s: float | None = None
    details: StreamDetails = StreamDetails()

    # `reserve`: a draft with another cue, which is judged only if the first cue fails, and else not stored.
    # `error`: a check could not run, so the item is neither accepted nor rejected.
    state: ItemState = "draft"
    checks: list[Verdict] = []
    repair_of: str | None = None

    @property
    def conclusion(self) -> str:
        """The answer without its reasoning."""
        return self.answer.removesuffix(self.reasoning).strip() or self.answer

    @property
    def passed_old_gate(self) -> bool:
        """It was last judged by release 0.1, which cleared a right answer that the judge called a guess."""
        return any("looks" in verdict.proof for verdict in self.checks)

    def with_details(self, **changes: Any) -> Self:
        return self.model_copy(update={"details": self.details.model_copy(update=changes)})

    def identified(self) -> Self:
        """A copy whose id follows its content, so that no decision outlives an edit."""
        spans = [(proof.start_s, proof.end_s, proof.modality) for proof in self.evidence]
        content = (self.question, self.answer, sorted(self.options or []), self.query_s, self.response_s)
        suffix = digest(self.format, content, spans, length=10)
        return self.model_copy(update={"id": f"{self.video_id}_{self.task}_{suffix}"})


class Funnel(BaseModel):
    clues: int = 0
    drafts: int = 0
    repairs: int = 0
    rejections: dict[str, int] = {}  # By the first check that rejected.
    errors: int = 0
    accepted: int = 0
    families: int = 0  # With an accepted question.
    # Accepted by release 0.1, and not checked since. That release's records lack the field.
    old_gate: int = Field(default_factory=lambda counts: counts["accepted"])
    accepted_by_task: dict[str, int] = {}
    accepted_by_span: dict[int, int] = {}  # By `length_bin`, from the first evidence to the last.
    media_checked: int = 0  # Passed on the script, and were then judged on the video itself.
    media_disagreed: int = 0  # Of those, failed there.


class QuestionSet(BaseModel):
    """All of a video's clues and items, rejected ones included."""

    episodes: list[Episode] = []  # Empty if the video was kept whole.
    clues: list[Clue] = []
    items: list[Item] = []
    spare: list[Item] = []  # Passed the gate, but are surplus, or are kept in their other format.

    def accepted(self) -> list[Item]:
        return [item for item in self.items if item.state == "accepted"]

    def funnel(self) -> Funnel:
        repairs = sum(item.repair_of is not None for item in self.items)
        rejections = Counter(
            next((verdict.check for verdict in item.checks if verdict.outcome == "reject"), "other")
            for item in self.items
            if item.state == "rejected"
        )
        accepted = Counter(item.task for item in self.accepted())
        spans = Counter(
            length_bin(max(p.end_s for p in item.evidence) - min(p.start_s for p in item.evidence))
            for item in self.accepted()
            if item.evidence
        )
        on_media = [
            item.state
            for item in self.items
            if item.state != "error" and any(verdict.check.startswith("media_") for verdict in item.checks)
        ]
        return Funnel(
            clues=len(self.clues),
            drafts=len(self.items) - repairs,
            repairs=repairs,
            rejections=rejections,
            errors=sum(item.state == "error" for item in self.items),
            accepted=accepted.total(),
            families=len({item.family for item in self.accepted()} - {None}),
            old_gate=sum(item.passed_old_gate for item in self.accepted()),
            accepted_by_task=accepted,
            accepted_by_span=spans,
            media_checked=len(on_media),
            media_disagreed=on_media.count("rejected"),
        )
