"""Money set aside for a request, from before it is sent until its reply is booked.

A reservation is in one of these states:

    open       on its way to a model
    lost       no reply came, but it may have been billed
    pooled     waits to be put in a Batch job
    submitted  in a Batch job
    missed     a Batch job ended without its reply; holds no money, and counts the tries
"""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel

from ..schemas.settings.models import Binding, Role
from . import paths
from .counters import Counters
from .workspace import Workspace


class Reservation(NamedTuple):
    id: str
    run_id: str
    video_id: str
    key: str
    stage: str
    model: str
    usd: float


class BatchJob(BaseModel):
    """Written before the job is submitted, and removed when its replies are stored."""

    label: str
    role: Role
    binding: Binding
    reservations: list[Reservation]
    name: str | None = None

    @property
    def path(self) -> str:
        return paths.entry(paths.BATCHES, self.label)


def batch_jobs(workspace: Workspace) -> Iterator[BatchJob]:
    return workspace.read_folder(paths.BATCHES, BatchJob)


def add(counters: Counters, reservation: Reservation, state: str, holder: str | None) -> None:
    counters.execute(
        f"INSERT INTO reservations (state, holder, {', '.join(Reservation._fields)})"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        state,
        holder,
        *reservation,
    )


def find(counters: Counters, condition: str, *values: object) -> list[Reservation]:
    sql = f"SELECT {', '.join(Reservation._fields)} FROM reservations WHERE {condition}"
    return [Reservation(*row) for row in counters.rows(sql, *values)]


def drop(counters: Counters, reservation: Reservation) -> bool:
    """False when it was gone already."""
    return counters.execute("DELETE FROM reservations WHERE id = ?", reservation.id).rowcount > 0


def lose(counters: Counters, reservation: Reservation) -> None:
    counters.execute("UPDATE reservations SET state = 'lost' WHERE id = ?", reservation.id)
