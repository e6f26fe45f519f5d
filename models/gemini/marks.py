"""Each upload's display name says whose it is, which is all that survives a crash."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from secrets import token_hex

from ...schemas.digest import digest
from ...store.processes import is_dead, this_process

# Whether a process on another machine lives cannot be seen. No video stays in flight this long.
_ABANDONED_AFTER = timedelta(hours=12)


class Marks:
    def __init__(self, owner: str) -> None:
        machine, pid, started = this_process()
        self._prefix = f"cluereel {owner} "
        self._machine = digest(machine, length=8)
        # The last word tells apart the runs of one process.
        self.own = f"{self._prefix}process {self._machine} {pid} {started:.0f} {token_hex(4)}"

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
                return is_dead(int(pid), float(started))
            case _:
                return datetime.now(UTC) - created > _ABANDONED_AFTER
