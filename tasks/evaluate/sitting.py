"""The work of one evaluation, which is too large for Prefect's stored parameters."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from ...schemas.evaluation import Prediction, Question


@dataclass
class Sitting:
    """The flow fills it in. With `predictions` given, no model under test is asked."""

    questions: list[Question]
    folders: list[Path] = field(default_factory=list)
    predictions: list[Prediction] = field(default_factory=list)
    compared: list[Prediction] = field(default_factory=list)
    on_progress: Callable[[int, int], None] | None = None  # Questions done, and in all.
    cost_usd: float = 0
    requests: int = 0


sitting: ContextVar[Sitting] = ContextVar("sitting")
