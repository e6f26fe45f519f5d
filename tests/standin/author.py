"""Makes up the content of the stand-in's replies, from nothing but the request it received."""

import importlib
import random
from functools import cache
from pathlib import Path

_AUTHORS = {}


def author(title):
    """Registers `function(prompt, schema, media) -> dict` for replies whose schema has this title."""

    def register(function):
        _AUTHORS[title] = function
        return function

    return register


def compose(prompt, schema, media):
    _load_authors()
    if function := _AUTHORS.get(schema.get("title")):
        return function(prompt, schema, media)
    return _conforming(schema, schema, draws(prompt, media))


def draws(text, media=()):
    """Repeatable for one request, and different for each video."""
    return random.Random(text + "".join(seen.digest for seen in media))


@cache
def _load_authors():
    for path in sorted(Path(__file__).parent.glob("author_*.py")):
        importlib.import_module(f"{__package__}.{path.stem}")


def _conforming(schema, root, rng):
    """Any value that fits the schema."""
    if "$ref" in schema:
        return _conforming(root["$defs"][schema["$ref"].rpartition("/")[2]], root, rng)
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if "anyOf" in schema:
        return _conforming(schema["anyOf"][0], root, rng)
    match str(schema.get("type", "string")).lower():
        case "object":
            return {name: _conforming(part, root, rng) for name, part in schema.get("properties", {}).items()}
        case "array":
            return [_conforming(schema.get("items", {}), root, rng) for _ in range(schema.get("minItems", 1))]
        case "integer" | "number":
            return schema.get("minimum", 1)
        case "boolean":
            return rng.random() < 0.5
        case "null":
            return None
    return f"text {rng.randrange(10**6)}"
