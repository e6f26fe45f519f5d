"""Each medium of a video is uploaded once, however many requests want it, and goes with the video."""

import asyncio
from functools import partial

from ...schemas.errors import Paused
from ...schemas.requests import Media
from ..backend import MediaLoader, NoRoom
from .errors import StoreFull
from .files import FileStore, Upload

_STORE_FULL_WAIT_S = 30.0


def store_is_full() -> Paused:
    return Paused(
        "quota",
        "Gemini's file store is full, and none of its files is a leftover of this workspace. "
        "Delete some, or wait: they expire after 48 hours.",
    )


class VideoUploads:
    def __init__(self, store: FileStore, load_media: MediaLoader, mark: str) -> None:
        self._store = store
        self._load_media = load_media
        self._mark = mark
        self._videos: dict[str, dict[Media, asyncio.Task[Upload]]] = {}

    async def get(self, video_id: str, media: Media) -> Upload:
        tasks = self._videos.setdefault(video_id, {})
        if media not in tasks or (tasks[media].done() and _result(tasks[media]) is None):
            tasks[media] = asyncio.create_task(self._upload(video_id, media))
        # Shielded, since one request's cancellation must not end an upload that others wait for.
        return await asyncio.shield(tasks[media])

    async def discard(self, video_id: str, unusable: list[Upload]) -> None:
        """Forget these uploads. One that another request has renewed meanwhile stays."""
        tasks = self._videos.get(video_id, {})
        await self._drop([tasks.pop(media) for media in list(tasks) if _result(tasks[media]) in unusable])

    async def release(self, video_id: str) -> None:
        await self._drop(list(self._videos.pop(video_id, {}).values()))

    async def release_all(self) -> None:
        await asyncio.gather(*map(self.release, list(self._videos)))

    async def _upload(self, video_id: str, media: Media) -> Upload:
        try:
            return await self._store.upload(partial(self._load_media, media), self._mark)
        except StoreFull:
            others = (tasks.values() for other, tasks in self._videos.items() if other != video_id)
            if any(_result(task) for tasks in others for task in tasks):
                message = "Gemini's file store is full until other videos of this run end."
                raise NoRoom(message, retry_s=_STORE_FULL_WAIT_S) from None
            raise store_is_full() from None

    async def _drop(self, tasks: list[asyncio.Task[Upload]]) -> None:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._store.delete(upload.name for task in tasks if (upload := _result(task)))


def _result(task: asyncio.Task[Upload]) -> Upload | None:
    return task.result() if task.done() and not task.cancelled() and not task.exception() else None
