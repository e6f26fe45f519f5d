"""Streaming questions and dialogues."""

import re
from typing import Any, Literal, get_args

from pydantic import Field, field_validator

from .section import Section

RecipeName = Literal["streamingbench", "ovo-bench", "svbench", "rtv-bench", "streambench", "videollm-online"]
RECIPE_NAMES: tuple[RecipeName, ...] = get_args(RecipeName)


class StreamSettings(Section):
    """Streaming questions and dialogues."""

    recipes: list[RecipeName] = []
    """Recipes to make. Empty means none for `run` and `collect`, and all that can run for `stream`."""
    labels_only: bool = False
    """Make only what follows from labels, and ask no model."""
    per_video: int = Field(default=12, ge=1, le=100)
    """Questions that a model is asked to write for each video and recipe."""
    label_groups: int = Field(default=20, ge=1)
    """The most steps, and the most repeated activities, that are probed in one video."""
    frame_captions: bool | None = None
    """Caption time-stamped frames in place of the script's visuals. Unset, only `streamingbench` does."""
    memory_s: float = Field(default=20.0, gt=0)
    """What ended longer ago than this is the past; the rest is the present."""
    min_clip_s: float = Field(default=10.0, gt=0)
    """`svbench` merges shorter scenes with a neighbour."""
    max_clips: int = Field(default=12, ge=1)
    """`svbench` writes chains for this many clips from the start of a video."""
    chain_turns: int = Field(default=3, ge=1, le=8)
    """Questions in each `svbench` chain."""
    written_templates: int = Field(default=3, ge=0, le=30)
    """Dialogue templates that a model answers for each video, beside those that labels answer."""
    written_changes: int = Field(default=20, ge=1, le=100)
    """State changes, from the start of a video, at which a model answers those templates."""
    samples: int = Field(default=5, ge=1)
    """Dialogues drawn for each video at export. They cost nothing."""
    screen: bool = True
    """Have the judge look for poor language and sensitive information. Code's own checks always run."""
    seed: int = 0
    """Seeds the choice of tasks, probes and templates, and the dialogues drawn."""

    @field_validator("recipes", mode="before")
    @classmethod
    def _any_spelling(cls, names: Any) -> Any:
        """`OVO_Bench` is `ovo-bench`, and `all` is all six."""
        if not isinstance(names, list):
            return names
        known = {name.replace("-", ""): [name] for name in RECIPE_NAMES} | {"all": RECIPE_NAMES}
        words = (word for name in names for word in str(name).split(","))
        meant = (name for word in words for name in known.get(re.sub(r"[\W_]", "", word.lower()), [word]))
        return list(dict.fromkeys(meant))
