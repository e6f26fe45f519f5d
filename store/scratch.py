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


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=f"{_swept_prefix()}{os.getpid()}-") as folder:
        yield Path(folder)


@cache
def _swept_prefix() -> str:
    # Containers can share a temporary folder, and each has its own host name and process ids.
    prefix = f"cluereel-fetch-{digest(platform.node(), length=6)}-"
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        owner = folder.name.removeprefix(prefix).partition("-")[0]
        if owner.isdigit() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)
    return prefix
