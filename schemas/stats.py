"""A dataset in figures."""

from pydantic import BaseModel

from .evaluation import SenseScores


class Distribution(BaseModel):
    count: int = 0
    mean: float = 0
    min: float = 0
    median: float = 0
    p90: float = 0
    max: float = 0
    bins: dict[str, int] = {}  # Each holds its upper edge, and not its lower one.


class Count(BaseModel):
    videos: int = 0
    questions: int = 0


class Stats(BaseModel):
    """Streaming questions count only in the fields that name them."""

    release: str | None = None
    videos: int
    hours: float
    questions: int
    families: int
    streaming_questions: int
    human_reviewed: int
    passed_old_gate: int  # Of both kinds: accepted by the gate of release 0.1, and not checked since.
    splits: dict[str, Count]
    categories: dict[str, Count]
    licences: dict[str, Count]
    languages: dict[str, int]
    tasks: dict[str, dict[str, int]]  # By format.
    streaming_tasks: dict[str, int]
    duration_s: Distribution
    question_words: Distribution
    answer_words: Distribution  # Of open questions, with the reasoning.
    option_words: Distribution
    evidence_span_s: Distribution  # From the start of a question's first evidence to the end of its last.
    single_sense: list[SenseScores]  # Empty if none was measured.
    held_back: dict[str, int]
    notes: list[str]
    plots: list[str] = []  # The files that were written.
