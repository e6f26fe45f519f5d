"""How several settings fared on one sample."""

from pydantic import BaseModel

from .questions import Funnel
from .summary import RunSummary


class Rate(BaseModel):
    passed: int
    judged: int
    low: float  # With `high`, the 95% interval.
    high: float


class VariantResult(BaseModel):
    """Covers only the videos that finished under every variant."""

    name: str
    changes: dict[str, object]
    funnel: Funnel
    first_pass: Rate | None  # Drafts accepted without a repair.
    checks: dict[str, Rate]
    evidence_span_s: float | None  # Mean, from an accepted item's first evidence to its last.
    # Of the model under test, on the accepted questions that it answered.
    accuracy: Rate | None = None
    two_step_accuracy: Rate | None = None  # On the tasks for which clues are mined, unless that is off.
    requests: int
    cost_usd: float  # As if no reply had been stored, the script included.
    cost_per_accepted_usd: float | None


class PilotReport(RunSummary):
    """`cost_usd` and `requests` are what the pilot really paid for."""

    folder: str
    eval_model: str | None = None
    variants: list[VariantResult] = []
