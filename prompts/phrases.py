"""Reads the wording that code puts into questions, dialogues and exports, in each language."""

from functools import cache

from ..schemas.languages import ENGLISH, fallbacks, language_name, primary
from ..schemas.phrases import Phrases
from ..schemas.streaming import QueryLibrary
from .loader import Prompts, read_toml
from .stream_library import load_queries


@cache
def load_phrases(language: str = ENGLISH, user_dir: str | None = None) -> Phrases:
    """From the user's `languages/CODE.toml`, or else ours. A language that has neither gets English's."""
    prompts = Prompts(user_dir)
    tag = next((tag for tag in fallbacks(language) if prompts.find(f"languages/{tag}.toml")), ENGLISH)
    known = {"language": language, "is_translated": primary(tag) == primary(language)}
    return read_toml(prompts, f"languages/{tag}.toml", lambda own: Phrases.model_validate(own | known))


def dialogue_queries(language: str = ENGLISH, user_dir: str | None = None) -> QueryLibrary:
    return load_phrases(language, user_dir).dialogue or load_queries(user_dir)


def untranslated(language: str) -> str:
    """The cause and the remedy, for a language that has no phrases."""
    return f"there are no phrases in {language_name(language)}; add languages/{language}.toml to prompts.dir"
