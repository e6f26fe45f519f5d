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
    from ..dataset.selection import Dataset


def export(
    workspace: "Workspace", settings: "Settings", format: str, out: str | Path, release: str | None = None
) -> "ExportSummary":
    """Write the dataset, or a release of it, to the folder `out`, which appears whole or not at all."""
    from ..dataset.selection import open_dataset
    from .credits import note_restricted_copies, write_credits
    from .destination import Destination

    write = EXPORTERS.guarded(format, EXPORTERS.load(format))
    with (
        Destination(out, format, release) as destination,
        open_dataset(workspace, settings, release) as dataset,
    ):
        write(dataset, destination.staging)
        write_credits(dataset, destination.staging)
        if format != "hf":
            note_restricted_copies(dataset, destination.staging)
        destination.require_no_loss(dataset.summary(format))
        dataset.note_exported()
        summary = destination.publish(dataset.summary(format))
    if dataset.release:
        _compare_with_first(workspace, dataset, summary)
    return summary


def _compare_with_first(workspace: "Workspace", dataset: "Dataset", summary: "ExportSummary") -> None:
    from ...schemas.digest import digest
    from ...store.releases import is_first_result

    assert dataset.release
    asked = dataset.release.checksum, summary.release, [*dataset.records], summary.format
    key = digest(asked, dataset.settings.export.model_dump(exclude_defaults=True))
    if not is_first_result(workspace, key, digest(summary.checksums, length=64)):
        summary.notes.append(
            f"These files differ from the first {summary.format} export of {summary.release}. Its items are "
            f"the same, so a video is missing, or this format has changed since Cluereel {dataset.version}."
        )
