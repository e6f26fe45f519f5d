"""Reads the streaming recipes and the dialogue queries: the user's file, or else ours."""

from functools import cache
from typing import Any

from ..schemas.streaming import QueryLibrary, Recipe
from .loader import Prompts, read_toml


@cache
def load_recipe(name: str, user_dir: str | None = None) -> Recipe:
    def recipe(document: dict[str, Any]) -> Recipe:
        own = document[name]
        tasks = {task: {"name": task, "format": own["format"], **rest} for task, rest in own["tasks"].items()}
        return Recipe.model_validate({**own, "name": name, "tasks": tasks})

    return read_toml(Prompts(user_dir), "stream/recipes.toml", recipe)


@cache
def load_queries(user_dir: str | None = None) -> QueryLibrary:
    return read_toml(Prompts(user_dir), "stream/queries.toml", QueryLibrary.model_validate)
