"""Any server that speaks OpenAI's chat completions: vLLM, llama.cpp, Ollama or a hosted one."""

import os

from ...schemas.requests import Reply, Request
from ...schemas.settings import Settings
from ...schemas.settings.models import Binding, Capabilities
from ..backend import Backend, MediaLoader


class OpenAIBackend(Backend):
    capabilities = Capabilities(key_settings=("inputs", "max_frames"))

    def __init__(self, settings: Settings, load_media: MediaLoader, owner: str) -> None:
        from .server import Servers

        self._servers = Servers(settings, load_media)

    @classmethod
    def server(cls, binding: Binding) -> str | None:
        return (binding.base_url or os.environ.get("OPENAI_BASE_URL", "")).rstrip("/") or None

    async def generate(self, request: Request) -> Reply:
        return await self._servers.generate(request)

    async def close(self) -> None:
        await self._servers.close()
