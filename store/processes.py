"""Tells which of the processes that hold claims and reservations are gone."""

import os
import socket
from pathlib import Path

import psutil

from .counters import Counters

EXPIRY_S = 60.0


def this_process() -> tuple[str, int, float]:
    """Machine, process id and start time. Ids are reused, so it takes all three."""
    return _machine(), os.getpid(), _started(psutil.Process())


def gone_holders(counters: Counters) -> list[str]:
    """Those known to be dead, and those whose heartbeat has stopped."""
    here = _machine()
    return [
        holder
        for holder, machine, pid, started, seen_at in counters.rows(
            "SELECT id, machine, pid, started, seen_at FROM holders"
        )
        if counters.now - seen_at > EXPIRY_S or (machine == here and is_dead(pid, started))
    ]


def _machine() -> str:
    # Containers may share a host name and yet see different processes.
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace.readlink() if namespace.is_symlink() else ''}"


def _started(process: psutil.Process) -> float:
    """Seconds after boot, which setting the clock does not move."""
    return process.create_time() - psutil.boot_time()


def is_dead(pid: int, started: float) -> bool:
    try:
        process = psutil.Process(pid)
        return process.status() == psutil.STATUS_ZOMBIE or abs(_started(process) - started) > 2
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False
