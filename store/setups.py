"""The settings, models and prompts that videos were made with, stored once under their fingerprint."""

from typing import Any

from pydantic import BaseModel

from . import paths
from .workspace import Workspace


class Setup(BaseModel):
    settings: dict[str, Any]  # Only what the user set, by dotted name.
    models: dict[str, str]
    prompts: dict[str, str]


def read_setup(workspace: Workspace, fingerprint: str) -> Setup | None:
    return workspace.read(paths.entry(paths.SETUPS, fingerprint), Setup)


def save_setup(workspace: Workspace, fingerprint: str, setup: Setup) -> None:
    workspace.write(paths.entry(paths.SETUPS, fingerprint), setup)
