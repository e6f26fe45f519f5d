"""Each upload's display name says whose it is, which is all that survives a crash."""

import os
import socket
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from secrets import token_hex

import psutil

from ...schemas.digest import digest

# Whether a process on another machine lives cannot be seen. No video stays in flight this long.
_ABANDONED_AFTER = timedelta(hours=12)


class Marks:
    def __init__(self, owner: str) -> None:
        process = psutil.Process()
        self._prefix = f"cluereel {owner} "
        self._machine = _machine()
        # The last word tells apart the runs of one process.
        self.own = (
            f"{self._prefix}process {self._machine} {process.pid} {process.create_time():.0f} {token_hex(4)}"
        )

    def for_batch(self, label: str) -> str:
        return f"{self._prefix}batch {digest(label)}"

    def is_for_batch(self, mark: str) -> bool:
        return mark.startswith(f"{self._prefix}batch ")

    def is_left_over(self, mark: str, created: datetime, batch_is_open: Mapping[str, bool]) -> bool:
        """Whether the upload is this workspace's, and nothing can still need it."""
        if not mark.startswith(self._prefix):
            return False
        if mark in batch_is_open:
            return not batch_is_open[mark]
        match mark.removeprefix(self._prefix).split():
            case ["process", machine, pid, started, _] if machine == self._machine:
                return not _is_running(int(pid), float(started))
            case _:
                return datetime.now(UTC) - created > _ABANDONED_AFTER


def _machine() -> str:
    """Containers may share a host name and still not see each other's processes."""
    return digest(socket.gethostname(), os.path.realpath("/proc/self/ns/pid").rpartition("/")[2], length=8)


def _is_running(pid: int, started_s: float) -> bool:
    try:
        process = psutil.Process(pid)
        # Process ids are used again. Start times shift a little when the clock is adjusted.
        return abs(process.create_time() - started_s) < 5 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True
