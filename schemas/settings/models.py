"""Which model plays which role."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from ..errors import UsageError
from ..extensions import BACKENDS
from .section import Section

Role = Literal["hear", "see", "write", "judge"]


def _known_backend(name: str) -> str:
    if (name := name.strip().lower()) not in BACKENDS.names():
        raise ValueError(f"choose from {', '.join(BACKENDS.names())}, or install the package that adds it")
    return name


BackendName = Annotated[str, AfterValidator(_known_backend)]


@dataclass(frozen=True)
class Capabilities:
    """What a back end can do. Callers read these, as `binding.can`, and never compare back-end names."""

    follows_prompts: bool = True
    """False for models too small to write or judge by a prompt, which serve fixed stages from their facts."""
    in_process: bool = False
    """The models run in this process, so requests are free and have no quota."""
    takes_any_media: bool = False
    """Every model takes sound and picture. Otherwise only those bound to `hear` and `see` are known to."""
    has_tiers: bool = False
    """It honours `spend.tier`, and so implements `BatchBackend`."""
    may_truncate: bool = False
    """Its servers may drop what does not fit, so `doctor --live` tries a request of full size."""
    frame_tokens: int = 550
    """What a frame counts as, for a model outside the catalogue. This is 480p in 28 px patches."""
    max_videos: int | None = None
    """The most video clips in one request."""
    key_settings: tuple[str, ...] = ()
    """The fields of `Binding`, beside name and thinking level, that change its replies."""


class Binding(Section):
    """A role's model. Whatever is unset comes from the preset."""

    backend: BackendName | None = None
    """The back end that serves the role: `gemini`, `openai`, `local`, or one that is installed."""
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
    temperature: float | None = Field(default=None, ge=0, le=2)
    """For an OpenAI-compatible server. Unset, 0.7 for `write` and 0.2 for the others; none to OpenAI."""
    check_tokens: bool = True
    """Stop when an OpenAI-compatible server's token counts show that it dropped text or media."""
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

    @property
    def can(self) -> Capabilities:
        """Reading this imports no SDK."""
        name = str(self.backend)
        if not isinstance(declared := getattr(BACKENDS.load(name), "capabilities", None), Capabilities):
            raise UsageError(f"The {BACKENDS.describe(name)} must subclass cluereel.models.backend.Backend.")
        return declared

    def identity(self) -> tuple[str | float | None, ...]:
        """The part that changes replies, and so belongs in cache keys."""
        declared = (getattr(self, name) for name in self.can.key_settings)
        sampling = () if self.temperature is None else (self.temperature,)
        return self.backend, self.name, self.thinking, *declared, *sampling


class ModelSettings(Section):
    """Which model plays which role."""

    preset: BackendName | None = None
    """The back end of every role without its own. Unset, the workspace's choice or what keys allow."""
    hear: Binding = Binding()
    see: Binding = Binding()
    write: Binding = Binding()
    judge: Binding = Binding()
