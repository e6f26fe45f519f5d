"""`cluereel stream`."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from .common import (
    Invocation,
    budget_option,
    common_options,
    filter_option,
    models_option,
    redo_option,
    setting_option,
    workspace_flag,
)

if TYPE_CHECKING:
    from ..schemas.stream_summary import StreamSummary


@click.command("stream")
@click.argument("sources", nargs=-1)
@setting_option(
    "--recipe",
    "--recipes",
    "-r",
    setting="stream.recipes",
    metavar="NAME",
    multiple=True,
    help="Repeatable. Default: all that the models can make.",
)
@setting_option(
    "--labels-only/--no-labels-only",
    setting="stream.labels_only",
    help="Make only what follows from labels, at no cost.",
)
@models_option
@filter_option
@redo_option
@budget_option
@common_options
def command(call: Invocation, sources: tuple[str, ...], redo: bool) -> int:
    """Make questions and dialogues for models that watch a live stream.

    With SOURCES, their scripts are written first. Without, it works on every script and imported label set
    in the workspace. Running it again pays only for what has changed.

    \b
    Recipes:
      streamingbench    real-time, omni-source and contextual questions
      ovo-bench         backward, real-time and forward questions; also from labels alone
      svbench           linked question chains, one for each scene
      rtv-bench         one question whose answer changes over time
      streambench       open questions at breakpoints
      videollm-online   narration and standing queries; also from labels alone
    """
    from .. import api
    from ..schemas.errors import UsageError
    from ..store.workspace import Workspace
    from ..tasks.setup.start import resolved
    from ..tasks.setup.stream_pass import with_recipes
    from ..tasks.stream.definitions import has_writer
    from .progress import announce, announce_models, finish, progress_bar

    call.settings = with_recipes(call.workspace, call.settings)
    if sources or has_writer(resolved(Workspace(call.workspace), call.settings)):
        announce_models(call)
    else:
        click.echo("Models: none. Without a writer, only what follows from labels is made.")
    if sources:
        with progress_bar() as on_progress:
            ran = api.run(
                sources, call.workspace, call.settings, redo=redo, on_progress=on_progress, on_change=announce
            )
        return finish(call, ran)

    with progress_bar() as on_progress:
        summary = api.stream(
            call.workspace, call.settings, redo=redo, on_progress=on_progress, on_change=announce
        )
    if not (summary.videos or summary.failed or summary.paused):
        raise UsageError("The workspace has no script and no labels. Name a video, or use `cluereel import`.")
    refusals = [recipe.refusals for recipe in summary.recipes.values()]
    if not summary.exit_status and all(reasons.total() == summary.videos for reasons in refusals):
        raise UsageError(" ".join(_refusals(summary)))
    call.show(summary, lambda: "\n".join(_closing(summary, call.workspace)))
    return summary.exit_status


def _refusals(summary: "StreamSummary") -> Iterator[str]:
    for name, recipe in summary.recipes.items():
        for reason, count in recipe.refusals.items():
            yield f"No {name} items for {count:,} videos: {reason}."


def _closing(summary: "StreamSummary", workspace: str) -> Iterator[str]:
    from .progress import MOST_LISTED

    def listed(counts: Counter[str]) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())

    yield f"Videos: {summary.videos:,}"
    for name, recipe in summary.recipes.items():
        if name == "videollm-online" and summary.responses + summary.narrated:
            yield f"{name}: {summary.responses:,} responses from labels, {summary.narrated:,} narration lines"
        if recipe.accepted:
            yield f"{name}: {recipe.accepted.total():,} accepted ({listed(recipe.accepted)})"
        if recipe.rejected:
            yield f"{name}: {recipe.rejected.total():,} rejected ({listed(recipe.rejected)})"
        if recipe.unchecked:
            yield f"{name}: {recipe.unchecked:,} could not be checked, and are held back"
        if recipe.untimed:
            yield f"{name}: {recipe.untimed:,} have no time: import with --videos, or mark them in `review`"
    yield from _refusals(summary)
    if kept := summary.from_earlier_release:
        yield f"Kept as an earlier release made them, for {kept:,} videos. --redo pays to make them anew."
    for video_id, why in list(summary.failed.items())[:MOST_LISTED]:
        yield f"Failed: {video_id}: {why}"
    if summary.paused:
        yield f"Waiting: {len(summary.paused):,} videos. {next(iter(summary.paused.values()))}"
    yield f"This run: {summary.requests:,} model requests, ${summary.cost_usd:.2f}"
    if summary.exit_status:
        yield "To go on, run this command again (not `resume`)."
    yield f"Next: cluereel export --out dataset{workspace_flag(workspace)} --format jsonl (or a recipe)"
