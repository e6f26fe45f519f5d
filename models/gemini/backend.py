"""Gemini: the Developer API, or Vertex where the environment says so."""

from collections.abc import Sequence
from importlib import import_module

from ...schemas.errors import UsageError
from ...schemas.requests import Reply, Request
from ...schemas.settings import Settings
from ...schemas.settings.models import Capabilities
from ..backend import Backend, MediaLoader
from .access import is_configured


class GeminiBackend(Backend):
    capabilities = Capabilities(takes_any_media=True, has_tiers=True, frame_tokens=280, max_videos=10)

    def __init__(self, settings: Settings, load_media: MediaLoader, owner: str) -> None:
        from .client import GeminiClient

        self.require()
        self._client = GeminiClient(settings, load_media, owner)

    @classmethod
    def require(cls) -> None:
        if not is_configured():
            raise UsageError(
                "This workspace uses Gemini, and neither GEMINI_API_KEY nor Vertex settings are present. "
                "Set the key, or change models with --models local."
            )

    @classmethod
    def preload(cls) -> None:
        import_module(".client", __package__)

    async def generate(self, request: Request) -> Reply:
        return await self._client.generate(request)

    async def release(self, video_id: str) -> None:
        await self._client.release(video_id)

    async def close(self) -> None:
        await self._client.close()

    async def submit_batch(self, label: str, requests: Sequence[Request]) -> str:
        return await self._client.batches.submit(label, requests)

    async def find_batch(self, label: str) -> str | None:
        return await self._client.batches.find(label)

    async def poll_batch(self, name: str) -> dict[str, Reply] | None:
        return await self._client.batches.poll(name)
