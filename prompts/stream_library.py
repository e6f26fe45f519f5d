"""Reads the streaming recipes and the dialogue queries: the user's file, or else ours."""

import tomllib
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from ..schemas.errors import UsageError
from ..schemas.streaming import QueryLibrary, Recipe
from .loader import Prompts

T = TypeVar("T")


@cache
def load_recipe(name: str, user_dir: str | None = None) -> Recipe:
    def recipe(document: dict[str, Any]) -> Recipe:
        own = document[name]
        tasks = {task: {"name": task, "format": own["format"], **rest} for task, rest in own["tasks"].items()}
        return Recipe.model_validate({**own, "name": name, "tasks": tasks})

    return _read("recipes.toml", user_dir, recipe)


@cache
def load_queries(user_dir: str | None = None) -> QueryLibrary:
    return _read("queries.toml", user_dir, QueryLibrary.model_validate)


def _read(name: str, user_dir: str | None, build: Callable[[dict[str, Any]], T]) -> T:
    path = next(file for folder in Prompts(user_dir).folders if (file := folder / "stream" / name).exists())
    try:
        return build(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except KeyError as error:
        raise UsageError(f"{path} lacks {error}.") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot use {path}: {error}") from None
