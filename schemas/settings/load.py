"""Builds settings from a TOML file, `CLUEREEL_*` variables and overrides; the later wins."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from ..errors import UsageError
from . import Section, Settings

MAX_CONFIG_BYTES = 1_000_000
_REMOVED = ("checks_hits_to_reject", "checks_open_hits_to_reject", "checks_misses_to_pass")


def leaves(section: type[Section] = Settings, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            yield from leaves(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name, field


def load_settings(config: str | Path | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
    """`overrides` may be nested, or use dotted names such as `qa.per_video`."""
    return _layered(_read_config(config) if config else {}, _environment(), overrides or {})


def stored_settings(stored: Mapping[str, Any]) -> Settings:
    """From dotted names in a workspace alone. Settings that have since been removed are passed over."""
    tables = {name for name, field in leaves() if get_origin(field.annotation) is dict}
    known = (name for name in stored if _plain(name) in _fields() or name.rpartition(".")[0] in tables)
    return _layered({name: stored[name] for name in known})


def _layered(*layers: Mapping[str, Any]) -> Settings:
    nested: dict[str, Any] = {}
    for layer in layers:
        for name, value in _flatten(layer):
            _assign(nested, name, value)
    try:
        return Settings.model_validate(nested)
    except ValidationError as error:
        faults = map(_fault, error.errors())
        raise UsageError("Wrong setting: " + "; ".join(faults)) from None


def explicit(settings: Settings) -> dict[str, Any]:
    """What was really set, by dotted name. `load_settings(overrides=...)` restores it."""
    return dict(_flatten(settings.model_dump(mode="json", exclude_unset=True)))


def all_values(settings: Settings) -> dict[str, Any]:
    """Every setting by dotted name, defaults included."""
    return dict(_flatten(settings.model_dump(mode="json")))


def setting_name(typed: str) -> str:
    """The dotted name of a setting, a section or a table's entry, in any spelling."""
    dotted = (name.split(".") for name, _ in leaves())
    known = {_plain(".".join(path[:end])): ".".join(path[:end]) for path in dotted for end in (1, 2, 3)}
    table, _, entry = typed.rpartition(".")
    if (owner := _fields().get(_plain(table))) and get_origin(owner[1].annotation) is dict:
        return f"{owner[0]}.{entry}"
    if _plain(typed) not in known:
        raise UsageError(f"There is no setting {typed!r}.{_suggestion(typed)}")
    return known[_plain(typed)]


def changed(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    return load_settings(overrides={**explicit(settings), **dict(_flatten(overrides))})


def _fault(error: ErrorDetails) -> str:
    value = repr(error["input"])[:60]
    # An address may hold a password.
    shown = "" if "://" in value else f" = {value}"
    return f"{'.'.join(map(str, error['loc']))}{shown}: {error['msg']}"


def _read_config(path: str | Path) -> dict[str, Any]:
    try:
        if Path(path).stat().st_size > MAX_CONFIG_BYTES:
            raise ValueError("it is larger than 1 MB")
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"Cannot read the settings in {path} as UTF-8 TOML: {error}") from None


def _environment() -> dict[str, str]:
    """Other `CLUEREEL_` variables hold secrets and the like, so only near misses count as misspelt."""
    named = {key.removeprefix("CLUEREEL_"): v for key, v in os.environ.items() if key.startswith("CLUEREEL_")}
    return {
        name: value
        for name, value in named.items()
        if value and difflib.get_close_matches(_plain(name), _fields(), cutoff=0.88)
    }


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _plain(name: str) -> str:
    return re.sub(r"[\s._-]+", "_", name.strip().lower())


@cache
def _fields() -> dict[str, tuple[str, FieldInfo]]:
    return {_plain(name): (name, field) for name, field in leaves()}


def _assign(nested: dict[str, Any], name: str, value: Any) -> None:
    table, _, entry = name.rpartition(".")
    if known := _fields().get(_plain(name)):
        path, value = known[0].split("."), _typed(value, known[1])
    elif (known := _fields().get(_plain(table))) and get_origin(known[1].annotation) is dict:
        path = [*known[0].split("."), entry]
    else:
        raise UsageError(f"There is no setting {name!r}.{_suggestion(name)}")
    for section in path[:-1]:
        nested = nested.setdefault(section, {})
    nested[path[-1]] = value


def _typed(value: Any, field: FieldInfo) -> Any:
    """Pydantic reads numbers and booleans from text; this reads lists, choices and `none`."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    kinds = get_args(field.annotation)
    if get_origin(field.annotation) is list:
        return [word.strip(" \"'") for word in re.split("[,;]", text.strip("[]")) if word.strip()]
    if type(None) in kinds and text.lower() in ("", "none", "null"):
        return None
    choices = {*kinds, *(choice for kind in kinds for choice in get_args(kind))}
    return text.lower() if text.lower() in choices else text


def _suggestion(name: str) -> str:
    plain = _plain(name)
    if plain in _REMOVED:
        return " It was removed; checks.max_odds now sets how strict the gate is."
    close = [key for key in _fields() if key.endswith(f"_{plain}")]
    close = close or difflib.get_close_matches(plain, _fields(), n=1)
    return f" Did you mean {_fields()[close[0]][0]!r}?" if close else " docs/settings.md lists them."
