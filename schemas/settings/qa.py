"""How questions are written."""

from pydantic import Field, NonNegativeFloat

from .section import Section


class QaSettings(Section):
    """How questions are written."""

    per_video: int = Field(default=20, ge=1, le=200)
    """Questions to aim for in each video."""
    mcq_share: float = Field(default=0.3, ge=0, le=1)
    """The share that is multiple choice; the rest is open."""
    tasks: list[str] = []
    """The tasks to write. Empty means all."""
    weights: dict[str, NonNegativeFloat] = {}
    """A task's share relative to the others, 1 unless given."""
    clue_guided: bool = True
    """Off, every task is written in one step (an ablation)."""
    tasks_per_request: int = Field(default=4, ge=1)
    """Tasks that share one request, for clue mining and one-step writing."""
    questions_per_request: int = Field(default=8, ge=1)
    """Clues turned into questions, or questions repaired, in one request."""
    seed: int = 0
    """Seeds the choice of formats and the shuffling of options."""
