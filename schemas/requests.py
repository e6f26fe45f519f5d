"""One call to a model and what came back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel

from .digest import digest
from .script import Span
from .settings.models import Binding, Role


class Media(Span, frozen=True):  # pyright: ignore[reportGeneralTypeIssues]
    """A stretch of a proxy, by reference: bytes are cut only when a back end needs them.

    A picture starts on a whole second, because the proxy has one frame a second.
    """

    path: str
    kind: Literal["both", "audio", "visual"]


Part = str | Media


@dataclass(frozen=True)
class Request:
    """`parts` hold shared material first and the instruction last, which makes prefixes cacheable."""

    video_id: str
    stage: str  # The prompt's name, such as "script/transcript".
    role: Role
    binding: Binding
    parts: tuple[Part, ...]
    reply_schema: dict[str, Any]
    max_output_tokens: int  # For the answer alone; the binding adds its allowance for thinking.
    attempt: int = 0
    variant: Any = None  # Settings of the back end that change its reply.
    server: str | None = None  # Its address, where that tells two models of one name apart.
    # What the prompt was rendered from, for models too small to follow a prompt.
    facts: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        """Names the stored reply. Any change to this makes users pay again."""
        parts = [
            part
            if isinstance(part, str)
            else {"path": part.path, "kind": part.kind, "start_s": part.start_s, "end_s": part.end_s}
            for part in self.parts
        ]
        server = [self.server] if self.server else []
        return digest(self.binding.identity(), parts, self.reply_schema, self.attempt, self.variant, *server)


class Usage(BaseModel):
    input_tokens: int = 0  # Includes the cached ones.
    cached_tokens: int = 0
    output_tokens: int = 0
    thinking_tokens: int = 0


class Reply(BaseModel):
    """Anything a model answered, usable or not. It is stored before it is parsed."""

    text: str = ""
    finish: Literal["complete", "cut_off", "blocked", "empty"] = "complete"
    detail: str = ""  # The service's own word for the finish, such as PROHIBITED_CONTENT.
    usage: Usage = Usage()
    model_version: str = ""
    tier: Literal["standard", "flex", "batch"] = "standard"
    # Filled in by the dispatcher.
    stage: str = ""
    model: str = ""
    cost_usd: float = 0.0
