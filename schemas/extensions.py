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
from typing import Any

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

    def functions(self, returns: type = object, *, awaited: bool = False) -> dict[str, Callable[..., Any]]:
        """Every function of this kind, each guarded."""
        return {name: self.guarded(name, self.load(name), returns, awaited=awaited) for name in self.names()}

    def guarded(
        self,
        name: str,
        function: Callable[..., Any],
        returns: type = object,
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
                raise TypeError(f"it must return a {returns.__name__}, not {type(result).__name__}")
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

    def installed(self) -> list[str]:
        """Describes each one that is not ours, with its package's version. Empty if there are none."""
        return [self.describe(name) for name in self.names() if self._installed(name)]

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
CHECKS = Registry("check", "cluereel.checks", {})
ENRICHERS = Registry("script enricher", "cluereel.enrichers", {})
