"""Tells which files have changed, without reading them.

A stamp is a number that changes whenever its file does. It is 0 for a missing file. Take it before the file
is read, so that a change in between shows next time.
"""

import os
import time
from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from importlib import import_module
from pathlib import Path
from typing import Any

from .disk_stamps import disk_stamps
from .parallel import in_parallel
from .workspace import Workspace

# A disk's clock may tick this slowly, so a file that was written just now can change and keep its times.
SETTLED_NS = 2 * 10**9


def folder_stamps(workspace: Workspace, folder: str) -> dict[str, int]:
    """By name, without `.json`. A file that is added to a subfolder, or leaves it, shows too."""
    if not workspace.is_local:
        found = workspace.fs.find(inside := workspace.full(f"{folder}/"), detail=True)
        stamps = {path.removeprefix(inside): _of_object(facts) for path, facts in found.items()}
    else:
        try:
            names = os.listdir(workspace.full(folder))
        except FileNotFoundError:
            return {}
        stamps = dict(zip(names, file_stamps(workspace, folder, names), strict=True))
    return {name.removesuffix(".json"): stamp for name, stamp in stamps.items() if name and name[0] != "."}


def file_stamps(workspace: Workspace, folder: str, files: Sequence[str]) -> list[int]:
    """`files` are paths inside the folder."""
    if not files:
        return []
    if not workspace.is_local:
        from .s3 import facts_of

        inside = workspace.full(f"{folder}/")
        found = in_parallel(workspace, lambda file: facts_of(workspace.fs, inside + file), files, small=True)
        return [_of_object(facts) if facts else 0 for facts in found]
    return disk_stamps(workspace.full(folder), files, time.time_ns() - SETTLED_NS)


def stamp_of(text: str | bytes) -> int:
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return int.from_bytes(blake2b(data, digest_size=7).digest())


@cache
def code_stamp(*packages: str) -> int:
    """Of the source of these folders of ours, since another release may make other things of a file."""
    folders = (Path(import_module(f"..{name}", __package__).__path__[0]) for name in packages)
    return stamp_of(b"".join(file.read_bytes() for each in folders for file in sorted(each.rglob("*.py"))))


def _of_object(facts: dict[str, Any]) -> int:
    return stamp_of(f"{facts.get('ETag')} {facts.get('LastModified')}")
