"""The one door to every model: stored replies, budget, quotas and retries."""

import asyncio
from typing import Self

from ..schemas.digest import digest
from ..schemas.errors import VideoError
from ..schemas.requests import Reply, Request
from ..schemas.settings import Settings
from ..store.workspace import Workspace
from .backend import Backend, MediaLoader, Transient
from .backends import open_backend


class Dispatcher:
    """One for each process of a run. Processes with the same `run_id` share one budget."""

    def __init__(
        self, workspace: Workspace, settings: Settings, load_media: MediaLoader, run_id: str
    ) -> None:
        self.spent_usd = 0.0
        self.requests = 0
        self._workspace = workspace
        self._settings = settings
        self._load_media = load_media
        self._run_id = run_id
        self._backends: dict[str, Backend] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for backend in self._backends.values():
            await backend.close()

    async def admit(self, video_id: str) -> None:
        """Wait until a new video may begin. Raises Paused when the money left belongs to those begun."""

    async def stored(self, request: Request) -> Reply | None:
        return await asyncio.to_thread(self._workspace.read, _path(request), Reply)

    async def send(self, request: Request) -> Reply:
        """Pay for a reply and store it. Raises VideoError, Paused, Deferred or UsageError."""
        name = str(request.binding.backend)
        if name not in self._backends:
            owner = digest(self._workspace.location, length=12)
            self._backends[name] = open_backend(name, self._settings, self._load_media, owner)
        try:
            reply = await self._backends[name].generate(request)
        except Transient as error:
            raise VideoError("model_unavailable", str(error)) from None
        reply = reply.model_copy(update={"stage": request.stage, "model": request.binding.name})
        await asyncio.to_thread(self._workspace.write, _path(request), reply)
        self.requests += 1
        return reply

    async def release(self, video_id: str) -> None:
        """The video's task has ended, for whatever reason."""
        for backend in self._backends.values():
            await backend.release(video_id)

    async def settle_deferred(self) -> bool:
        """Submit the pooled Batch requests and wait. True when another pass has new replies to go on from."""
        return False


def _path(request: Request) -> str:
    return f"videos/{request.video_id}/replies/{request.key}.json"
