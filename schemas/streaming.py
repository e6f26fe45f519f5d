"""The definitions of streaming recipes, and what their writer is asked and returns."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from .questions import Format, Item
from .replies import TimedText
from .script import Span

Timing = Literal["now", "so_far", "long_ago", "prediction", "forward", "unknowable"]
Tense = Literal["past", "present", "future"]


class Definition(BaseModel):
    model_config = ConfigDict(extra="forbid")


class StreamTask(Definition):
    """prompts/stream/recipes.toml explains the fields."""

    name: str
    label: str
    format: Format
    ask: str = ""
    timing: Timing = "now"
    senses: Literal["visual", "both", "any"] = "visual"
    opener: str | None = None
    # Offered as a wrong option too, or its mere presence would give the unknowable questions away.
    may_abstain: bool = False


class Recipe(Definition):
    name: str
    format: Format
    advice: str
    tasks: dict[str, StreamTask]


class QueryGroup(Definition):
    """Wordings of a query. prompts/stream/queries.toml explains the fields."""

    queries: list[str]
    steps: Literal["done", "current", "upcoming"] | None = None
    take: Literal["first", "last", "all"] = "all"
    some: str = ""
    none: str = ""


class QueryLibrary(Definition):
    narration: list[str]
    past: list[QueryGroup]
    present: list[QueryGroup]
    future: list[QueryGroup]

    def by_tense(self) -> dict[Tense, list[QueryGroup]]:
        return {"past": self.past, "present": self.present, "future": self.future}


class Brief(BaseModel):
    """One question to write. Code decides the structure, and the writer fills it in."""

    number: int = 0
    task: StreamTask
    group: int | None = None
    follows: int | None = None
    turn: int = 0
    query_s: float | None = None  # Unset, the writer chooses.
    question: str | None = None
    clip: Span | None = None
    linkable: list[int] = []
    level: int | None = None  # 0 and 1 are basic questions, 2 the one whose answer changes.
    subject: str | None = None
    failed: Item | None = None


class Link(BaseModel, title="Link"):
    to: int
    kind: Literal["Actions", "Quantity", "People", "Objects", "Events", "Environment"]


class StreamDraft(BaseModel, title="StreamDraft"):
    number: int
    cites: list[str]
    asked_after: str
    outcome: list[str]
    question: str
    answer: str
    distractors: list[str]
    refers_back: bool
    link: Link | None


class StreamDraftsReply(BaseModel, title="StreamDraftsReply"):
    drafts: list[StreamDraft]


class FrameCaptionsReply(BaseModel, title="FrameCaptionsReply"):
    captions: list[TimedText]


class Located(BaseModel, title="Located"):
    number: int
    start: str
    end: str
    distractors: list[str]


class LocatedReply(BaseModel, title="LocatedReply"):
    found: list[Located]


class Screened(BaseModel, title="Screened"):
    number: int
    fault: Literal["none", "language", "sensitive"]
    reason: str


class ScreenedReply(BaseModel, title="ScreenedReply"):
    questions: list[Screened]


class Track(BaseModel):
    """The response to one query from each state change on. None where there is none to give."""

    tense: Tense
    queries: list[str]
    responses: list[tuple[float, str | None]]


class Narrated(BaseModel):
    time_s: float
    text: str
    for_listener: str


class Dialogues(BaseModel):
    """All that a video's dialogues are drawn from.

    What a model wrote is kept among the streaming items, where it is checked and reviewed like any other.
    """

    duration_s: float
    changes_s: list[float] = []  # The state changes at which a model is asked to respond.
    tracks: list[Track] = []
    narration_prompts: list[str] = []
    narrations: dict[str, list[Narrated]] = {}  # By narrator.
