"""What all the videos of a run share inside one process."""

import asyncio
import os
import uuid
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..models.backend import Blob
from ..models.dispatch.dispatcher import Dispatcher
from ..schemas.errors import VideoError
from ..schemas.requests import Media
from ..schemas.settings import Settings
from ..store.workspace import Workspace

T = TypeVar("T")


@dataclass
class Runtime:
    workspace: Workspace
    settings: Settings
    dispatcher: Dispatcher
    run_id: str
    cpu_pool: ThreadPoolExecutor
    _shared: dict[Any, Any] = field(default_factory=dict)

    async def on_cpu(self, work: Callable[..., T], *args: Any) -> T:
        """Run heavy work in the small pool, off the event loop."""
        return await asyncio.get_running_loop().run_in_executor(self.cpu_pool, work, *args)

    def shared(self, make: Callable[..., T], *args: Any) -> T:
        """`make(*args)`, built once a run: an index, a pacer, a template loader."""
        if (make, args) not in self._shared:
            self._shared[make, args] = make(*args)
        return self._shared[make, args]


@asynccontextmanager
async def open_runtime(
    workspace: Workspace, settings: Settings, run_id: str | None = None
) -> AsyncIterator[Runtime]:
    run_id = run_id or uuid.uuid4().hex
    pool = ThreadPoolExecutor(settings.run.cpu_workers or os.cpu_count(), thread_name_prefix="cluereel-cpu")

    async def load_media(media: Media) -> Blob:
        return await asyncio.to_thread(_cut, workspace, media)

    try:
        async with Dispatcher(workspace, settings, load_media, run_id) as dispatcher:
            yield Runtime(workspace, settings, dispatcher, run_id, pool)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _cut(workspace: Workspace, media: Media) -> Blob:
    from ..media.clips import cut_clip  # PyAV loads slowly, and many runs need no media.

    try:
        with workspace.local_copy(media.path) as proxy:
            return Blob(*cut_clip(proxy, media.kind, media.start_s, media.end_s))
    except FileNotFoundError:
        raise VideoError("missing_file", f"The workspace has lost {media.path}.") from None
