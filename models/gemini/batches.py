"""Batch jobs. A job has uploads of its own, made at submission so that they last as long as it may."""

import asyncio
import json
import logging
from collections.abc import Iterable, Sequence
from functools import partial

from google.genai import types
from google.genai.client import AsyncClient

from ...schemas.errors import CluereelError, VideoError
from ...schemas.requests import Media, Reply, Request
from ..backend import Blob, MediaLoader, Transient, redact
from .errors import FileGone, NotFound, StoreFull, calling
from .files import TRANSFER_TIMEOUT_S, FileStore, Upload, UploadMarks, is_open, list_jobs
from .uploads import store_is_full
from .wire import Json, contents, generation_config, media_in, read_reply

log = logging.getLogger(__name__)

# Gemini takes 20 MB. The SDK converts inline requests on the event loop, so large jobs go as a file.
MAX_INLINE_BYTES = 2 * 2**20
_UPLOAD_TRIES = 3


class Batches:
    def __init__(
        self, client: AsyncClient, store: FileStore, marks: UploadMarks, load_media: MediaLoader
    ) -> None:
        self._client = client
        self._store = store
        self._marks = marks
        self._load_media = load_media

    async def submit(self, label: str, requests: Sequence[Request]) -> str:
        mark = self._marks.for_batch(label)
        try:
            source = await self._source(requests, mark)
            config = types.CreateBatchJobConfig(display_name=label)
            async with calling(TRANSFER_TIMEOUT_S, billed=True):
                model = str(requests[0].binding.name)
                return str((await self._client.batches.create(model=model, src=source, config=config)).name)
        except (Transient, CluereelError) as error:
            # After a lost reply the job may exist, and then it needs its uploads.
            if not (isinstance(error, Transient) and error.maybe_billed):
                await self._store.delete_marked(mark)
            if isinstance(error, StoreFull):
                raise store_is_full() from None
            raise

    async def find(self, label: str) -> str | None:
        return next((job.name for job in await list_jobs(self._client) if job.display_name == label), None)

    async def poll(self, name: str) -> dict[str, Reply] | None:
        try:
            async with calling(TRANSFER_TIMEOUT_S):
                job = await self._client.batches.get(name=name)
        except NotFound:
            log.warning("Gemini no longer knows the Batch job %s.", name)
            return {}
        if is_open(job):
            return None
        try:
            results = await self._results(job.dest or types.BatchJobDestination())
        except (FileGone, NotFound):  # Waiting would not bring the file of replies back.
            results = []
        await self._store.delete_marked(self._marks.for_batch(str(job.display_name)))
        if problems := [result.get("error") for result in results if not result.get("response")]:
            log.warning("%d requests of %s failed, such as: %s", len(problems), name, redact(problems[0]))
        elif not results:
            log.warning("The Batch job %s ended without replies: %s", name, job.state)
        return {
            result["key"]: read_reply(result["response"], "batch")
            for result in results
            if result.get("response")
        }

    async def _source(self, requests: Sequence[Request], mark: str) -> types.BatchJobSource:
        uploads = await self._upload_all({part for r in requests for part in media_in(r)}, mark)
        entries = [
            {
                "key": r.key,
                "request": {"contents": contents(r, uploads), "generationConfig": generation_config(r)},
            }
            for r in requests
            if all(media in uploads for media in media_in(r))
        ]
        if not entries:
            raise VideoError("media_refused", "No request of the Batch job has media that can be sent.")
        lines = "".join(json.dumps(entry) + "\n" for entry in entries).encode()
        if len(lines) <= MAX_INLINE_BYTES:
            return types.BatchJobSource(inlined_requests=[_inlined(entry) for entry in entries])

        async def load() -> Blob:
            return Blob(lines, "application/jsonl")

        return types.BatchJobSource(file_name=(await self._store.upload(load, mark)).name)

    async def _upload_all(self, media: Iterable[Media], mark: str) -> dict[Media, Json]:
        """A medium that is lost or refused is left out, so one bad video does not hold up the pool."""
        media = list(media)
        results = await asyncio.gather(*(self._upload(each, mark) for each in media), return_exceptions=True)
        for result in results:
            if isinstance(result, VideoError):
                log.warning("Left out of the Batch job: %s", result)
            elif isinstance(result, BaseException):
                raise result
        return {each: r.part() for each, r in zip(media, results, strict=True) if isinstance(r, Upload)}

    async def _upload(self, media: Media, mark: str) -> Upload:
        """Tried again here, because among a thousand uploads one always fails."""
        upload = partial(self._store.upload, partial(self._load_media, media), mark)
        for pause_s in range(_UPLOAD_TRIES - 1):
            try:
                return await upload()
            except StoreFull:
                raise
            except Transient:
                await asyncio.sleep(pause_s)
        return await upload()

    async def _results(self, destination: types.BatchJobDestination) -> list[Json]:
        if destination.file_name:
            async with calling(TRANSFER_TIMEOUT_S):
                lines = await self._client.files.download(file=destination.file_name)
                return [json.loads(line) for line in lines.splitlines() if line.strip()]
        return [
            entry.model_dump(mode="json", by_alias=True, exclude_none=True)
            | {"key": (entry.metadata or {}).get("custom_id")}
            for entry in destination.inlined_responses or []
        ]


def _inlined(entry: Json) -> types.InlinedRequest:
    return types.InlinedRequest(
        contents=entry["request"]["contents"],
        config=entry["request"]["generationConfig"],
        metadata={"custom_id": entry["key"]},
    )
