"""Compares a video's footage with that of the videos that a workspace has kept.

The first copy to pass every filter is marked in `originals/`, and later copies point at it. A rejected video
is never marked, so nothing is lost for resembling one.
"""

import asyncio
import random
import time
from dataclasses import dataclass

from ...corpus.dataset.footage import FootageIndex, open_index, read_signature
from ...schemas.measurements import Overlap
from ...schemas.video import VideoRecord
from ...store import paths
from ...store.workspace import Workspace
from ..job import Job


@dataclass(frozen=True)
class Likeness:
    overlaps: list[Overlap]
    copy_of: Overlap | None = None  # The original, if this is a copy of one.


async def compare_footage(job: Job, *, enter: bool) -> Likeness:
    """Give `enter` once the video is sure to be kept, so that later videos find it. Sets `similar_to`."""
    originals = job.runtime.shared(Originals, job.workspace)
    async with originals.lock:  # Videos wait here, where they hold no thread.
        found = await asyncio.to_thread(originals.compare, job.record, enter)
    job.record.similar_to = found.copy_of and found.copy_of.video_id
    return found


class Originals:
    def __init__(self, workspace: Workspace) -> None:
        self.lock = asyncio.Lock()
        self._workspace = workspace
        self._index: FootageIndex | None = None
        self._marked_here: set[str] = set()

    def compare(self, record: VideoRecord, enter: bool) -> Likeness:
        """With `enter`, a video that copies none becomes an original, in the same step."""
        video_id, measured = record.id, record.measurements
        if measured is None or (signature := read_signature(self._workspace, record)) is None:
            return Likeness([])
        index = self._index = self._index or open_index(self._workspace)
        mark = paths.entry(paths.ORIGINALS, video_id)
        is_original = self._workspace.exists(mark)
        if not enter:
            overlaps = index.overlaps(signature, video_id)
            return Likeness(overlaps, None if is_original else self._original(overlaps))
        if is_original:
            return Likeness(index.enter(video_id, measured.signature, signature))
        while True:
            copy_of = self._original(index.overlaps(signature, video_id))
            if not copy_of:
                self._workspace.write_bytes(mark, b"{}")
            overlaps = index.enter(video_id, measured.signature, signature)
            if copy_of:
                return Likeness(overlaps, copy_of)
            # Of two processes that mark copies at once, at least one sees the other's mark here.
            if not self._original(overlaps):
                self._marked_here.add(video_id)
                return Likeness(overlaps)
            self._workspace.remove(mark)
            time.sleep(random.uniform(0.05, 0.5))

    def _original(self, overlaps: list[Overlap]) -> Overlap | None:
        for overlap in (overlap for overlap in overlaps if overlap.is_copy):
            if self._workspace.exists(mark := paths.entry(paths.ORIGINALS, overlap.video_id)):
                marked_here = overlap.video_id in self._marked_here
                record = None if marked_here else self._workspace.record(overlap.video_id)
                if record is None or record.state != "rejected":
                    return overlap
                self._workspace.remove(mark)  # A later threshold rejected it.
        return None
