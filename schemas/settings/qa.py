"""How questions are written."""

from pydantic import Field, NonNegativeFloat, field_validator

from ..languages import ENGLISH, language_tag, primary
from .section import Section

SOURCE = "source"


class QaSettings(Section):
    """How questions are written."""

    language: str = ENGLISH
    """Of descriptions, questions and answers: a code such as `zh`, or `source` for each video's own."""
    per_video: int | None = Field(default=None, ge=1, le=200)
    """The most questions kept of each video, all episodes together. Unset, it follows the length."""
    per_minute: float = Field(default=8, gt=0, le=60)
    """Questions to aim for in each minute of video, unless `qa.per_video` is set."""
    episodes: bool = True
    """Off, questions on a long video are written on the whole of it, for models with a long context."""
    max_episode_s: int = Field(default=180, ge=15, le=1800)
    """A longer video is cut into episodes of at most this length, and at least a third of it."""
    per_family: int = Field(default=4, ge=1, le=4)
    """The most questions to keep from one family. Fewer gives more variety, and each costs more."""
    mcq_share: float = Field(default=0.3, ge=0, le=1)
    """The share that is multiple choice; the rest is open."""
    tasks: list[str] = []
    """The tasks to write. Empty means all."""
    weights: dict[str, NonNegativeFloat] = {}
    """Multiplies a task's share of the families, and of an export. It is 1 unless given."""
    clue_guided: bool = True
    """Off, every task is written in one step (an ablation)."""
    timing_margin_s: float = Field(default=1.0, ge=0, le=10)
    """How far the times of two events could be off, together, without changing an overlap or an order."""
    tasks_per_request: int = Field(default=8, ge=1)
    """Tasks whose clues are mined in one request."""
    questions_per_request: int = Field(default=45, ge=1)
    """Families that are written in one request."""
    seed: int = 0
    """Seeds the choice of formats and the shuffling of options."""

    @field_validator("language")
    @classmethod
    def _any_spelling(cls, text: str) -> str:
        if tag := SOURCE if text.strip().lower() == SOURCE else language_tag(text):
            return tag
        raise ValueError(f"{text!r} is no language. Give a code such as zh, ja or pt-BR, or `source`")

    def language_for(self, spoken: str | None) -> str:
        """The language to write in, for a video whose speech is in `spoken`. Without speech it is English."""
        if self.language != SOURCE:
            return self.language
        tag = language_tag(spoken or ENGLISH) or ENGLISH
        return ENGLISH if primary(tag) == ENGLISH else tag
