"""The commands that start no flow."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ..schemas.verdict import Verdict
from ..store.workspace import Workspace
from .arguments import Location, SettingsLike, Sources, as_settings, as_texts

if TYPE_CHECKING:
    from ..corpus.importers import ImportSummary
    from ..corpus.status import Status
    from ..schemas.dataset import ExportSummary
    from ..schemas.estimate import Estimate
    from ..schemas.timeline import Kind
    from ..tasks.filter.report import Report


class Diagnosis(BaseModel):
    checks: list[Verdict]
    cost_usd: float = 0.0

    @property
    def exit_status(self) -> int:
        return 0 if all(verdict.outcome == "pass" for verdict in self.checks) else 2


def status(workspace: Location = "./workspace") -> "Status":
    """Every video's state, the question funnel and the cost so far."""
    from ..corpus.status import read_status

    return read_status(Workspace.open(workspace))


def settings(
    workspace: Location = "./workspace", settings: SettingsLike = None, *, reset: Sequence[str] = ()
) -> dict[str, Any]:
    """What the workspace remembers, after `reset` has gone back to the defaults and `settings` is added.

    `reset` names settings or whole sections. No video is run, and finished ones stay as they are.
    """
    from ..tasks.setup.start import change_remembered

    return change_remembered(workspace, as_settings(settings), as_texts(reset))


def export(
    out: Location,
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    format: str = "jsonl",
    pilot: str | None = None,
) -> "ExportSummary":
    """Write the accepted questions to the folder `out`. With `pilot`, those of that variant of a pilot."""
    from ..corpus import exporters
    from ..store.pilots import PilotVariant

    opened = Workspace.open(workspace)
    return exporters.export(
        PilotVariant.named(opened, pilot) if pilot else opened, as_settings(settings), format, out
    )


def estimate(
    sources: Sources, workspace: Location = "./workspace", settings: SettingsLike = None
) -> "Estimate":
    """The requests, tokens, dollars and hours of `run` with these arguments. It spends nothing."""
    from ..tasks.estimate import forecast

    return forecast.estimate(as_texts(sources), workspace, as_settings(settings))


def import_annotations(
    format: str,
    path: Location,
    workspace: Location = "./workspace",
    *,
    videos: Location | None = None,
    kind: "Kind | None" = None,
) -> "ImportSummary":
    """Import outside annotations. `videos` is a folder in which their files are found by name."""
    from ..corpus import importers

    return importers.import_annotations(
        workspace, format, path, videos=str(videos) if videos else None, kind=kind
    )


def probe(files: Sources, settings: SettingsLike = None, *, frames: Location | None = None) -> "list[Report]":
    """Measure and judge video files without a model. `frames` is a folder for the proof of subtitles."""
    from ..tasks.filter.report import Copies, examine

    given, folder, reports, copies = as_settings(settings), Path(frames) if frames else None, [], Copies()
    with ThreadPoolExecutor(given.run.cpu_workers or os.cpu_count()) as pool:
        for report, signature in pool.map(lambda file: examine(file, given, folder), as_texts(files)):
            if given.filter.reject_duplicates:
                copies.check(report, signature)
            reports.append(report)
    return reports


def doctor(
    workspace: Location = "./workspace", settings: SettingsLike = None, *, live: bool = False
) -> Diagnosis:
    """Check the set-up. `live` also sends one tiny video through every role, for a few cents."""
    from ..flows.engine.server import run_plainly
    from ..tasks.doctor.offline import check_setup
    from ..tasks.setup.start import resolved

    found = Diagnosis(checks=check_setup(str(workspace), given := as_settings(settings)))
    if live and all(verdict.outcome == "pass" for verdict in found.checks if verdict.check != "ocr"):
        from ..tasks.doctor.live import check_roles

        roles, found.cost_usd = run_plainly(check_roles(resolved(Workspace(workspace), given)))
        found.checks += roles
    return found
