"""Writes the dataset in the layout that a trainer or benchmark reads.

An exporter is a function `write(dataset, folder)` that fills an empty folder, listed in `EXPORTERS`.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from ...schemas.extensions import EXPORTERS

if TYPE_CHECKING:
    from ...schemas.dataset import ExportSummary
    from ...schemas.settings import Settings
    from ...store.workspace import Workspace


def export(workspace: "Workspace", settings: "Settings", format: str, out: str | Path) -> "ExportSummary":
    """Write the dataset to the folder `out`, which appears whole or not at all."""
    from ..dataset.selection import open_dataset
    from .destination import Destination

    write = EXPORTERS.guarded(format, EXPORTERS.load(format))
    with Destination(out, format) as destination, open_dataset(workspace, settings) as dataset:
        write(dataset, destination.staging)
        return destination.publish(dataset.summary(format))
