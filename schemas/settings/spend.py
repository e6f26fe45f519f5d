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
