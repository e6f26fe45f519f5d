"""Gemini's file store: upload, wait until usable, delete, and make room when it is full."""

import asyncio
import io
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from secrets import token_hex

from google.genai import types
from google.genai.client import AsyncClient

from ...schemas.digest import digest
from ...schemas.errors import CluereelError, VideoError
from ...store.processes import is_dead, this_process
from ..backend import Blob, Transient
from .errors import FileGone, NotFound, StoreFull, calling
from .wire import Json, media_part

log = logging.getLogger(__name__)

PROCESSING_DEADLINE_S = 600.0
TRANSFER_TIMEOUT_S = 600.0
_CALL_TIMEOUT_S = 30.0
_LISTING_TIMEOUT_S = 300.0
# Only these hold media in memory. Waiting for PROCESSING to end takes no slot.
_UPLOADS_AT_ONCE = 16
_SWEEP_INTERVAL_S = 60.0
# Whether a process on another machine lives cannot be seen. No video stays in flight this long.
_ABANDONED_AFTER = timedelta(hours=12)
_ENDED = {
    types.JobState.JOB_STATE_SUCCEEDED,
    types.JobState.JOB_STATE_PARTIALLY_SUCCEEDED,
    types.JobState.JOB_STATE_FAILED,
    types.JobState.JOB_STATE_CANCELLED,
    types.JobState.JOB_STATE_EXPIRED,
}


@dataclass(frozen=True)
class Upload:
    name: str
    uri: str
    mime_type: str

    def part(self) -> Json:
        return media_part("fileData", self.mime_type, fileUri=self.uri)


class UploadMarks:
    """Each upload's display name says whose it is, which is all that survives a crash."""

    def __init__(self, owner: str) -> None:
        machine, pid, started = this_process()
        self._prefix = f"cluereel {owner} "
        self._machine = digest(machine, length=8)
        # The last word tells apart the runs of one process.
        self.own = f"{self._prefix}process {self._machine} {pid} {started:.0f} {token_hex(4)}"

    def for_batch(self, label: str) -> str:
        return f"{self._prefix}batch {digest(label)}"

    def is_for_batch(self, mark: str) -> bool:
        return mark.startswith(f"{self._prefix}batch ")

    def is_left_over(self, mark: str, created: datetime, batch_is_open: Mapping[str, bool]) -> bool:
        """Whether the upload is this workspace's, and nothing can still need it."""
        if not mark.startswith(self._prefix):
            return False
        if mark in batch_is_open:
            return not batch_is_open[mark]
        match mark.removeprefix(self._prefix).split():
            case ["process", machine, pid, started, _] if machine == self._machine:
                return is_dead(int(pid), float(started))
            case _:
                return datetime.now(UTC) - created > _ABANDONED_AFTER


