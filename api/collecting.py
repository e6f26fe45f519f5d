"""`collect` as a function call."""

from ..flows.engine.caller import OnProgress, calling
from ..flows.engine.server import run_flow
from ..schemas.collection import CollectSummary
from ..schemas.settings.load import explicit
from .jobs import Location, SettingsLike, as_settings


def collect(
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    on_progress: OnProgress | None = None,
) -> CollectSummary:
    """Search, filter and run until `collect.target` or `collect.target_questions` is met."""
    from ..tasks.setup.start import prepare_run

    opened, resolved = prepare_run(workspace, as_settings(settings))
    with calling(on_progress):
        return run_flow("collect:collect_videos", workspace=opened.location, settings=explicit(resolved))
