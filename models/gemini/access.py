"""Which Gemini service the environment selects. Importing this does not load the SDK."""

import os

KEY_VARIABLES = ("GOOGLE_API_KEY", "GEMINI_API_KEY")


def uses_vertex() -> bool:
    chosen = os.environ.get("GOOGLE_GENAI_USE_ENTERPRISE", os.environ.get("GOOGLE_GENAI_USE_VERTEXAI", ""))
    return chosen.lower() in ("true", "1")


def keys() -> list[str]:
    return [key for name in KEY_VARIABLES if (key := os.environ.get(name, "").strip())]


def is_configured() -> bool:
    return uses_vertex() or bool(keys())
