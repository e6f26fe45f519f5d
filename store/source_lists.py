"""Sources that are too many for a flow's parameter stand in a file, which the parameter names."""

import json

from ..schemas.digest import digest
from . import paths
from .workspace import Workspace

MOST_IN_A_PARAMETER = 100


def packed(workspace: Workspace, sources: list[str]) -> list[str]:
    if len(sources) <= MOST_IN_A_PARAMETER:
        return sources
    workspace.write_bytes(
        path := paths.entry(paths.SOURCE_LISTS, digest(sources)), json.dumps(sources).encode()
    )
    return [f"{workspace.location}/{path}"]


def unpacked(workspace: Workspace, sources: list[str]) -> list[str]:
    path = sources[0].removeprefix(f"{workspace.location}/") if len(sources) == 1 else ""
    stored = path.startswith(paths.SOURCE_LISTS) and workspace.read_bytes(path)
    return json.loads(stored) if stored else sources
