"""The interface of a filter: `filter(video, settings)` returns a Verdict, or None where it does not apply.

Filters are plain functions, listed in the registry. Those that may be slow run in the CPU pool.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from ...schemas.errors import VideoError
from ...schemas.extensions import Registry
from ...schemas.measurements import Measurements
from ...schemas.script import Transcript
from ...schemas.settings import Settings
from ...schemas.verdict import Verdict
from ...schemas.video import Source

Result = TypeVar("Result", bound=BaseModel)


@dataclass
class Video:
    """What a filter is shown."""

    source: Source
    measured: Measurements
    open_proxy: Callable[[], AbstractContextManager[Path]]
    """Gives the 1 fps copy with sound as a local file, which lasts until the context ends."""
    transcript: Transcript = field(default_factory=Transcript)
    """Empty until the speech filters."""

    def stored(self, name: str, inputs: Any, kind: type[Result], compute: Callable[[], Result]) -> Result:
        """`compute()`. In a run, the workspace keeps the result for these inputs."""
        return compute()


def apply_filters(
    registry: Registry, video: Video, settings: Settings, names: Iterable[str] | None = None
) -> Iterator[Verdict]:
    """The verdicts of the named filters, or of all, in order, each under its filter's name.

    A filter that crashes gives an error.
    """
    filters = registry.functions(Verdict | None)
    for name in filters if names is None else names:
        try:
            verdict = filters[name](video, settings)
        except VideoError as error:
            verdict = Verdict(check=name, outcome="error", reason=error.message)
        if verdict:
            yield verdict.model_copy(update={"check": name})
