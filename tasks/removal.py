"""Purges videos from a workspace for good.

A video's entry in `removed/` is written first, and from then on no command sees it. Its record is deleted
last, so a removal that was killed is known by what is left, and the next run finishes it.
"""

import json
import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from pydantic import BaseModel

from ..corpus.clip_names import videos_meant
from ..corpus.dataset.footage import forget_footage
from ..schemas.digest import digest
from ..schemas.errors import UsageError
from ..schemas.video import VideoRecord
from ..store import ledger, paths
from ..store.claims import Claims
from ..store.content_ids import ContentIds
from ..store.exported import forget_exported
from ..store.index import forget_indexed
from ..store.originals import s3_filesystem
from ..store.releases import withdraw
from ..store.workspace import DamagedFile, Workspace
from .collect.sources.places import Place, Places
from .collect.urls import web_source


class Removal(BaseModel):
    """What stays of a video."""

    id: str
    at: datetime
    releases: list[str] = []  # That held it.


class RemovalSummary(BaseModel):
    videos: list[Removal]
    releases: list[str]  # That held any of them.
    cost_usd: float  # What they cost, which stays in the ledger.


async def remove_videos(workspace: Workspace, names: Sequence[str]) -> RemovalSummary:
    """`names` are ids, files, folders, URLs or list files. Nothing is removed unless each names a video."""
    ids = _named(workspace, names)
    async with AsyncExitStack() as held:
        claims = await held.enter_async_context(Claims(workspace, uuid4().hex))
        for video_id in ids:
            if not await held.enter_async_context(claims.hold(video_id)):
                raise UsageError(f"A run is working on {video_id}. Stop it or wait for it, and try again.")
        for video_id in set(ids) - workspace.removed():
            workspace.write(_path(video_id), Removal(id=video_id, at=datetime.now(UTC)))
        _purge(workspace, {*ids, *_unfinished(workspace)})
    spent = ledger.totals(workspace, by_video=True).usd_by_video
    removals = [_removal(workspace, video_id) for video_id in ids]
    return RemovalSummary(
        videos=removals,
        releases=sorted({name for removal in removals for name in removal.releases}),
        cost_usd=sum(spent.get(video_id, 0.0) for video_id in ids),
    )


def finish_removals(workspace: Workspace) -> None:
    """Purges what a killed `remove` left, and replies that a Batch job has delivered since."""
    if left := _unfinished(workspace):
        _purge(workspace, left)


def _unfinished(workspace: Workspace) -> set[str]:
    if not (removed := workspace.removed()):
        return set()
    records = (name.removesuffix(".json") for name in workspace.names(paths.RECORDS))
    return removed & {*records, *workspace.names(paths.VIDEOS)}


def _named(workspace: Workspace, names: Sequence[str]) -> list[str]:
    recorded = (name.removesuffix(".json") for name in workspace.names(paths.RECORDS))
    known, ids = {*recorded, *workspace.names(paths.VIDEOS), *workspace.removed()}, {}
    known |= {id for variant in _pilot_variants(workspace) for id in workspace.names(variant)}
    places: dict[str, list[str]] | None = None
    for name in (name.strip().strip(",\"'") for name in names):
        if name in known:
            ids[name] = None
            continue
        if places is None:
            places = {}
            for record in workspace.records():
                places.setdefault(record.source.location, []).append(record.id)
        found = [id for place in _places(name) for id in _ids_at(workspace, place, places) if id in known]
        if not found:
            raise UsageError(
                f"The workspace has no video {name!r:.200}, so nothing was removed. "
                "`cluereel status --json` lists the ids."
            )
        ids |= dict.fromkeys(found)
    return [*ids]


def _places(name: str) -> list[Place]:
    try:
        return Places().expand(name)
    except UsageError:  # The file may be gone, and still be on a record.
        return [
            Place(location=name if "://" in name else os.path.abspath(Path(name).expanduser()), kind="file")
        ]


def _ids_at(workspace: Workspace, place: Place, recorded: dict[str, list[str]]) -> list[str]:
    """The video that is there now, and any that was there when it was run. No site is asked."""
    ids = [*recorded.get(place.location, ())]
    if place.kind == "url":
        return [*ids, web_source(place.location).id]
    with suppress(OSError):
        hashes = ContentIds(workspace)
        if place.s3_facts:
            ids.append(hashes.of_object(s3_filesystem(), place.s3_facts))
        elif os.path.isfile(place.location):
            ids.append(hashes.of_file(Path(place.location)))
    return ids


