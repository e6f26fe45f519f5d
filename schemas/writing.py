"""Task definitions, and what passes between the code and the model that writes questions."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from .questions import Clue, Distractor, Format, Item

GENERAL_DISTRACTORS = {
    "sound_only": "what someone who only listened would conclude",
    "picture_only": "what someone who only watched would conclude",
    "near_miss": "right in kind but wrong in degree, duration, agent or object",
    "unsupported": "a sensible inference that the video does not bear out",
}


class TaskType(BaseModel):
    """One file in `prompts/tasks/`. docs/tasks.md explains the fields."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,59}$")
    level: str = "understanding"
    clue: str | None = None  # With one, the task is written in two steps.
    question: str
    avoid: str = ""
    example: str = ""
    subtasks: dict[str, str] = {}
    distractors: dict[str, str] = {}
    answer: Literal["text", "order"] = "text"
    simultaneous: bool = False
    needs_ending: bool = False

    @property
    def distractor_kinds(self) -> dict[str, str]:
        return self.distractors or GENERAL_DISTRACTORS


class Brief(BaseModel):
    """An order for one question."""

    task: TaskType
    subtask: str | None = None
    format: Format
    clue: Clue | None = None
    failed: Item | None = None  # The item to repair.
    faults: list[str] = []


class MinedClue(BaseModel):
    task: str
    title: str
    cites: list[str]
    connection: str


class CluesReply(BaseModel):
    clues: list[MinedClue]


class OrderedEvent(BaseModel):
    cite: str
    text: str


class Draft(BaseModel):
    # Evidence and reasoning come first, so that the question is written from them.
    brief: str
    cites: list[str]
    reasoning: str
    question: str
    answer: str
    distractors: list[Distractor]
    events: list[OrderedEvent]


class DraftsReply(BaseModel):
    drafts: list[Draft]
