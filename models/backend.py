"""What every back end offers, and how it reports trouble that the dispatcher can act on."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from ..schemas.requests import Media, Reply, Request


@dataclass(frozen=True)
class Blob:
    data: bytes
    mime_type: str


MediaLoader = Callable[[Media], Awaitable[Blob]]


class Backend(Protocol):
    """Built as `Backend(settings, load_media, owner)`; `owner` marks this workspace's uploads."""

    async def generate(self, request: Request) -> Reply:
        """One try, with a timeout and no retry.

        Whatever the model answered is a Reply, even when blocked or cut off. Otherwise raises
        Transient or RateLimited (try again), Paused (daily quota, no credit), VideoError (this request
        can never work) or UsageError (wrong key, retired model).
        """
        ...

    async def release(self, video_id: str) -> None:
        """Delete the video's uploads."""
        ...

    async def close(self) -> None: ...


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
