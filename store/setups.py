"""The settings, models and prompts that videos were made with, stored once under their fingerprint."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from . import paths
from .workspace import Workspace


class Setup(BaseModel):
    settings: dict[str, Any]  # Only what the user set, by dotted name.
    models: dict[str, str]
    prompts: dict[str, str]  # A short hash of each.
    own_prompts: list[str] | None = None  # Those from `prompts.dir`.
    extensions: list[str] = []


def read_setup(workspace: Workspace, fingerprint: str) -> Setup | None:
    return workspace.read(paths.entry(paths.SETUPS, fingerprint), Setup)


def read_setups(workspace: Workspace) -> Iterator[tuple[str, Setup]]:
    for name in workspace.names(paths.SETUPS):
        if setup := read_setup(workspace, fingerprint := name.removesuffix(".json")):
            yield fingerprint, setup


def save_setup(workspace: Workspace, fingerprint: str, setup: Setup) -> None:
    workspace.write(paths.entry(paths.SETUPS, fingerprint), setup)


class Setups:
    """Reads each setup once. `known` is where they are kept."""

    def __init__(self, workspace: Workspace, known: dict[str, Setup | None] | None = None) -> None:
        self.workspace = workspace
        self._known = {} if known is None else known

    def get(self, fingerprint: str) -> Setup | None:
        if fingerprint and fingerprint not in self._known:
            self._known[fingerprint] = read_setup(self.workspace, fingerprint)
        return self._known.get(fingerprint)
