"""What an export holds."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt

from ..times import parse_time
from .section import Section


def _thousands(size: Any) -> Any:
    return re.sub(r"(?<=\d) ?[kK]$", "000", size) if isinstance(size, str) else size


def _seconds(time: Any) -> Any:
    return parse_time(time) if isinstance(time, str) else time


def _formats(names: Any) -> Any:
    if not isinstance(names, list):
        return names
    return ["mcq" if (word := str(name).lower()).startswith(("mc", "multiple")) else word for name in names]


class ExportSettings(Section):
    """What an export holds."""

    tasks: list[str] = []
    """Only questions of these tasks. Empty means all."""
    formats: Annotated[list[Literal["open", "mcq"]], BeforeValidator(_formats)] = []
    """Only open, or only multiple-choice, questions. Empty means both."""
    licences: list[str] = []
    """Only videos under these licences, such as `cc-by,cc0`. `none` is those that state none."""
    categories: list[str] = []
    """Only videos of these categories. `none` is those that have none."""
    min_duration_s: Annotated[NonNegativeFloat | None, BeforeValidator(_seconds)] = None
    """Only videos of at least this length, in seconds or as MM:SS."""
    max_duration_s: Annotated[NonNegativeFloat | None, BeforeValidator(_seconds)] = None
    """Only videos of at most this length, in seconds or as MM:SS."""
    reviewed: bool | None = None
    """On, only items that a person accepted. Off, only the others. Unset, all."""
    videos: Literal["copy", "link", "none"] = "copy"
    """How originals get into an export. `link` makes hard links where it can; `none` writes only the text."""
    restricted_videos: bool = False
    """On, `hf` also holds the files of videos whose stated licence is not known to allow publishing."""
    clip_size: int = Field(default=480, ge=16)
    """The longest short side, in pixels, of an episode or any other video that has to be encoded anew."""
    max_frames: int | None = Field(default=None, ge=2)
    """The most frames that a trainer takes from a video. Unset, the paper's number for each model."""
    max_tokens: int | None = Field(default=None, ge=1024)
    """The trainer's context. Unset, the paper's for each model."""
    keep_all: bool = False
    """On, nothing is held back as a duplicate, for the task mix or for what its options give away."""
    task_cap: float = Field(default=1.5, ge=1)
    """A task keeps at most this many times the items of the median task, after `qa.weights`."""
    task_share: float = Field(default=0.3, ge=0, le=1)
    """No task is cut below this share of its split's accepted items."""
    task_floor: int = Field(default=10, ge=0)
    """No task is cut below this many items, so small exports lose nothing to the cap."""
    subsets: list[Annotated[PositiveInt, BeforeValidator(_thousands)]] = []
    """Sizes of nested, task-balanced subsets of the training split, such as `10K,25K,50K`."""
    seed: int = 0
    """Seeds which items a cap or subset takes, and the order of training rows."""
