"""The commands that work through videos. Wrong usage raises UsageError; a bad video is only reported."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from ..flows.engine.progress import OnProgress, Progress
from ..flows.engine.server import run_flow, run_plainly
from ..schemas.collection import CollectSummary
from ..schemas.pilot import PilotReport
from ..schemas.settings.load import explicit
from ..schemas.stream_summary import StreamSummary
from ..schemas.summary import RunSummary
from ..schemas.video import Source
from ..store.source_lists import packed
from ..store.workspace import DamagedFile, Workspace
from .arguments import Location, SettingsLike, Sources, absolute, as_settings, as_texts

if TYPE_CHECKING:
    from ..tasks.setup.work import Work

OnChange = Callable[[str], object]
logger = logging.getLogger(__name__)


def run(
    sources: Sources,
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    redo: bool = False,
    on_progress: OnProgress | None = None,
    on_change: OnChange = logger.warning,
) -> RunSummary:
    """Turn videos into scripts and checked questions. With `redo`, finished videos are run again too.

    Before finished videos are made anew, `on_change` is told how many they are and what it will cost.
    """
    from ..tasks.collect.footage import apply_blocklist
    from ..tasks.collect.sources.resolve import resolve_sources
    from ..tasks.estimate.changes import announced
    from ..tasks.setup.planning import Planner
    from ..tasks.setup.resuming import to_test_gate
    from ..tasks.setup.start import prepare_run
    from ..tasks.setup.work import PipelineWork

    opened, resolved = prepare_run(workspace, given := as_settings(settings))
    if given.split.redraw:
        logger.warning("`run` does not redraw the split. Give split.redraw to `export` or `release`.")
    apply_blocklist(opened, resolved)
    planner = Planner(opened, given, redo=redo)
    found = iter(announced(opened, planner, resolve_sources(as_texts(sources), opened, resolved), on_change))
    seen: list[Source] = []

    def videos() -> "Iterable[Work]":
        for source in found:
            seen.append(source)
            yield PipelineWork(source, resolved, planner)
        if any(source.split == "test" for source in seen):
            yield from to_test_gate(opened, given)

    def load_ahead() -> None:
        from ..flows.head_start import load_for

        load_for(opened, resolved, seen[-1].id)

    return _if_all_settled(opened, videos(), on_progress) or run_flow(
        "run:run_videos",
        on_progress,
        chain(seen, found),
        load_ahead,
        sources=_as_parameter(sources, opened),
        workspace=opened.location,
        settings=explicit(given),
        redo=redo,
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
    from ..tasks.setup.resuming import to_test_gate, unfinished

    opened, given = Workspace.open(workspace), as_settings(settings)
    ids, causes = as_texts(ids), as_texts(causes)
    videos = [*unfinished(opened, given, ids, causes), *to_test_gate(opened, given)]
    return _if_all_settled(opened, videos, on_progress) or run_flow(
        "run:resume_videos",
        on_progress,
        workspace=opened.location,
        ids=ids,
        causes=causes,
        settings=explicit(given),
    )


def recheck(
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    ids: Sequence[str] = (),
    new_test: bool = False,
    on_progress: OnProgress | None = None,
) -> RunSummary:
    """Put the stored questions of finished videos, or of those with these ids, through today's gate.

    `new_test` takes only the videos that have moved to the test split, and have yet to face its gate.
    """
    opened, given = Workspace.open(workspace), explicit(as_settings(settings))
    chosen = {"ids": as_texts(ids), "new_test": new_test}
    return run_flow(
        "recheck:recheck_videos", on_progress, workspace=opened.location, settings=given, **chosen
    )


def collect(
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    on_progress: OnProgress | None = None,
) -> CollectSummary:
    """Search, filter and run until `collect.target` or `collect.target_questions` is met."""
    from ..tasks.setup.start import prepare_run

    opened, _ = prepare_run(workspace, given := as_settings(settings))
    return run_flow(
        "collect:collect_videos", on_progress, workspace=opened.location, settings=explicit(given)
    )


def stream(
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    redo: bool = False,
    on_progress: OnProgress | None = None,
    on_change: OnChange = logger.warning,
) -> StreamSummary:
    """Make `stream.recipes` from the workspace's scripts and imported labels."""
    from ..flows.engine.scheduler import Scheduler
    from ..tasks.estimate.changes import announce
    from ..tasks.setup.stream_pass import StreamPass, prepare_stream
    from ..tasks.stream.definitions import has_writer

    opened, resolved = prepare_stream(workspace, given := as_settings(settings))
    work = StreamPass(opened, given, redo=redo)
    announce(opened, resolved, work.plans(), on_change)
    if has_writer(resolved) and next(work.videos(), None):
        return run_flow(
            "stream:stream_videos",
            on_progress,
            workspace=opened.location,
            settings=explicit(given),
            redo=redo,
        )
    # A video's labels take less time than its Prefect task would.
    return work.summary(
        run_plainly(Scheduler(opened, resolved, work.perform).run(work.videos()), on_progress)
    )


def pilot(
    sources: Sources,
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    variants: Mapping[str, Mapping[str, Any]] | None = None,
    sample: int = 5,
    seed: int = 0,
    eval_model: str | None = None,
    on_progress: OnProgress | None = None,
) -> PilotReport:
    """Run a random sample under the baseline and each variant; without variants, the paper's ablations.

    With `eval_model`, given as to `evaluate`, the report has that model's accuracy on each variant.
    """
    from ..tasks.collect.sources.resolve import resolve_sources
    from ..tasks.pilot import ABLATIONS, scoring_settings, vary
    from ..tasks.setup.start import prepare_run

    named = {name: dict(changes) for name, changes in (variants or ABLATIONS).items()}
    opened, base = prepare_run(workspace, as_settings(settings), remember=False)
    vary(base, named)  # Refuses a wrong variant before a server is started.
    if eval_model:
        scoring_settings(base, eval_model)
    return run_flow(
        "pilot:pilot_videos",
        on_progress,
        resolve_sources(as_texts(sources), opened, base, seed=seed),
        sources=_as_parameter(sources, opened),
        variants=named,
        sample=sample,
        seed=seed,
        eval_model=eval_model,
        workspace=opened.location,
        settings=explicit(base),
    )


def _if_all_settled(
    workspace: Workspace, videos: "Iterable[Work]", on_progress: OnProgress | None
) -> RunSummary | None:
    """The summary of a run with nothing to do, which is not worth starting Prefect for. Else None."""
    progress = Progress(workspace.location)
    for work in videos:
        try:
            record = work.settled(workspace)
        except (DamagedFile, OSError):  # The run reports it.
            return None
        if record is None:
            return None
        progress.finish(record, skipped=True)
    if on_progress:
        on_progress(progress.summary())
    return progress.summary()


def _as_parameter(sources: Sources, workspace: Workspace) -> list[str]:
    """All of them, as they are meant from any folder, and without secrets."""
    from ..text.addresses import public

    def plain(text: str) -> str:
        if "://" not in text and ("*" in text or os.path.exists(os.path.expanduser(text))):
            return str(absolute(text)).encode(errors="replace").decode()
        return public(text) if "://" in text else public(f"https://{text}").removeprefix("https://")

    return packed(workspace, [plain(text) for text in as_texts(sources)])
