"""What the process that starts a flow hands to it, and that is unfit for Prefect's stored parameters."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from ...schemas.summary import RunSummary
from ...schemas.video import Source

OnProgress = Callable[[RunSummary], None]


@dataclass(frozen=True)
class Caller:
    on_progress: OnProgress | None = None
    # Thousands of paths would pass the size limit of parameters, and URLs may be signed.
    sources: Iterable[Source] | None = None


_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


def caller() -> Caller:
    return _caller.get() or Caller()


@contextmanager
def calling(on_progress: OnProgress | None = None, sources: Iterable[Source] | None = None) -> Iterator[None]:
    token = _caller.set(Caller(on_progress, sources))
    try:
        yield
    finally:
        _caller.reset(token)
