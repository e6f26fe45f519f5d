"""Streaming questions and dialogues."""

from .section import Section


class StreamSettings(Section):
    """Streaming questions and dialogues."""

    recipes: list[str] = []
    """Recipes that `run` and `collect` also make."""
