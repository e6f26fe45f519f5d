"""Renders prompt templates, the user's before ours."""

import tomllib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from jinja2 import FileSystemLoader, StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from ..schemas.digest import digest
from ..schemas.errors import UsageError
from ..schemas.times import clock

T = TypeVar("T")
_NO_TAGS = str.maketrans("<>", "‹›")


class _Trusted(str):
    """Prompt text of ours or the user's, as opposed to text from a video or a model."""


def _as_data(value: Any) -> str:
    """Keeps a value on one line and free of tags, so that it cannot pose as part of the prompt."""
    return value if isinstance(value, _Trusted) else " ".join(str(value).split()).translate(_NO_TAGS)


class Prompts:
    def __init__(self, user_dir: str | None = None) -> None:
        if user_dir and not Path(user_dir).expanduser().is_dir():
            raise UsageError(f"prompts.dir is not a folder: {user_dir}")
        self.folders = [*([Path(user_dir).expanduser()] if user_dir else []), Path(__file__).parent]
        self._templates = SandboxedEnvironment(
            loader=FileSystemLoader(self.folders, encoding="utf-8-sig"),
            undefined=StrictUndefined,
            finalize=_as_data,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        self._templates.filters.update(clock=clock, trusted=lambda text: _Trusted(text.strip()))

    def render(self, name: str, /, **facts: Any) -> str:
        """`name` is a path without `.jinja`, such as `script/transcript`."""
        try:
            return self._templates.get_template(f"{name}.jinja").render(facts).strip()
        except TemplateError as error:
            raise UsageError(f"The prompt {name}.jinja cannot be rendered: {error}") from None

    def find(self, name: str) -> Path | None:
        """The user's file of that name, or else ours."""
        return next((file for folder in self.folders if (file := folder / name).exists()), None)

    @cached_property
    def versions(self) -> dict[str, str]:
        """A short hash of each template and task definition in force."""
        return {
            path.relative_to(folder).as_posix(): digest(path.read_bytes().hex(), length=8)
            for folder in reversed(self.folders)
            for path in sorted(folder.rglob("*"))
            if path.suffix in (".jinja", ".toml")
        }


def read_toml(prompts: Prompts, name: str, build: Callable[[dict[str, Any]], T]) -> T:
    """What `build` makes of a definition file. Its faults are raised as UsageError, with the path."""
    path = prompts.find(name) or Path(name)
    try:
        return build(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except KeyError as error:
        raise UsageError(f"{path} lacks {error}.") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot use {path}: {error}") from None
