"""The commands that start no flow."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ..schemas.errors import UsageError
from ..schemas.verdict import Verdict
from ..store.workspace import Workspace
from .arguments import Location, SettingsLike, Sources, as_settings, as_texts
from .dataset import prepare_dataset

if TYPE_CHECKING:
    from ..corpus.importers import ImportSummary
    from ..corpus.status import Status
    from ..schemas.dataset import ExportSummary
    from ..schemas.estimate import Estimate
    from ..schemas.questions import Split
    from ..schemas.release import Comparison, ReleaseSummary
    from ..schemas.stats import Stats
    from ..schemas.timeline import Kind
    from ..tasks.filter.report import Report
    from ..tasks.removal import RemovalSummary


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

    `reset` names settings or whole sections. No video is run, and finished ones stay as they are,
    except that those which the blocklist rejected come back when it is reset.
    """
    from ..schemas.settings.load import changed
    from ..store.remembered import inherited
    from ..tasks.setup.start import change_remembered

    remembered = change_remembered(workspace, given := as_settings(settings), as_texts(reset))
    left = inherited(opened := Workspace.open(workspace), given)
    if reset and not left.filter.blocklist:
        from ..tasks.collect.footage import apply_blocklist

        apply_blocklist(opened, changed(left, {"filter.blocklist": None}))
    return remembered


def export(
    out: Location,
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    format: str = "jsonl",
    release: str | None = None,
    pilot: str | None = None,
) -> "ExportSummary":
    """Write the accepted questions to the folder `out`: today's, a release's or a pilot variant's."""
    from ..corpus import exporters
    from ..corpus.exporters.unused import refuse_unused
    from ..flows.engine.signals import stoppable
    from ..store.pilots import PilotVariant

    opened, given = Workspace.open(workspace), as_settings(settings)
    if pilot and release is not None:
        raise UsageError("A pilot's variant is in no release. Name one or the other.")
    refuse_unused(opened, given, release)
    if release is None and not pilot:
        prepare_dataset(opened, given)
    with stoppable():  # A stopped export takes its unfinished folder with it.
        source = PilotVariant.named(opened, pilot) if pilot else opened
        return exporters.export(source, given, format, out, release)


def release(
    name: str, workspace: Location = "./workspace", settings: SettingsLike = None
) -> "ReleaseSummary":
    """Freeze the dataset, as `export` would write it with these settings, under a new name."""
    from ..corpus.dataset.releases import make_release
    from ..corpus.exporters.unused import refuse_unused

    opened, given = Workspace.open(workspace), as_settings(settings)
    refuse_unused(opened, given)
    prepare_dataset(opened, given)
    return make_release(opened, given, name)


def releases(workspace: Location = "./workspace") -> "list[ReleaseSummary]":
    """The workspace's releases, oldest first."""
    from ..corpus.dataset.releases import list_releases

    return list_releases(Workspace.open(workspace))


def compare_releases(old: str, new: str, workspace: Location = "./workspace") -> "Comparison":
    """The videos, items, settings and model versions in which two releases differ."""
    from ..corpus.dataset import releases

    return releases.compare_releases(Workspace.open(workspace), old, new)


def remove(videos: Sources, workspace: Location = "./workspace") -> "RemovalSummary":
    """Purge videos for good, by id, file, folder, URL or list file. The user's own files stay."""
    from ..flows.engine.server import run_plainly
    from ..tasks.removal import remove_videos

    return run_plainly(remove_videos(Workspace.open(workspace), as_texts(videos)))


def stats(
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    release: str | None = None,
    out: Location | None = None,
) -> "Stats":
    """Describe what an export would hold, or a release. `out` is a folder for `stats.json` and the plots."""
    from ..corpus.exporters.unused import refuse_unused
    from ..corpus.kept_stats import read_stats

    opened, given = Workspace.open(workspace), as_settings(settings)
    if out and ("://" in str(out) or os.path.isfile(out)):
        raise UsageError(f"--out is a folder on disk, not {out}.")
    refuse_unused(opened, given, release)
    if release is None:
        prepare_dataset(opened, given)
    found = read_stats(opened, given, release)
    if out:
        from ..corpus.plots import write_plots

        (folder := Path(out).expanduser()).mkdir(parents=True, exist_ok=True)
        found.plots = [*write_plots(found, folder)]
        (folder / "stats.json").write_text(found.model_dump_json(indent=1), encoding="utf-8")
    return found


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
    split: "Split | None" = None,
) -> "ImportSummary":
    """Import outside annotations. `videos` is a folder in which their files are found by name."""
    from ..corpus import importers

    return importers.import_annotations(
        workspace, format, path, videos=str(videos) if videos else None, kind=kind, split=split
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
