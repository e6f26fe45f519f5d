"""Task definitions, and what passes between the code and the model that writes questions."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from .questions import Clue, Item

FAMILY_SIZE = 4
CUE_SLOT = "{cue}"
# When the moment that a question asks about lies, as seen from its cue.
Link = Literal["while", "before", "after"]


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
    answer: Literal["text", "order"] = "text"
    simultaneous: bool = False
    weight: float = Field(default=1, gt=0)  # Its share of a video's families, before `qa.weights`.
    # Users' task files may hold these two, which have no effect.
    distractors: dict[str, str] = {}
    needs_ending: bool = False


class Brief(BaseModel):
    """A request for one family of questions."""

    task: TaskType
    subtask: str | None = None
    clue: Clue | None = None
    failed: list[Item] = []  # The rejected members of the family to repair.


class Thread(BaseModel, title="Thread"):
    cites: list[str]
    finding: str


class MinedClue(BaseModel, title="MinedClue"):
    task: str
    title: str
    threads: list[Thread]


class CluesReply(BaseModel, title="CluesReply"):
    clues: list[MinedClue]


class OrderedEvent(BaseModel, title="OrderedEvent"):
    cite: str
    text: str


class Member(BaseModel, title="Member"):
    # The cue's id comes first, so that a model settles the timing before it words anything.
    cue_id: str
    at: list[str]
    elsewhere: list[str]
    cue: str
    other_cue: str = ""  # For the same moment, should the first give it away.
    answer: str
    reasoning: str


class Family(BaseModel, title="Family"):
    brief: str
    scene: str = ""  # Naming it first keeps the writer's cues inside one.
    link: Link
    question: str
    events: list[OrderedEvent]
    members: list[Member]


class FamiliesReply(BaseModel, title="FamiliesReply"):
    families: list[Family]