class FileStore:
    def __init__(self, client: AsyncClient, marks: UploadMarks) -> None:
        self._client = client
        self._marks = marks
        self._sending = asyncio.Semaphore(_UPLOADS_AT_ONCE)
        self._deleting = asyncio.Semaphore(_UPLOADS_AT_ONCE)
        self._sweeping = asyncio.Lock()
        self._swept_s = float("-inf")
        self._undeleted: set[str] = set()
        self._has_sent = False

    async def upload(self, load: Callable[[], Awaitable[Blob]], mark: str) -> Upload:
        """Returns once the file is usable. Raises StoreFull when deleting leftovers made no room."""
        async with self._sending:
            file = await self._send_or_make_room(await load(), mark)
        self._has_sent = True
        upload = Upload(str(file.name), str(file.uri), str(file.mime_type))
        try:
            await self._wait_until_active(file)
        except BaseException:
            await self.delete([upload.name])
            raise
        return upload

    async def delete(self, names: Iterable[str]) -> None:
        """Never fails: what cannot be deleted now is tried again by `tidy`, and expires in 48 hours."""
        await asyncio.gather(*map(self._delete, names))

    async def delete_marked(self, mark: str) -> None:
        try:
            await self.delete(str(file.name) for file in await self._list() if file.display_name == mark)
        except (Transient, CluereelError) as error:
            log.warning("Could not list uploads to delete them. They expire in 48 hours. %s", error)

    async def tidy(self) -> None:
        """At the end of a run: uploads whose receipt or deletion was lost, and those of crashed runs."""
        if self._has_sent:
            await self.delete(await self._leftovers(closing=True))
        if self._undeleted:
            raise Transient(f"Gemini did not delete {len(self._undeleted)} of them.")

    async def _send_or_make_room(self, blob: Blob, mark: str) -> types.File:
        try:
            return await self._send(blob, mark)
        except StoreFull:
            await self._sweep()
            return await self._send(blob, mark)

    async def _send(self, blob: Blob, mark: str) -> types.File:
        config = types.UploadFileConfig(mime_type=blob.mime_type, display_name=mark)
        async with calling(TRANSFER_TIMEOUT_S):
            return await self._client.files.upload(file=io.BytesIO(blob.data), config=config)

    async def _wait_until_active(self, file: types.File) -> None:
        deadline_s, pause_s = time.monotonic() + PROCESSING_DEADLINE_S, 0.05
        while file.state == types.FileState.PROCESSING:
            if time.monotonic() > deadline_s:
                raise Transient(f"Gemini was still processing an upload after {PROCESSING_DEADLINE_S:g} s.")
            await asyncio.sleep(pause_s)
            pause_s = min(3 * pause_s, 10)
            try:
                async with calling(_CALL_TIMEOUT_S):
                    file = await self._client.files.get(name=str(file.name))
            except (FileGone, NotFound):
                raise FileGone("An upload vanished while Gemini was processing it.") from None
            except Transient:
                continue  # A failed look is no reason to send the bytes again.
        if file.state == types.FileState.FAILED:
            reason = file.error.message if file.error else "no reason given"
            raise VideoError("media_refused", f"Gemini could not process the upload: {reason}")

    async def _delete(self, name: str) -> None:
        self._undeleted.add(name)
        try:
            async with self._deleting, calling(_CALL_TIMEOUT_S):
                await self._client.files.delete(name=name)
        except (FileGone, NotFound):
            pass
        except (Transient, CluereelError):
            return
        self._undeleted.discard(name)

    async def _list(self) -> list[types.File]:
        async with calling(_LISTING_TIMEOUT_S):
            return [file async for file in await self._client.files.list(config={"page_size": 100})]

    async def _sweep(self) -> None:
        """Delete this workspace's leftovers. Uploads that find the store full together share one sweep."""
        async with self._sweeping:
            if time.monotonic() - self._swept_s < _SWEEP_INTERVAL_S:
                return
            leftovers = await self._leftovers(closing=False)
            log.info("Gemini's file store is full: deleting %d leftover uploads.", len(leftovers))
            await self.delete(leftovers)
            self._swept_s = time.monotonic()

    async def _leftovers(self, *, closing: bool) -> set[str]:
        marks = self._marks
        files = [(str(f.name), f.display_name or "", f.create_time) for f in await self._list()]
        jobs = await list_jobs(self._client) if any(marks.is_for_batch(mark) for _, mark, _ in files) else []
        # Open jobs come last, so they prevail over an ended job of the same label.
        is_open_by_mark = {
            marks.for_batch(str(j.display_name)): is_open(j) for j in sorted(jobs, key=is_open)
        }
        return self._undeleted | {
            name
            for name, mark, created in files
            if (closing and mark == marks.own)
            or (created and marks.is_left_over(mark, created, is_open_by_mark))
        }


def is_open(job: types.BatchJob) -> bool:
    return job.state not in _ENDED


async def list_jobs(client: AsyncClient) -> list[types.BatchJob]:
    """Every job of the project, without its replies."""
    config = types.ListBatchJobsConfig(page_size=100)
    async with calling(_LISTING_TIMEOUT_S):
        return [
            job.model_copy(update={"dest": None}) async for job in await client.batches.list(config=config)
        ]
