"""What was spent, by stage, model and video. The stored replies are the truth, and this is their index."""

import json
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import RootModel

from ..schemas.requests import Reply
from . import paths, reservations
from .counters import TABLES, Counters
from .processes import gone_holders
from .reservations import Reservation, batch_jobs
from .workspace import DamagedFile, Workspace

SUMS = ("requests", "cost_usd", "input_tokens", "cached_tokens", "output_tokens", "thinking_tokens")
# PostgreSQL would make a decimal of a sum of integers.
_SUMMED = ", ".join(f"CAST(SUM({n}) AS {'FLOAT' if n == 'cost_usd' else 'BIGINT'})" for n in SUMS)
READERS = 16
_Kept = RootModel[dict[str, tuple[Any, ...]]]


@dataclass
class Spend:
    requests: int = 0
    cost_usd: float = 0.0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    thinking_tokens: int = 0

    def add(self, sums: Sequence[Any]) -> None:
        self.requests += sums[0]
        self.cost_usd += sums[1]
        self.input_tokens += sums[2]
        self.cached_tokens += sums[3]
        self.output_tokens += sums[4]
        self.thinking_tokens += sums[5]


@dataclass
class Totals(Spend):
    by_stage: dict[str, Spend] = field(default_factory=dict)
    by_model: dict[str, Spend] = field(default_factory=dict)
    usd_by_video: dict[str, float] = field(default_factory=dict)  # Empty unless it was asked for.
    unconfirmed_usd: float = 0.0  # The most that requests without a reply may have cost. Not in `cost_usd`.
    batch_reserved_usd: float = 0.0  # The most that unfinished Batch jobs will cost.


def totals(workspace: Workspace, *, by_video: bool = False) -> Totals:
    """Writes nothing. Without up-to-date counters it reads every stored reply, which is slow."""
    result = Totals()
    videos, stages, models = defaultdict[str, float](float), defaultdict(Spend), defaultdict(Spend)
    with closing(Counters(workspace, read_only=True)) as counters, counters.transaction():
        if _is_current(counters):
            rows = []
            if by_video:
                videos.update(counters.rows("SELECT video_id, SUM(cost_usd) FROM ledger GROUP BY 1"))
            table = "spending" if counters.has_table("spending") else "ledger"
            for stage, model, *spent in counters.rows(
                f"SELECT stage, model, {_SUMMED} FROM {table} GROUP BY 1, 2"
            ):
                for spend in (result, stages[stage], models[model]):
                    spend.add(spent)
            held = dict(counters.rows("SELECT state, SUM(usd) FROM reservations GROUP BY state"))
            result.unconfirmed_usd = held.get("lost", 0.0)
            result.batch_reserved_usd = held.get("submitted", 0.0)
            for holder in gone_holders(counters):
                for reservation, reply in _left_open(counters, holder):
                    if reply:
                        rows.append(_row(reservation.video_id, reply))
                    else:
                        result.unconfirmed_usd += reservation.usd
        else:
            rows = _stored_rows(workspace)
    for video_id, stage, model, *sums in rows:
        videos[video_id] += sums[1]
        for spend in (result, stages[stage], models[model]):
            spend.add(sums)
    result.by_stage, result.by_model = dict(sorted(stages.items())), dict(sorted(models.items()))
    result.usd_by_video = dict(sorted(videos.items())) if by_video else {}
    return result


def dataset_models(workspace: Workspace) -> set[str]:
    """Those that have replied for the dataset itself, as opposed to an evaluation of it."""
    with closing(Counters(workspace, read_only=True)) as counters, counters.transaction():
        current = _is_current(counters)
        rows = (
            counters.rows("SELECT video_id, stage, model FROM ledger") if current else _stored_rows(workspace)
        )
        return {model for video_id, _, model, *_ in rows if not video_id.startswith(paths.EVAL_PREFIX)}


def book(counters: Counters, reservation: Reservation, reply: Reply) -> None:
    """Turn a reservation into spending. A second call for the same one does nothing."""
    if not reservations.drop(counters, reservation):
        return
    _enter(counters, [_row(reservation.video_id, reply)])
    if reply.cost_usd:
        cost, run_id = reply.cost_usd, reservation.run_id
        counters.execute("UPDATE runs SET spent_usd = spent_usd + ? WHERE id = ?", cost, run_id)
        counters.execute(
            "UPDATE earmarks SET left_usd = left_usd - ? WHERE run_id = ? AND video_id = ?",
            cost,
            run_id,
            reservation.video_id,
        )


