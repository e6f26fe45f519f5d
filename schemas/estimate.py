"""What a run is expected to take."""

from pydantic import BaseModel


class Expected(BaseModel):
    """Expected values, so the counts need not be whole. Requests to local models are not counted."""

    requests: float = 0.0
    input_tokens: float = 0.0  # Includes the cached ones.
    cached_tokens: float = 0.0
    output_tokens: float = 0.0
    thinking_tokens: float = 0.0
    cost_usd: float = 0.0
    high_usd: float = 0.0  # With more thinking, no cache hit and many repairs.

    def add(self, other: "Expected") -> None:
        for name in Expected.model_fields:
            setattr(self, name, getattr(self, name) + getattr(other, name))


class Estimate(Expected):
    preset: str
    tier: str
    budget_usd: float
    videos: int = 0  # Those that would be worked on.
    video_s: float = 0.0
    finished: int = 0
    filtered: int = 0  # Those whose length, size or lack of sound already rules them out.
    unreadable: dict[str, str] = {}  # The cause, by location.
    hours: float = 0.0
    limited_by: str = ""
    by_stage: dict[str, Expected] = {}
    by_model: dict[str, Expected] = {}
    notes: list[str] = []
