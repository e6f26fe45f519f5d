"""The registry of what other packages add through entry points. docs/extending.md has an example of each.

Our own filters, back ends and exporters are entered here in the same form, so nothing is imported before it
is used. A fault in an installed extension becomes an error that names the extension and its package.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from types import UnionType
from typing import Any, get_args

from .errors import CluereelError, UsageError, VideoError


@dataclass(frozen=True, eq=False)
class Registry:
    """The extensions of one kind, by name in lower case."""

    kind: str
    group: str
    built_in: Mapping[str, str]  # "module:object" inside `cluereel`, by name.

    def names(self) -> list[str]:
        """Ours in their own order, and then the installed ones by name. Imports none of them."""
        return list(dict.fromkeys([*self.built_in, *(entry.name.lower() for entry in self._installed())]))

    def load(self, name: str) -> Any:
        """The class or function itself. Raises UsageError if it is unknown, ambiguous or not importable."""
        return _load(self, name)

    def functions(
        self, returns: type | UnionType = object, *, awaited: bool = False
    ) -> dict[str, Callable[..., Any]]:
        """Every function of this kind, each guarded."""
        return {name: self.guarded(name, self.load(name), returns, awaited=awaited) for name in self.names()}

    def guarded(
        self,
        name: str,
        function: Callable[..., Any],
        returns: type | UnionType = object,
        *,
        awaited: bool = False,
        expected: tuple[type[Exception], ...] = (),
    ) -> Callable[..., Any]:
        """`function`, raising VideoError("extension") where it crashes or returns another type.

        With `awaited` the result is an async function. Cluereel's own errors and the `expected` ones pass
        through, so an extension can pause or stop a run.
        """
        if name in self.built_in:
            return function

        @contextmanager
        def named_on_failure() -> Iterator[None]:
            try:
                yield
            except (CluereelError, *expected):
                raise
            except Exception as error:
                raise VideoError("extension", f"The {self.describe(name)} failed: {_cause(error)}") from error

        def checked(result: Any) -> Any:
            if not isinstance(result, returns):
                wanted: Any = (*get_args(returns), returns)[0]
                raise TypeError(f"it must return a {wanted.__name__}, not {type(result).__name__}")
            return result

        def call(*args: Any) -> Any:
            with named_on_failure():
                return checked(function(*args))

        async def await_call(*args: Any) -> Any:
            with named_on_failure():
                result = function(*args)
                return checked(await result if inspect.isawaitable(result) else result)

        return await_call if awaited else call

    def describe(self, name: str) -> str:
        """Such as "filter `portrait` (my-rules 1.0)"."""
        packages = [f"{e.dist.name} {e.dist.version}" for e in self._installed(name) if e.dist]
        return f"{self.kind} `{name}`" + (f" ({', '.join(packages)})" if packages else "")

    def installed(self) -> dict[str, str]:
        """The description of each one that is not ours, by name."""
        return {name: self.describe(name) for name in self.names() if self._installed(name)}

    def _installed(self, name: str | None = None) -> list[EntryPoint]:
        return [entry for entry in _in_group(self.group) if name in (None, entry.name.lower())]


@cache
def _in_group(group: str) -> list[EntryPoint]:
    return sorted(entry_points(group=group), key=lambda entry: entry.name.lower())


@cache
def _load(registry: Registry, name: str) -> Any:
    installed, ours = registry._installed(name), registry.built_in.get(name)
    if len(installed) + bool(ours) > 1:
        raise UsageError(f"The {registry.describe(name)} has a name that is taken. Rename its entry point.")
    if ours:
        return EntryPoint(name, f"cluereel.{ours}", registry.group).load()
    if not installed:
        raise UsageError(f"There is no {registry.kind} {name!r}. Choose from {', '.join(registry.names())}.")
    try:
        if not callable(found := installed[0].load()):
            raise TypeError(f"{installed[0].value} is neither a function nor a class")
    except Exception as error:
        raise UsageError(
            f"The {registry.describe(name)} cannot be loaded: {_cause(error)}. Mend or uninstall its package."
        ) from error
    return found


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:400]


BACKENDS = Registry(
    "back end",
    "cluereel.backends",
    {
        "gemini": "models.gemini.backend:GeminiBackend",
        "openai": "models.openai.backend:OpenAIBackend",
        "local": "models.local.backend:LocalBackend",
    },
)
FILTERS = Registry(
    "filter",
    "cluereel.filters",
    {
        name: f"tasks.filter.rules:{name}"
        for name in ("resolution", "duration", "no_audio", "static", "scene_count", "hard_subtitles")
    },
)
SPEECH_FILTERS = Registry(
    "speech filter",
    "cluereel.speech_filters",
    {name: f"tasks.filter.speech:{name}" for name in ("language", "word_density")},
)
CHECKS = Registry(
    "check",
    "cluereel.checks",
    {
        "evidence": "tasks.check.rules:both_modalities",
        "text": "tasks.check.rules:clean_text",
        "options": "tasks.check.rules:distinct_options",
        "length": "tasks.check.rules:option_length",
        "wording": "tasks.check.rules:shared_wording",
        "odd_one_out": "tasks.check.rules:odd_one_out",
    },
)
ENRICHERS = Registry("script enricher", "cluereel.enrichers", {})
EXPORTERS = Registry(
    "export format",
    "cluereel.exporters",
    {
        "jsonl": "corpus.exporters.jsonl:write",
        "llamafactory": "corpus.exporters.trainers:write_llamafactory",
        "ms-swift": "corpus.exporters.trainers:write_ms_swift",
        "vita": "corpus.exporters.trainers:write_vita",
        "hf": "corpus.exporters.hugging_face:write",
        "webdataset": "corpus.exporters.shards:write",
        "lmms-eval": "corpus.exporters.lmms_eval:write",
        "omnivideo": "corpus.exporters.omnivideo:write",
        "csv": "corpus.exporters.spreadsheet:write",
        "streamingbench": "corpus.exporters.streaming_benchmarks:write_streamingbench",
        "ovo-bench": "corpus.exporters.streaming_ovo:write",
        "svbench": "corpus.exporters.streaming_svbench:write",
        "rtv-bench": "corpus.exporters.streaming_benchmarks:write_rtv_bench",
        "streambench": "corpus.exporters.streaming_benchmarks:write_streambench",
        "videollm-online": "corpus.exporters.streaming_dialogues:write",
    },
)
_STAGES = (FILTERS, SPEECH_FILTERS, ENRICHERS, CHECKS)
REGISTRIES = (*_STAGES, EXPORTERS, BACKENDS)


def stage_extensions() -> list[str]:
    """Describes the installed extensions that shape a video's results, with their versions."""
    return [description for registry in _STAGES for description in registry.installed().values()]


def load_stage_extensions() -> None:
    """Raises UsageError for one that is broken, so that a run stops before it pays for anything."""
    for registry in _STAGES:
        for name in registry.installed():
            registry.load(name)
