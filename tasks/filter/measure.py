"""Decodes a video once, and keeps its proxy and measurements in the workspace."""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from ...schemas.digest import digest
from ...schemas.measurements import Measurements
from ...store import paths
from ...store.scratch import scratch_folder
from ..job import Job

Fetch = Callable[[], AbstractAsyncContextManager[Path]]
DECODER_VERSION = 1  # Raise it when the proxy or a measurement changes.


async def measure(job: Job, fetch: Fetch) -> Measurements:
    """Also sets `job.record.measurements`. `fetch` is entered only when a decode is needed."""
    decoded: Measurements | None = None

    async def decode_once(lost: Measurements | None = None) -> Measurements:
        nonlocal decoded
        if decoded is None:
            async with fetch() as path:
                decoded = await job.runtime.on_cpu(_decode_and_store, job, path, lost)
        return decoded

    measured = await job.memo("measure", DECODER_VERSION, Measurements, decode_once)
    if measured.audio_tracks > 1:  # Only then does the wanted language change the proxy.
        inputs = (DECODER_VERSION, job.settings.filter.language)
        measured = await job.memo("measure", inputs, Measurements, decode_once)
    files = (measured.proxy, measured.signature)
    if decoded is None and not await asyncio.to_thread(lambda: all(map(job.workspace.exists, files))):
        await decode_once(lost=measured)
    job.record.measurements = measured
    return measured


def _decode_and_store(job: Job, path: Path, lost: Measurements | None) -> Measurements:
    from ...media.decode import decode

    with scratch_folder() as scratch:
        decoded = decode(path, scratch, job.settings.media, job.settings.filter.language)
        with decoded.proxy.open("rb") as proxy:
            content = hashlib.file_digest(proxy, "sha256").hexdigest()[:16]
        # Lost files come back under their old names, so the replies already paid for still count.
        measured = lost or decoded.measurements.model_copy(
            update={
                "proxy": job.path(paths.proxy(content)),
                "signature": job.path(paths.stage("signature", digest(decoded.signature))),
            }
        )
        job.workspace.put_file(measured.proxy, decoded.proxy)
        job.workspace.write(measured.signature, decoded.signature)
        return measured
