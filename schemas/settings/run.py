"""How the work is spread over machines."""

from pydantic import Field

from .section import Section


class RunSettings(Section):
    """How the work is spread over machines. None of these changes a result."""

    videos_in_flight: int = Field(default=600, ge=1)
    """Videos worked on at once. Most of them only wait for a model."""
    cpu_workers: int | None = Field(default=None, ge=1)
    """Videos decoded at once. Unset, one a core."""
    ray_address: str | None = None
    """Spread the videos over this Ray cluster: HOST:PORT of its head, or `auto`. Needs the extra `ray`."""
    ray_worker_cpus: int = Field(default=4, ge=1)
    """The cores of one Ray worker, which is one process that holds many videos."""
