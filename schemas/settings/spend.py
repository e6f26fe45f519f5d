"""Money, quotas and how requests are served."""

from typing import Literal

from pydantic import Field

from .section import Section


class SpendSettings(Section):
    """Money, quotas and how requests are served. None of these changes a result."""

    budget_usd: float = Field(default=10.0, ge=0)
    """The most that one run may spend."""
    tier: Literal["standard", "flex", "batch"] | None = None
    """Gemini's service tier. Unset, it is flex for `collect` and scheduled runs, else standard."""
    timeout_s: float | None = Field(default=None, gt=0)
    """How long one request may take. Unset, it follows the tier."""
    retries: int | None = Field(default=None, ge=0, le=30)
    """Further tries after a timeout, lost connection or 5xx. Unset, 6, or 10 on flex, which sheds load."""
    requests_per_minute: int | None = Field(default=None, ge=1)
    """The most requests to each model, from all workers together. Unset, it is learned from 429s."""
    tokens_per_minute: int | None = Field(default=None, ge=1)
    """The most input tokens to each model, from all workers together. Unset, it is learned from 429s."""
    batch_wait_s: float = Field(default=86_400.0, ge=0)
    """How long to wait for a round of Batch jobs. The run then ends as paused, and `resume` goes on."""
