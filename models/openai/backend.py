"""Any server that speaks OpenAI's chat completions: vLLM, llama.cpp, Ollama or a hosted one."""

import asyncio
import os
from importlib import import_module
from typing import TYPE_CHECKING

from ...schemas.requests import Reply, Request
from ...schemas.settings import Settings
from ...schemas.settings.models import Binding, Capabilities
from ..backend import Backend, MediaLoader

if TYPE_CHECKING:
    from .server import Server
    from .truncation import TruncationGuard

_TIMEOUT_S = 600.0


class OpenAIBackend(Backend):
    capabilities = Capabilities(may_truncate=True, key_settings=("inputs", "max_frames"))

    def __init__(self, settings: Settings, load_media: MediaLoader, owner: str) -> None:
        super().__init__(settings, load_media, owner)
        self._servers: dict[tuple[object, ...], tuple[Server, TruncationGuard]] = {}
        self._slots: dict[str, asyncio.Semaphore] = {}

    @classmethod
    def server(cls, binding: Binding) -> str | None:
        return (binding.base_url or os.environ.get("OPENAI_BASE_URL", "")).rstrip("/") or None

    @classmethod
    def preload(cls) -> None:
        import_module(".server", __package__)

    async def generate(self, request: Request) -> Reply:
        from .content import chat_content

        binding = request.binding
        server, guard = self._connect(request)
        # Queueing here, before the media is cut and the clock starts, keeps a slow server from timing out.
        async with self._slots.setdefault(server.url, asyncio.Semaphore(binding.max_concurrent)):
            content = await chat_content(request, self.load_media)
            await guard.check_media(request, content)
            limit = request.max_output_tokens + binding.thinking_tokens
            reply = await server.complete(request, content, limit)
            await guard.check_reply(request, content, reply)
        return reply

    async def close(self) -> None:
        for server, _ in self._servers.values():
            await server.close()

    def _connect(self, request: Request) -> "tuple[Server, TruncationGuard]":
        from .server import Server
        from .truncation import TruncationGuard

        key = request.role, request.binding.base_url, request.binding.name
        if key not in self._servers:
            server = Server(request.role, request.binding, self.settings.spend.timeout_s or _TIMEOUT_S)
            self._servers[key] = server, TruncationGuard(server, self.load_media)
        return self._servers[key]
