"""The interface of a back end, the errors that the dispatcher acts on, and helpers for remote ones."""

import contextlib
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

from ..schemas.requests import Media, Reply, Request
from ..schemas.settings import Settings
from ..schemas.settings.models import Binding, Capabilities

_WANTED_DESCRIPTORS = 10_240  # The most that macOS grants.
_MAX_MESSAGE_CHARACTERS = 400


@dataclass(frozen=True)
class Blob:
    data: bytes
    mime_type: str


MediaLoader = Callable[[Media], Awaitable[Blob]]


class Backend(ABC):
    """Serves requests to one kind of model. A subclass needs only `generate`.

    Its module is imported whenever settings name it, so it should import its SDK only in `__init__`. Each
    process of a run builds one instance, which the dispatcher calls for many requests at once.
    """

    capabilities: ClassVar[Capabilities] = Capabilities()
    defaults: ClassVar[Mapping[str, Any]] = {}
    """Fields of `Binding` for every role, such as `name`, `input_usd` and `output_usd`."""

    def __init__(self, settings: Settings, load_media: MediaLoader, owner: str) -> None:
        """`load_media` cuts a request's clips. `owner` is a short id of the workspace, to mark uploads."""
        self.settings = settings
        self.load_media = load_media

    @classmethod
    def require(cls) -> None:
        """Raises UsageError, before a run does any work, if a key or library is missing."""
        return

    @classmethod
    def preload(cls) -> None:
        """Imports libraries that load slowly. A run may call it while it waits for its Prefect server."""
        return

    @classmethod
    def variant(cls, settings: Settings, stage: str) -> Any:
        """The settings outside `models` that change this stage's replies, for the request's key."""
        return None

    @classmethod
    def server(cls, binding: Binding) -> str | None:
        """The address that the user chose for the model, if any, without a trailing slash.

        It is part of the request's key. A model on a loopback address needs no price, and counts as free.
        """
        return None

    @abstractmethod
    async def generate(self, request: Request) -> Reply:
        """One try, with a timeout and no retry.

        Whatever the model answered is a Reply, even when blocked or cut off. Otherwise raises
        Transient or RateLimited (try again), Paused (daily quota, no credit), VideoError (this request
        can never work) or UsageError (wrong key, retired model).
        """

    async def release(self, video_id: str) -> None:
        """Deletes what was uploaded for the video, whose task has ended."""
        return

    async def close(self) -> None:
        """Ends the run's connections."""
        return


@runtime_checkable
class BatchBackend(Protocol):
    async def submit_batch(self, label: str, requests: Sequence[Request]) -> str:
        """Start one job for requests to one model, and return its name. Not idempotent."""
        ...

    async def find_batch(self, label: str) -> str | None:
        """The name of the job that was submitted under this label."""
        ...

    async def poll_batch(self, name: str) -> dict[str, Reply] | None:
        """None while it runs, then the replies by request key. Requests that failed or expired are absent."""
        ...


class Transient(Exception):
    """A timeout, lost connection or 5xx. `maybe_billed` when the model may have done the work."""

    def __init__(self, message: str, *, maybe_billed: bool = False) -> None:
        super().__init__(message)
        self.maybe_billed = maybe_billed


class RateLimited(Transient):
    """A per-minute 429. The limits are the quotas that the service named as exceeded."""

    def __init__(
        self,
        message: str,
        retry_s: float | None = None,
        token_limit: int | None = None,
        request_limit: int | None = None,
    ) -> None:
        super().__init__(message)
        self.retry_s = retry_s
        self.token_limit = token_limit
        self.request_limit = request_limit


class NoRoom(RateLimited):
    """The file store is full until other videos of this run end. Only this request should wait."""


def allow_many_connections() -> None:
    """Each waiting request holds a socket, and the usual soft limit is 1,024 files (256 on macOS)."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _WANTED_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _WANTED_DESCRIPTORS)
        if 0 <= soft < wanted:
            with contextlib.suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def redact(message: object, *secrets: str | None) -> str:
    """One short line without the secrets, or the parts of an address that grant access."""
    text = str(message)
    for secret in secrets:
        if secret and secret.strip():
            text = text.replace(secret.strip(), "[key]")
    text = " ".join(text[: 10 * _MAX_MESSAGE_CHARACTERS].split())
    text = re.sub(r"(?<=://)[^/\s]*@|(?<=\S)\?\w+=[^\s'\"]*", "", text)
    return text[:_MAX_MESSAGE_CHARACTERS]
