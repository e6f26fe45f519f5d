"""Each upload's display name says whose it is, which is all that survives a crash."""

import socket
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import psutil

from ...schemas.digest import digest

# Whether a process on another machine lives cannot be seen. No video stays in flight this long.
_ABANDONED_AFTER = timedelta(hours=12)


@dataclass(frozen=True)
class Marks:
    owner: str

    def for_process(self) -> str:
        process = psutil.Process()
        return f"{self._prefix}process {_machine()} {process.pid} {process.create_time():.0f}"

    def for_batch(self, label: str) -> str:
        return f"{self._prefix}batch {digest(label)}"

    def is_left_over(
        self, mark: str, created: datetime, ended_batches: set[str], open_batches: set[str]
    ) -> bool:
        """Whether the upload is this workspace's, and nothing can still need it."""
        if not mark.startswith(self._prefix) or mark in open_batches:
            return False
        match mark.removeprefix(self._prefix).split():
            case ["process", machine, pid, started] if machine == _machine():
                return not _is_running(int(pid), float(started))
            case _:
                return mark in ended_batches or datetime.now(UTC) - created > _ABANDONED_AFTER

    @property
    def _prefix(self) -> str:
        return f"cluereel {self.owner} "


def _machine() -> str:
    return digest(socket.gethostname(), length=8)


def _is_running(pid: int, started_s: float) -> bool:
    try:
        process = psutil.Process(pid)
        # Process ids are used again. Start times shift a little when the clock is adjusted.
        return abs(process.create_time() - started_s) < 5 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True
