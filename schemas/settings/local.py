"""The models that run inside the process."""

from typing import Literal

from pydantic import Field

from .section import Section


class LocalSettings(Section):
    """The models that run inside the process."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where the models run. `auto` takes an NVIDIA GPU if there is one."""
    sound_tagger: str | None = None
    """An AudioSet classifier, by hub name or folder. Unset, sounds come from Whisper's non-speech tags."""
    sound_threshold: float = Field(default=0.3, gt=0, lt=1)
    """The tagger's least confidence for a sound to be logged."""

    def identity(self, stage: str) -> tuple[str, float] | None:
        """The part that changes this stage's replies, and so belongs in its cache key."""
        hears_sounds = stage == "script/sounds" or not stage.startswith("script/")
        return (self.sound_tagger, self.sound_threshold) if self.sound_tagger and hears_sounds else None
