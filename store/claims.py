"""Keeps two runs on one workspace from working on the same video."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from ..schemas.errors import Paused
from .counters import Counters
from .lease import Lease, sweep
from .workspace import Workspace

FIRST_POLL_S = 0.1
LAST_POLL_S = 3.0


class Claims(Lease):
    """A claim ends with its block, at once when its process is known dead, or when the heartbeat stops."""

    def __init__(self, workspace: Workspace, run_id: str) -> None:
        super().__init__(workspace, run_id)
        self._wanted: set[str] = set()

    @asynccontextmanager
    async def hold(self, video_id: str, *, wait: bool = False) -> AsyncIterator[bool]:
        """Yields whether the video is ours. With `wait` it always is, once its holder has let go.

        Read the video's record inside the block: the other run may have finished it.
        """
        pause_s = FIRST_POLL_S
        while True:
            async with self._try(video_id) as mine:
                if mine or not wait:
                    yield mine
                    return
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, LAST_POLL_S)

    @asynccontextmanager
    async def _try(self, video_id: str) -> AsyncIterator[bool]:
        if video_id in self._wanted:
            yield False
            return
        self._wanted.add(video_id)
        mine = True  # If we are cancelled while asking, the claim may have been taken.
        try:
            mine = await self.transact(self._take, video_id)
            yield mine
        finally:
            self._wanted.remove(video_id)
            if mine:
                with suppress(Paused):  # It then ends with the lease.
                    await self.transact(self._let_go, video_id)

    def _take(self, counters: Counters, video_id: str) -> bool:
        take = "INSERT INTO claims VALUES (?, ?) ON CONFLICT DO NOTHING"
        if counters.execute(take, video_id, self.id).rowcount:
            return True
        sweep(counters)
        return counters.execute(take, video_id, self.id).rowcount > 0

    def _let_go(self, counters: Counters, video_id: str) -> None:
        counters.execute("DELETE FROM claims WHERE video_id = ? AND holder = ?", video_id, self.id)
