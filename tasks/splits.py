"""Gives a video its split, and puts items that have become test items through the test gate."""

import asyncio

from ..corpus.dataset.splits import (
    Move,
    Sides,
    drawn_split,
    group_names,
    read_move,
    read_sides,
    save_move,
    settled_split,
)
from ..schemas.measurements import Overlap
from ..schemas.questions import Funnel, Split
from ..store.workspace import Workspace
from .filter.similar import compare_footage
from .job import Job
from .recheck import recheck_video


async def place_video(job: Job) -> None:
    """For a video that is sure to be kept: enters its footage, and sets `record.split`."""
    record, workspace = job.record, job.workspace
    overlaps = [] if record.split else (await compare_footage(job, enter=True)).overlaps
    split = settled_split(record, await asyncio.to_thread(read_move, workspace, record.id))
    if split is None:
        related = await asyncio.to_thread(_sides_of, job, overlaps)
        if group_names(record.source, job.settings) - {record.id}:
            related |= await job.runtime.shared(_Groups, workspace).sides(job)
        split = drawn_split(record.source, job.settings, related)
    if record.split is None:
        record.placed_by = record.flow_run
    await _take_side(job, split)


async def recheck_on_its_side(job: Job) -> Funnel:
    """As `recheck_video`, with the gate of the side that the video is on now."""
    move = await asyncio.to_thread(read_move, job.workspace, job.video_id)
    if split := settled_split(job.record, move):
        move = await _take_side(job, split) or move
    funnel = await recheck_video(job)
    if move and move.gate_due and not funnel.errors:
        await asyncio.to_thread(save_move, job.workspace, move.model_copy(update={"gate_due": False}))
    return funnel


async def _take_side(job: Job, split: Split) -> Move | None:
    """The record is saved however the job ends, so what its stored items still owe is noted first."""
    record, move = job.record, None
    if (record.split, split) == ("train", "test") and (
        record.funnel.drafts or record.streaming_funnel.drafts
    ):
        move = Move(id=record.id, split=split, gate_due=True)
        await asyncio.to_thread(save_move, job.workspace, move)
    record.split = split
    return move


def _sides_of(job: Job, overlaps: list[Overlap]) -> set[Split]:
    """A video that is in flight has no stored side yet, and most likely gets the one that it draws."""
    records = filter(None, (job.workspace.record(overlap.video_id) for overlap in overlaps))
    return {
        settled_split(other, read_move(job.workspace, other.id)) or drawn_split(other.source, job.settings)
        for other in records
    }


class _Groups:
    """The sides of the workspace's groups, read when the first video of a run needs them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, asyncio.Lock()
        self._read: Sides | None = None

    async def sides(self, job: Job) -> set[Split]:
        async with self._lock:
            self._read = self._read or await asyncio.to_thread(read_sides, self._workspace, job.settings)
        return self._read.of_groups(job.record.source)
