"""Compare settings on a small sample."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..flows.engine.caller import OnProgress, calling
from ..flows.engine.server import run_flow
from ..schemas.settings.load import explicit
from .jobs import SOURCES_SHOWN_IN_UI, Location, SettingsLike, as_settings

if TYPE_CHECKING:
    from ..schemas.pilot import PilotReport


def pilot(
    sources: Location | Sequence[Location],
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    variants: Mapping[str, Mapping[str, Any]] | None = None,
    sample: int = 5,
    on_progress: OnProgress | None = None,
) -> "PilotReport":
    """Run `sample` videos under the baseline and each variant; without variants, the paper's ablations."""
    from ..tasks.collect.sources.resolve import resolve_sources
    from ..tasks.collect.urls import public
    from ..tasks.pilot import ABLATIONS, vary
    from ..tasks.setup.start import prepare_run

    named = {name: dict(changes) for name, changes in (variants or ABLATIONS).items()}
    opened, base = prepare_run(workspace, as_settings(settings), remember=False)
    vary(base, named)  # Refuses a wrong variant before a server is started.
    texts = [str(sources)] if isinstance(sources, str | Path) else [str(source) for source in sources]
    with calling(on_progress, resolve_sources(texts, opened, base)):
        return run_flow(
            "pilot:pilot_videos",
            sources=[public(text) if "://" in text else text for text in texts[:SOURCES_SHOWN_IN_UI]],
            variants=named,
            sample=sample,
            workspace=opened.location,
            settings=explicit(base),
        )
