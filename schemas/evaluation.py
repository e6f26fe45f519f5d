"""Questions from any benchmark, a model's answers to them, and the scores."""

import datetime
from dataclasses import dataclass, field
from typing import Literal, Self

from pydantic import BaseModel, Field

from .errors import CausedError, Deferred, Paused
from .settings.evaluate import Mode

Outcome = Literal["right", "wrong", "unclear", "failed", "pending"]


@dataclass(slots=True)
class Question:
    """Options carry no letters. An open question has none."""

    id: str
    question: str
    answer: str
    options: list[str] = field(default_factory=list)
    answer_index: int | None = None
    task: str = ""
    level: str = ""
    split: str = ""
    family: str = ""  # Shared by the forms of one question, in our exports.
    numbered_from: int | None = None  # Where the set itself numbers the options.
    history: list[dict[str, str]] = field(default_factory=list)
    video: str = ""  # A path or name, or a video's id in the workspace.
    clip: str = ""  # The name of a file that is already cut to the window, where a set has those.
    start_s: float = 0
    until_s: float | None = None  # Nothing later may be shown.
    is_episode: bool = False  # The window is a clip in its own right, and its end is no "now".
    duration_s: float | None = None
    unplayable: str = ""  # Why the window is not known.


@dataclass
class QuestionFile:
    name: str
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unreadable_rows: int = 0


class EvalReply(BaseModel, title="EvalReply"):
    answer: str


class Prediction(BaseModel):
    """`failed` and `pending` carry a `detail`; `pending` waits for budget or quota."""

    id: str
    mode: Mode
    prediction: str = ""
    outcome: Outcome = "pending"
    detail: str = ""
    duration_s: float | None = None  # Of what was shown.
    version: str = ""  # Of the set that was put to the model.
    asked: str = ""  # A hash of the question and its options, in their order.
    deferred: bool = Field(default=False, exclude=True)  # It waits in a Batch job.

    def stopped_by(self, error: CausedError) -> Self:
        self.outcome = "pending" if isinstance(error, Paused) else "failed"
        self.deferred = isinstance(error, Deferred)
        self.detail = (
            "The budget is used up. Run the same command again." if error.cause == "budget" else str(error)
        )
        return self

    @property
    def ungraded(self) -> bool:
        return self.outcome == "pending" and bool(self.prediction)


class Share(BaseModel):
    """A proportion, or a difference of two, with its 95% interval."""

    value: float
    low: float
    high: float


class Difference(Share):
    questions: int  # Those that were answered on both sides, over which it is taken.


class Score(BaseModel):
    questions: int
    accuracy: float
    interval: tuple[float, float]
    right: int
    wrong: int
    unclear: int
    failed: int
    pending: int
    of_answered: Share | None = None  # The accuracy without the failed and the pending.
    whole_families: Share | None = None  # Of the families that were answered in full, those all right.

    @property
    def answered(self) -> int:
        return self.right + self.wrong + self.unclear


class ModelScores(BaseModel):
    modes: dict[Mode, Score]
    gain: Difference | None = None  # Both senses, over the better one alone.
    lead: dict[Mode, Difference] = {}  # Of the first model over this one.


class Group(BaseModel):
    """The scores on some of the questions."""

    questions: int
    families: int = 0  # With two or more of these questions.
    chance: float
    models: dict[str, ModelScores] = {}
    # The first two of `models`, by themselves.
    modes: dict[Mode, Score]
    gain: Difference | None = None
    compared: dict[Mode, Score] = {}
    difference: dict[Mode, Share] = {}


class EvalReport(Group):
    set: str
    version: str = ""  # Follows the set's questions and the order of their options.
    other_version: bool = False  # Predictions that it scored were made on another.
    model: str
    compared_with: str | None = None
    by_task: dict[str, Group] = {}
    by_level: dict[str, Group] = {}
    by_duration: dict[str, Group] = {}
    failures: dict[str, int] = {}
    notes: list[str] = []
    cost_usd: float = 0
    requests: int = 0
    files: list[str] = []
    # Of asking and grading. A row that the user's own predictions lack is no work left undone.
    exit_status: int = Field(default=0, exclude=True)


class SenseScores(BaseModel):
    """What a model scored blind, from each sense and with both."""

    model: str
    given: Literal["scripts", "videos"]
    date: datetime.date
    by_format: dict[str, Group]


class Shortcuts(BaseModel):
    """The accuracy of each strategy that never looks at the video."""

    questions: int
    chance: float
    longest_option: float = 0
    shortest_option: float = 0
    best_position: float = 0
    word_overlap: float = 0
    typical_option: float = 0
    blind: float | None = None
    intervals: dict[str, tuple[float, float]]
    above_chance: list[str]
    positions: dict[str, int]


class AuditReport(Shortcuts):
    file: str
    judge: str | None = None
    senses: SenseScores | None = None
    by_task: dict[str, Shortcuts] = {}
    open_questions: int = 0
    unreadable_rows: int = 0
    notes: list[str] = []
    exit_status: int = Field(default=0, exclude=True)  # Not 0 if the judge left questions unanswered.
