"""Stable hashes for cache keys, ids and seeds."""

import hashlib
import json
import random
from typing import Any

from pydantic_core import to_jsonable_python


def digest(*parts: Any, length: int = 24) -> str:
    text = json.dumps(to_jsonable_python(parts), sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def seeded(*parts: Any) -> random.Random:
    """A generator that gives the same draws for the same parts, in any process."""
    return random.Random(digest(*parts))
