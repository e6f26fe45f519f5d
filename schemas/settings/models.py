"""Which model plays which role."""

import re
from typing import Literal

from pydantic import Field, field_validator

from .section import Section

Role = Literal["hear", "see", "write", "judge"]
BackendName = Literal["gemini", "openai", "local"]


class Binding(Section):
    """A role's model. Whatever is unset comes from the preset."""

    backend: BackendName | None = None
    """The back end that serves the role."""
    name: str | None = None
    """The model's name."""
    base_url: str | None = None
    """The address of an OpenAI-compatible server, such as `http://localhost:8000/v1`."""
    inputs: Literal["frames", "frames+audio", "video"] | None = None
    """What an OpenAI-compatible model takes. Unset, `see` gets frames, and other roles frames and audio."""
    max_frames: int = Field(default=64, ge=1)
    """The most frames in one request to an OpenAI-compatible model, unless it takes `video`."""
    max_concurrent: int = Field(default=8, ge=1)
    """The most requests that one process has open to an OpenAI-compatible server."""
    thinking: Literal["minimal", "low", "medium", "high"] | None = None
    """How hard the model thinks."""
    thinking_tokens: int = Field(default=4096, ge=0)
    """Room for thinking, added to each request's output limit."""
    input_usd: float | None = Field(default=None, ge=0)
    """Price of a million input tokens, for a model that the catalogue lacks."""
    output_usd: float | None = Field(default=None, ge=0)
    """Price of a million output tokens, for a model that the catalogue lacks."""

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://[^@?#\s]+", url):
            raise ValueError("must start with http:// or https://, and hold no password or query")
        return url

    def identity(self) -> tuple[str | int | None, ...]:
        """The part that changes replies, and so belongs in cache keys."""
        shown = (self.inputs, self.max_frames) if self.backend == "openai" else ()
        return self.backend, self.name, self.thinking, *shown


class ModelSettings(Section):
    """Which model plays which role."""

    preset: BackendName | None = None
    """The back end of every role without its own. Unset, the workspace's choice or what keys allow."""
    hear: Binding = Binding()
    see: Binding = Binding()
    write: Binding = Binding()
    judge: Binding = Binding()