def _purge(workspace: Workspace, ids: set[str]) -> None:
    records = [record for video_id in sorted(ids) if (record := _record(workspace, video_id))]
    for name, held in withdraw(workspace, ids).items():
        for video_id in held:
            if name not in (removal := _removal(workspace, video_id)).releases:
                workspace.write(
                    _path(video_id), removal.model_copy(update={"releases": [*removal.releases, name]})
                )
    forget_exported(workspace, ids)
    forget_footage(workspace, ids)
    _from_pilots(workspace, ids)
    _from_evals(workspace, ids)
    _from_sources(workspace, ids, {record.source.location for record in records})
    for folder in (*_eval_folders(workspace, ids), *sorted(ids)):
        ledger.keep_spending(workspace, folder)
        for path in (paths.released(folder), f"{paths.REVIEWS}/{folder}"):
            workspace.remove(path)
        workspace.remove(paths.video(folder))
    forget_indexed(workspace, ids)
    for video_id in ids:
        workspace.remove(paths.record(video_id))


def _from_pilots(workspace: Workspace, ids: Collection[str]) -> None:
    for variant in _pilot_variants(workspace):
        for video_id in set(workspace.names(variant)).intersection(ids):
            workspace.remove(f"{variant}/{video_id}")
        forget_exported(workspace, ids, under=f"{variant}/")
    for path in (paths.pilot_report(paths.pilot(name)) for name in workspace.names(paths.PILOTS)):
        report = _json(workspace, path)
        if isinstance(report, dict):
            left = [video for video in report.get("videos", ()) if video.get("id") not in ids]
            if left != report.get("videos"):
                workspace.write_bytes(path, json.dumps(report | {"videos": left}).encode())


def _pilot_variants(workspace: Workspace) -> list[str]:
    pilots = map(paths.pilot, workspace.names(paths.PILOTS))
    return [f"{pilot}/{name}" for pilot in pilots for name in workspace.names(pilot) if "." not in name]


def _from_evals(workspace: Workspace, ids: Collection[str]) -> None:
    """A report holds only totals. The predictions name their questions, whose ids start with the video's."""
    marks = tuple(f'{{"id":"{video_id}_'.encode() for video_id in ids)
    for path in (f"{paths.EVALS}/{name}" for name in workspace.names(paths.EVALS) if name.endswith(".jsonl")):
        lines = (workspace.read_bytes(path) or b"").splitlines(keepends=True)
        if len(left := [line for line in lines if not line.startswith(marks)]) < len(lines):
            workspace.write_bytes(path, b"".join(left))


def _eval_folders(workspace: Workspace, ids: Collection[str]) -> Iterable[str]:
    """`eval` keeps replies and proxies apart from a video's own, under its id or a hash of its name."""
    names = [name for video_id in ids for name in (video_id, f"videos/{video_id}.mp4")]
    known = {paths.EVAL_PREFIX + name for name in (*ids, *(digest(name, length=20) for name in names))}
    for folder in (name for name in workspace.names(paths.VIDEOS) if name.startswith(paths.EVAL_PREFIX)):
        subject = (workspace.read_bytes(paths.video(folder, paths.SUBJECT)) or b"").decode()
        if (
            folder in known
            or folder.removeprefix(paths.EVAL_PREFIX).rpartition("-")[0] in ids
            or not videos_meant(subject).isdisjoint(ids)
        ):
            yield folder


def _from_sources(workspace: Workspace, ids: Collection[str], locations: Collection[str]) -> None:
    hashes = _json(workspace, paths.CONTENT_IDS)
    if isinstance(hashes, dict) and any(video_id in ids for video_id in hashes.values()):
        left = {stamp: video_id for stamp, video_id in hashes.items() if video_id not in ids}
        workspace.write_bytes(paths.CONTENT_IDS, json.dumps(left).encode())
    for path in (f"{paths.SOURCE_LISTS}/{name}" for name in workspace.names(paths.SOURCE_LISTS)):
        listed = _json(workspace, path)
        if isinstance(listed, list) and any(source in locations for source in listed):
            workspace.write_bytes(path, json.dumps([s for s in listed if s not in locations]).encode())


def _json(workspace: Workspace, path: str) -> object:
    try:
        return json.loads(workspace.read_bytes(path) or b"null")
    except ValueError:
        return None


def _record(workspace: Workspace, video_id: str) -> VideoRecord | None:
    try:
        return workspace.record(video_id)
    except DamagedFile:
        return None


def _removal(workspace: Workspace, video_id: str) -> Removal:
    with suppress(DamagedFile):
        if removal := workspace.read(_path(video_id), Removal):
            return removal
    return Removal(id=video_id, at=datetime.now(UTC))


def _path(video_id: str) -> str:
    return paths.entry(paths.REMOVED, video_id)
