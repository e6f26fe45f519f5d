"""Opens a back end by name. Each is imported only when used, since their libraries load slowly."""

from importlib import import_module

from ..schemas.settings import Settings
from .backend import Backend, MediaLoader

_CLASSES = {
    "gemini": (".gemini.backend", "GeminiBackend"),
    "openai": (".openai.backend", "OpenAIBackend"),
    "local": (".local.backend", "LocalBackend"),
}


def open_backend(name: str, settings: Settings, load_media: MediaLoader, owner: str) -> Backend:
    module, kind = _CLASSES[name]
    return getattr(import_module(module, __package__), kind)(settings, load_media, owner)
