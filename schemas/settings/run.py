"""How the work is spread over the machine."""

from pydantic import Field

from .section import Section


class RunSettings(Section):
    """How the work is spread over the machine. None of these changes a result."""

    videos_in_flight: int = Field(default=600, ge=1)
    """Videos worked on at once. Most of them only wait for a model."""
    cpu_workers: int | None = Field(default=None, ge=1)
    """Videos decoded at once. Unset, one a core."""
