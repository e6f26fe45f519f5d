"""Which model plays which role."""

from typing import Literal

from pydantic import Field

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
    """The address of an OpenAI-compatible server."""
    thinking: Literal["minimal", "low", "medium", "high"] | None = None
    """How hard the model thinks."""
    thinking_tokens: int = Field(default=4096, ge=0)
    """Room for thinking, added to each request's output limit."""
    input_usd: float | None = Field(default=None, ge=0)
    """Price of a million input tokens, for a model that the catalogue lacks."""
    output_usd: float | None = Field(default=None, ge=0)
    """Price of a million output tokens, for a model that the catalogue lacks."""

    def identity(self) -> tuple[str | None, ...]:
        """The part that changes replies, and so belongs in cache keys."""
        return self.backend, self.name, self.thinking


class ModelSettings(Section):
    """Which model plays which role."""

    preset: BackendName | None = None
    """The back end of every role without its own. Unset, the workspace's choice or what keys allow."""
    hear: Binding = Binding()
    see: Binding = Binding()
    write: Binding = Binding()
    judge: Binding = Binding()
