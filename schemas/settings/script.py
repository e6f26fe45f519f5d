"""How scripts are written."""

from pydantic import Field

from .section import Section


class ScriptSettings(Section):
    """How scripts are written."""

    segment_s: float = Field(default=15.0, ge=4)
    """The length that segments aim for."""
    max_shot_s: float = Field(default=8.0, ge=4)
    """Longer takes are described in pieces, so that evidence stays precise."""
    window_s: int = Field(default=600, ge=30)
    """Longer videos go to the model in windows that share one entity list."""
    segments_per_request: int = Field(default=4, ge=1)
    """Silent clips described in one request."""
    entities: bool = True
    """Off, the script has no entity list (an ablation)."""
    speakers: bool = True
    """Off, lines have no speaker (an ablation)."""


class PromptSettings(Section):
    """Your own prompts and task types."""

    dir: str | None = None
    """A folder laid out like `prompts/`. Its files override ours, and its `tasks/*.toml` add task types."""
    attempts: int = Field(default=3, ge=1, le=10)
    """How often a request is made before an invalid reply counts as a failure."""
