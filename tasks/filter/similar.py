"""Finds near-duplicates among the videos that a workspace has kept.

The first copy to pass every filter is entered in `originals/`, and later copies point at it. A rejected
video is never entered, so nothing is lost for resembling one.
"""

import asyncio
import random
import time
from dataclasses import dataclass

from pydantic import BaseModel

from ...media.lookup import HashIndex, anchors
from ...media.signature import MIN_SHARED, shared_share
from ...schemas.measurements import Signature
from ...store import paths
from ...store.workspace import Workspace
from ..job import Job

MAX_COMPARED = 16
FRESH_S = 10  # An older listing only makes a copy known later: each entry is followed by a new one.


class Entry(BaseModel):
    id: str
    signature: str
    anchors: list[int]


@dataclass(frozen=True)
class Match:
    video_id: str
    shared: float


async def find_similar(job: Job) -> str | None:
    """The earlier video that this one copies, or None. Call it once the video is sure to be kept."""
    match = await find_match(job, enter=True)
    return match and match.video_id


async def find_match(job: Job, *, enter: bool) -> Match | None:
    """With `enter`, a video that matches none becomes an original, in the same step."""
    measured = job.record.measurements
    if measured is None or not measured.signature:
        return None
    originals = job.runtime.shared(Originals, job.workspace)
    async with originals.lock:  # Videos wait here, where they hold no thread.
        return await asyncio.to_thread(originals.match, job.video_id, measured.signature, enter)


class Originals:
    """The index of `originals/`. It is listed again and again, since other processes add to it."""

    def __init__(self, workspace: Workspace) -> None:
        self.lock = asyncio.Lock()
        self._workspace = workspace
        self._index = HashIndex()
        self._signatures: dict[str, str] = {}
        self._names: set[str] = set()
        self._refreshed_at = float("-inf")
        self._entered_here: set[str] = set()

    def match(self, video_id: str, signature_path: str, enter: bool) -> Match | None:
        """The original that this video copies. With `enter`, one that copies none is added to the index."""
        signature = self._workspace.read(signature_path, Signature)
        if signature is None:
            return None
        path = paths.entry(paths.ORIGINALS, video_id)
        if time.monotonic() - self._refreshed_at > FRESH_S:
            self._refresh()
        while True:
            if video_id in self._signatures:
                return None
            if (match := self._best(video_id, signature)) or not enter:
                return match
            self._workspace.write(
                path, Entry(id=video_id, signature=signature_path, anchors=anchors(signature))
            )
            # Of two processes that enter copies at once, at least one sees the other's entry here.
            if not (self._refresh() - {video_id} and self._best(video_id, signature)):
                self._entered_here.add(video_id)
                return None
            self._workspace.remove(path)
            time.sleep(random.uniform(0.05, 0.5))
            self._refresh()

    def _refresh(self) -> set[str]:
        """Returns the videos that are new."""
        names = set(self._workspace.names(paths.ORIGINALS))
        for withdrawn in self._names - names:
            self._signatures.pop(withdrawn.removesuffix(".json"), None)
        new = set()
        added = (f"{paths.ORIGINALS}/{name}" for name in sorted(names - self._names))
        for entry in self._workspace.read_many(added, Entry):
            self._index.add(entry.id, entry.anchors)
            self._signatures[entry.id] = entry.signature
            new.add(entry.id)
        self._names, self._refreshed_at = names, time.monotonic()
        return new

    def _best(self, video_id: str, signature: Signature) -> Match | None:
        others = [name for name in self._index.candidates(signature) if name in self._signatures]
        for other in [name for name in others if name != video_id][:MAX_COMPARED]:
            theirs = self._workspace.read(self._signatures[other], Signature)
            if theirs is None or (shared := shared_share(signature, theirs)) < MIN_SHARED:
                continue
            record = None if other in self._entered_here else self._workspace.record(other)
            if record is None or record.state != "rejected":
                return Match(other, shared)
            self._workspace.remove(paths.entry(paths.ORIGINALS, other))  # A later threshold rejected it.
        return None
