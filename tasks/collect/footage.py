"""Applies the blocklist to footage under any name, and to videos that are already finished."""

import asyncio
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from ...corpus.dataset.footage import open_index, read_signature
from ...schemas.digest import digest
from ...schemas.errors import VideoError
from ...schemas.measurements import Overlap, Signature
from ...schemas.settings import Settings
from ...schemas.verdict import Verdict
from ...schemas.video import VideoRecord
from ...store import paths
from ...store.content_ids import ContentIds
from ...store.originals import original, s3_filesystem
from ...store.scratch import scratch_folder
from ...store.videos import Videos
from ...store.workspace import Workspace
from .sources.blocklist import Blocklist

if TYPE_CHECKING:
    from ..job import Job

SIGNATURE_VERSION = 2

log = logging.getLogger(__name__)


class _Compared(BaseModel):
    """The last comparison of a workspace's footage with the blocklist's."""

    inputs: str
    verdicts: dict[str, Verdict]


async def blocked_footage(job: "Job") -> list[Verdict]:
    """For a measured video: one rejection if it shares footage with a file on the blocklist."""
    blocklist = job.runtime.shared(Blocklist, job.settings.filter.blocklist)
    if not blocklist.files or job.record.measurements is None:
        return []
    footage = job.runtime.shared(_BlockedFootage, blocklist)
    async with footage.loading:
        await job.runtime.on_cpu(footage.load, job.workspace, job.settings)
    return await job.runtime.on_cpu(footage.verdicts, job.workspace, job.record)


def apply_blocklist(workspace: Workspace, settings: Settings) -> list[VideoRecord]:
    """Rejects the kept videos that are listed, and takes back those that no longer are. Results stay.

    Returns those that it rejected.
    """
    if not settings.filter.blocklist and "blocklist" not in settings.filter.model_fields_set:
        return []
    blocklist, ids, rejected = Blocklist(settings.filter.blocklist), ContentIds(workspace), []
    by_footage = _sharing_footage(workspace, settings, blocklist, ids)
    for record in Videos(workspace).each():
        if not (
            record.blocked_when or record.state == "done" or (record.split and record.state != "rejected")
        ):
            continue
        content_id = _download_id(workspace, record, ids) if blocklist.has_hashes else None
        listed = [*blocklist.verdicts(record.source, content_id), by_footage.get(record.id)][0]
        if bool(listed) != bool(record.blocked_when):
            record = workspace.record(record.id) or record  # A run may have saved it meanwhile.
            record.verdicts = [verdict for verdict in record.verdicts if verdict.check != "blocklist"]
            if listed:
                record.state, record.blocked_when = "rejected", record.state
                record.verdicts.append(listed)
                rejected.append(record)
            else:
                record.state, record.blocked_when = record.blocked_when or "pending", None
            workspace.save_record(record)
    ids.save()
    if rejected:
        first = rejected[0].source
        log.warning(
            "The blocklist now rejects %d videos, such as %r.", len(rejected), first.title or first.id
        )
    return rejected


class _BlockedFootage:
    def __init__(self, blocklist: Blocklist) -> None:
        from ...media.lookup import HashIndex

        self.loading = asyncio.Lock()
        self._unread = list(blocklist.files)
        self._index = HashIndex()
        self._file_names: dict[str, str] = {}  # By the path of the stored signature.

    def load(self, workspace: Workspace, settings: Settings) -> None:
        from ...media.lookup import anchors

        ids = ContentIds(workspace) if self._unread else None
        while ids and self._unread:
            if found := _signature_of(self._unread[-1], workspace, settings, ids):
                self._index.add([(found[0], anchors(found[1]))])
                self._file_names[found[0]] = self._unread[-1].name
            self._unread.pop()
        if ids:
            ids.save()

    def verdicts(self, workspace: Workspace, record: VideoRecord) -> list[Verdict]:
        from ...media.overlap import overlaps

        ours = read_signature(workspace, record) or Signature(hashes=[])
        found = overlaps(ours, self._index, lambda path: workspace.read(path, Signature))
        return [_verdict(self._file_names[overlap.video_id], overlap) for overlap in found[:1]]


def _sharing_footage(
    workspace: Workspace, settings: Settings, blocklist: Blocklist, ids: ContentIds
) -> dict[str, Verdict]:
    """By video. Compared again only when the files or the workspace's videos have changed."""
    if not blocklist.files:
        return {}
    files = [(str(file), (facts := file.stat()).st_size, facts.st_mtime_ns) for file in blocklist.files]
    inputs = digest(ascii(files), workspace.names(paths.RECORDS), workspace.names(paths.FOOTAGE))
    if (compared := workspace.read(paths.BLOCKED_VIDEOS, _Compared)) and compared.inputs == inputs:
        return compared.verdicts
    index, verdicts = open_index(workspace), {}
    for file in blocklist.files:
        if found := _signature_of(file, workspace, settings, ids):
            verdicts |= {
                overlap.video_id: _verdict(file.name, overlap) for overlap in index.overlaps(found[1])
            }
    workspace.write(paths.BLOCKED_VIDEOS, _Compared(inputs=inputs, verdicts=verdicts))
    return verdicts


def _signature_of(
    file: Path, workspace: Workspace, settings: Settings, ids: ContentIds
) -> tuple[str, Signature] | None:
    """With the path under which it is stored, so that each file is decoded once a workspace."""
    from ...media.decode import decode

    try:
        path = paths.blocked_footage(ids.of_file(file), SIGNATURE_VERSION)
        if (signature := workspace.read(path, Signature)) is None:
            with scratch_folder() as scratch:
                signature = decode(file, scratch, settings.media).signature
            workspace.write(path, signature)
    except (VideoError, OSError) as error:
        log.warning("%s is on the blocklist, but its copies cannot be recognised: %s", file, error)
        return None
    return path, signature


def _download_id(workspace: Workspace, record: VideoRecord, ids: ContentIds) -> str | None:
    """The start of a download's SHA-256. That of any other video is its id."""
    if record.source.kind != "url" or not (location := original(workspace, record)):
        return None
    if workspace.is_local:
        return ids.of_file(Path(location))
    return ids.of_object(s3_filesystem(), s3_filesystem().info(location))


def _verdict(file_name: str, overlap: Overlap) -> Verdict:
    reason = f"it shares its footage with {file_name}"
    return Verdict(check="blocklist", outcome="reject", reason=reason, value=overlap.of_shorter)
