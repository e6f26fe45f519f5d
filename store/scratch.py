"""Temporary folders for videos on their way, which a killed run does not leave behind for good."""

import os
import platform
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psutil

from ..schemas.digest import digest

_PREFIX = "cluereel-fetch-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    _sweep()
    with tempfile.TemporaryDirectory(prefix=f"{_PREFIX}{owner_mark()}-") as folder:
        yield Path(folder)


def owner_mark() -> str:
    """Names this process. Containers can share a folder, and each has its own host name and process ids."""
    return f"{digest(platform.node(), length=6)}-{os.getpid()}"


def is_abandoned(mark: str) -> bool:
    """Whether the process with this `owner_mark` is known to have ended."""
    host, _, pid = mark.partition("-")
    return owner_mark().startswith(f"{host}-") and pid.isdigit() and not psutil.pid_exists(int(pid))


@cache
def _sweep() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        if is_abandoned("-".join(folder.name.removeprefix(_PREFIX).split("-")[:2])):
            shutil.rmtree(folder, ignore_errors=True)
