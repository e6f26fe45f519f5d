"""The back end whose models run inside the process, at no cost and with no key."""

import asyncio
from importlib.util import find_spec
from typing import Any

from ...schemas.errors import UsageError
from ...schemas.requests import Reply, Request
from ...schemas.settings import Settings
from ...schemas.settings.models import Capabilities
from ..backend import Backend, MediaLoader


class LocalBackend(Backend):
    """The models stay loaded for the next run in this process."""

    capabilities = Capabilities(follows_prompts=False, in_process=True)

    def __init__(self, settings: Settings, load_media: MediaLoader, owner: str) -> None:
        self.require()
        from .replies import Responder

        self._responder = Responder(settings, load_media)
        # Requests wait here before their media is cut, so a queue of them holds no memory.
        self._lock = asyncio.Lock()

    @classmethod
    def require(cls) -> None:
        if missing := [name for name in ("torch", "transformers", "faster_whisper") if not find_spec(name)]:
            raise UsageError(
                f"The local models need {', '.join(missing)}. In the checkout, run pip install '.[local]' or "
                "use uv run --extra local. Or set GEMINI_API_KEY and use --models gemini."
            )

    @classmethod
    def variant(cls, settings: Settings, stage: str) -> Any:
        return settings.local.identity(stage)

    async def generate(self, request: Request) -> Reply:
        async with self._lock:
            content = await self._responder.reply_to(request)
        return Reply(text=content.model_dump_json(), model_version=str(request.binding.name))
