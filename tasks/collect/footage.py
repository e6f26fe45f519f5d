"""Recognises copies of the blocklist's own video files by perceptual hash, under any name or encoding."""

import asyncio
import logging
from pathlib import Path

from ...media.lookup import HashIndex, anchors
from ...media.signature import MIN_SHARED, shared_share
from ...schemas.errors import VideoError
from ...schemas.measurements import Signature
from ...schemas.verdict import Verdict
from ...store import paths
from ...store.content_ids import ContentIds
from ...store.scratch import scratch_folder
from ..filter.measure import DECODER_VERSION
from ..filter.similar import MAX_COMPARED
from ..job import Job
from .sources.blocklist import Blocklist

log = logging.getLogger(__name__)


async def blocked_footage(job: Job) -> list[Verdict]:
    """For a measured video: one rejection if it shows the footage of a file on the blocklist."""
    blocklist = job.runtime.shared(Blocklist, job.settings.filter.blocklist)
    if not blocklist.files or job.record.measurements is None:
        return []
    footage = job.runtime.shared(_BlockedFootageIndex, blocklist)
    await footage.load(job)
    return await job.runtime.on_cpu(footage.verdicts, job, job.record.measurements.signature)


class _BlockedFootageIndex:
    def __init__(self, blocklist: Blocklist) -> None:
        self._unread = list(blocklist.files)
        self._index = HashIndex()
        self._file_names: dict[str, str] = {}  # By the path of the stored signature.
        self._loading = asyncio.Lock()

    async def load(self, job: Job) -> None:
        """Each file is decoded once a workspace."""
        async with self._loading:
            if not self._unread:
                return
            ids = await asyncio.to_thread(ContentIds, job.workspace)
            while self._unread:
                await job.runtime.on_cpu(self._add, job, ids, self._unread[-1])
                self._unread.pop()
            await asyncio.to_thread(ids.save)

    def verdicts(self, job: Job, signature_path: str) -> list[Verdict]:
        ours = job.workspace.read(signature_path, Signature) or Signature(hashes=[], loudness_db=[])
        for path in self._index.candidates(ours)[:MAX_COMPARED]:
            theirs = job.workspace.read(path, Signature)
            if theirs and (shared := round(shared_share(ours, theirs), 2)) >= MIN_SHARED:
                reason = f"it shares its footage with {self._file_names[path]}"
                return [
                    Verdict(
                        check="blocklist", outcome="reject", reason=reason, value=shared, threshold=MIN_SHARED
                    )
                ]
        return []

    def _add(self, job: Job, ids: ContentIds, file: Path) -> None:
        from ...media.decode import decode

        try:
            path = paths.blocked_footage(ids.of_file(file), DECODER_VERSION)
            if (signature := job.workspace.read(path, Signature)) is None:
                with scratch_folder() as scratch:
                    signature = decode(file, scratch, job.settings.media).signature
                job.workspace.write(path, signature)
        except (VideoError, OSError) as error:
            log.warning("%s is on the blocklist, but its copies cannot be recognised: %s", file, error)
            return
        self._index.add(path, anchors(signature))
        self._file_names[path] = file.name
