"""The main job as function calls. Heavy libraries load only in the call that needs them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..flows.engine.caller import OnProgress, calling
from ..flows.engine.server import run_flow
from ..schemas.settings import Settings
from ..schemas.settings.load import explicit, load_settings
from ..schemas.summary import RunSummary
from ..store.workspace import Workspace

if TYPE_CHECKING:
    from ..corpus.status import Status
    from ..schemas.dataset import ExportSummary

Location = str | Path
SettingsLike = Settings | Mapping[str, Any] | None
SOURCES_SHOWN_IN_UI = 50


def run(
    sources: Location | Sequence[Location],
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    on_progress: OnProgress | None = None,
) -> RunSummary:
    """Turn videos into scripts and checked questions. Raises UsageError; a bad video is only reported."""
    from ..tasks.collect.sources.resolve import resolve_sources
    from ..tasks.collect.urls import public
    from ..tasks.setup.start import prepare_run

    texts = [str(sources)] if isinstance(sources, str | Path) else [str(source) for source in sources]
    opened, resolved = prepare_run(workspace, as_settings(settings))
    shown = [public(text) if "://" in text else text for text in texts[:SOURCES_SHOWN_IN_UI]]
    with calling(on_progress, resolve_sources(texts, opened, resolved)):
        return run_flow(
            "run:run_videos", sources=shown, workspace=opened.location, settings=explicit(resolved)
        )


def resume(
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    ids: Sequence[str] = (),
    causes: Sequence[str] = (),
    on_progress: OnProgress | None = None,
) -> RunSummary:
    """Finish what is pending, paused or failed, with the settings that each video was begun with."""
    from ..tasks.setup.resuming import unfinished

    opened, given = Workspace.open(workspace), as_settings(settings)
    if not unfinished(opened, given, ids, causes):
        return RunSummary(workspace=opened.location)
    with calling(on_progress):
        return run_flow(
            "run:resume_videos",
            workspace=opened.location,
            ids=[*ids],
            causes=[*causes],
            settings=explicit(given),
        )


def status(workspace: Location = "./workspace") -> "Status":
    """Every video's state, the question funnel and the cost so far."""
    from ..corpus.status import read_status

    return read_status(Workspace.open(workspace))


def export(
    out: Location,
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    format: str = "jsonl",
) -> "ExportSummary":
    """Write the accepted questions to the folder `out`."""
    from ..corpus import exporters

    return exporters.export(Workspace.open(workspace), as_settings(settings), format, Path(out))


def as_settings(settings: SettingsLike) -> Settings:
    return settings if isinstance(settings, Settings) else load_settings(overrides=settings)