def close_account(counters: Counters, holder: str) -> None:
    """Book what a process stored but did not live to book. What it still awaited may have been billed."""
    for reservation, reply in _left_open(counters, holder):
        if reply:
            book(counters, reservation, reply)
        else:
            reservations.lose(counters, reservation)


def bring_up_to_date(counters: Counters) -> None:
    """Rebuild the counters from the workspace, if they are new or another database has served it since."""
    if _is_current(counters):
        if not counters.has_table("spending"):  # An earlier release made them.
            counters.execute(f"CREATE TABLE spending ({TABLES['spending']})")
            counters.execute(f"INSERT INTO spending SELECT stage, model, {_SUMMED} FROM ledger GROUP BY 1, 2")
        return
    workspace = counters.workspace
    counters.start_afresh()
    _enter(counters, _stored_rows(workspace))
    for job in batch_jobs(workspace):
        for reservation in job.reservations:
            if not workspace.read_bytes(paths.reply(reservation.video_id, reservation.key)):
                reservations.add(counters, reservation, "submitted", None)
    token = uuid.uuid4().hex
    counters.execute("INSERT INTO meta VALUES (?)", token)
    workspace.write_bytes(paths.COUNTERS_TOKEN, token.encode())


def _is_current(counters: Counters) -> bool:
    """The workspace names the counters that are up to date with it."""
    token = counters.workspace.read_bytes(paths.COUNTERS_TOKEN)
    return counters.has_table("meta") and counters.value("SELECT token FROM meta").encode() == token


def _row(video_id: str, reply: Reply) -> tuple[Any, ...]:
    used = reply.usage
    tokens = used.input_tokens, used.cached_tokens, used.output_tokens, used.thinking_tokens
    return video_id, reply.stage, reply.model, 1, reply.cost_usd, *tokens


def _enter(counters: Counters, rows: Iterable[tuple[Any, ...]]) -> None:
    """`spending` holds the ledger's sums over all videos."""

    def adding(table: str, *key: str) -> str:
        sums = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in SUMS)
        values = ", ".join("?" * (len(key) + len(SUMS)))
        return f"INSERT INTO {table} VALUES ({values}) ON CONFLICT ({', '.join(key)}) DO UPDATE SET {sums}"

    by_video, in_all = adding("ledger", "video_id", "stage", "model"), adding("spending", "stage", "model")
    for row in rows:
        counters.execute(by_video, *row)
        counters.execute(in_all, *row[1:])


def keep_spending(workspace: Workspace, video_id: str) -> None:
    """Notes what each of a video's replies cost, so that the ledger can be rebuilt once they are deleted."""
    rows = _kept_rows(workspace, video_id)
    for name in workspace.names(folder := paths.video(video_id, paths.REPLIES)):
        with suppress(DamagedFile):
            if reply := workspace.read(f"{folder}/{name}", Reply):
                rows[name] = _row(video_id, reply)
    if rows:
        workspace.write_bytes(paths.entry(paths.SPENT, video_id), json.dumps(rows).encode())


def _kept_rows(workspace: Workspace, video_id: str) -> dict[str, tuple[Any, ...]]:
    """By the name of the reply's file."""
    return (workspace.read(paths.entry(paths.SPENT, video_id), _Kept) or _Kept({})).root


def _stored_rows(workspace: Workspace) -> Iterator[tuple[Any, ...]]:
    purged = {name.removesuffix(".json") for name in workspace.names(paths.SPENT)}
    for video_id in sorted(purged.union(workspace.names(paths.VIDEOS))):
        kept, folder = (
            _kept_rows(workspace, video_id) if video_id in purged else {},
            paths.video(video_id, paths.REPLIES),
        )
        yield from kept.values()
        files = (f"{folder}/{name}" for name in workspace.names(folder) if name not in kept)
        yield from (_row(video_id, reply) for reply in workspace.read_many(files, Reply))


def _left_open(counters: Counters, holder: str) -> list[tuple[Reservation, Reply | None]]:
    left = reservations.find(counters, "holder = ? AND state = 'open'", holder)
    with ThreadPoolExecutor(READERS) as pool:  # On S3 each read is a round trip.
        replies = pool.map(
            lambda one: counters.workspace.read(paths.reply(one.video_id, one.key), Reply), left
        )
        return list(zip(left, replies, strict=True))
