"""What a run shows: its models, a progress bar, and a closing summary."""

import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import click

from ..flows.engine.progress import OnProgress
from ..schemas.settings import Settings
from ..schemas.summary import RunSummary, VideoOutcome, stop_causes
from ..schemas.video import State
from ..store import paths
from .common import Invocation, as_typed, printable, workspace_flag

MOST_LISTED = 10
LOG_LINE_EVERY_S = 30


def announce(line: str) -> None:
    click.echo(printable(line))


def announce_models(call: Invocation) -> None:
    """And the other settings that the command takes from the workspace."""
    from ..models.prices import check_prices
    from ..schemas.settings.load import all_values, explicit
    from ..store.workspace import Workspace
    from ..tasks.setup.start import resolved, roles_used

    settings = resolved(Workspace(call.workspace), call.settings)
    roles = ", ".join(f"{role}: {binding.name}" for role, binding in roles_used(settings).items())
    click.echo(printable(f"Models: {settings.models.preset} ({roles})"))
    for note in check_prices(settings, roles_used(settings)):
        announce(note)
    given, defaults = explicit(call.settings), all_values(Settings())
    if taken := [
        f"{name}={as_typed(value)}"
        for name, value in explicit(settings).items()
        if name not in given and not name.startswith("models.") and value != defaults.get(name)
    ]:
        announce(f"Remembered: {', '.join(taken)}. `cluereel settings` changes them.")


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """A bar on a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        logged_at, logged = time.monotonic(), ""

        def log(summary: RunSummary) -> None:
            nonlocal logged_at, logged
            if summary.found and time.monotonic() - logged_at > LOG_LINE_EVERY_S:
                if (line := summary.headline()) != logged:
                    click.echo(line, err=True)
                logged_at, logged = time.monotonic(), line

        yield log
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), BarColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        row = bar.add_task("starting", total=None)
        yield lambda s: bar.update(
            row, description=s.headline(), completed=len(s.videos), total=s.found or None
        )


def finish(call: Invocation, summary: RunSummary, advice: str = "") -> int:
    """Prints the closing summary and returns the exit status."""
    call.show(summary, lambda: "\n".join(_closing(call, summary, advice)))
    return summary.exit_status


def describe_videos(
    videos: Sequence[VideoOutcome], workspace: str, advice: str = "", *, counts: Mapping[State, int] = {}
) -> Iterator[str]:
    """The states, and what stopped each video that is not done. With `counts`, plain ones may be left out."""
    states = Counter(counts or (video.state for video in videos))
    yield f"Videos: {states.total()}" + "".join(
        f", {count} {state}" for state, count in sorted(states.items())
    )
    for state in ("rejected", "failed"):
        stopped = [video for video in videos if video.state == state]
        causes = stop_causes(stopped, state)
        if stopped:
            yield f"{state.title()}: " + ", ".join(f"{count} {why}" for why, count in causes.most_common())
        for video in stopped[:MOST_LISTED]:
            where = f" at {video.stage}" if video.stage and state == "failed" else ""
            yield f"  {_name(video)}{where}: {'; '.join(video.details or video.reasons)}"
        if len(stopped) > MOST_LISTED:
            yield f"  ... and {len(stopped) - MOST_LISTED} more, which `status --json` lists"
    pending = (video for video in videos if video.state == "pending")
    for cause, waiting in _grouped(pending).items():
        yield f"Pending: {len(waiting)} ({cause or 'not finished'}). {' '.join(waiting[0].reasons)}".rstrip()
    for note, count in Counter(note for video in videos for note in video.notes).most_common(MOST_LISTED):
        first = next(video for video in videos if note in video.notes)
        yield f"Note on {_name(first)}{f' and {count - 1} more' * (count > 1)}: {note}"
    if unchecked := [video for video in videos if video.unchecked]:
        count = sum(video.unchecked for video in unchecked)
        yield f"{count} questions could not be checked, and are held back."
        yield from (f"  {_name(video)}: {why}" for video in unchecked[:MOST_LISTED] for why in video.reasons)
    if updating := [
        video for video in videos if video.state == "done" and video.cause and not video.unchecked
    ]:
        why = " ".join(updating[0].reasons)
        yield f"{len(updating)} finished videos keep their results until they are made anew. {why}".strip()
    if states["failed"] or states["pending"] or unchecked or updating:
        yield f"To go on: {advice or f'cluereel resume{workspace_flag(workspace)}'}"


def _grouped(videos: Iterator[VideoOutcome]) -> dict[str | None, list[VideoOutcome]]:
    groups: dict[str | None, list[VideoOutcome]] = {}
    for video in videos:
        groups.setdefault(video.cause, []).append(video)
    return groups


def _name(video: VideoOutcome) -> str:
    return f"{video.source if '://' in video.source else video.source.rpartition('/')[2]} ({video.id})"


def _closing(call: Invocation, summary: RunSummary, advice: str) -> Iterator[str]:
    if not summary.videos:
        yield "Nothing to do."
        return
    yield from describe_videos(summary.videos, call.workspace, advice)
    if summary.already_finished:
        yield f"Already finished, and skipped: {summary.already_finished}"
    yield f"Questions: {summary.questions}"
    yield f"This run: {summary.requests} model requests, ${summary.cost_usd:.2f}"
    done = [video for video in summary.videos if video.state == "done"]
    if done and call.settings.until != "filter":
        folder = f"{call.workspace.rstrip('/')}/{paths.video(done[0].id if len(done) == 1 else '<id>')}"
        files = [paths.SCRIPT_MARKDOWN, *[paths.QUESTIONS] * (call.settings.until == "qa")]
        yield f"Results: {folder}/ ({', '.join(files)})"
        yield f"Next: cluereel export --format jsonl --out dataset{workspace_flag(call.workspace)}"
        yield from _composer_limits(call.workspace, call.settings)


def _composer_limits(workspace: str, given: Settings) -> Iterator[str]:
    from ..prompts.task_types import load_task_types
    from ..store.workspace import Workspace
    from ..tasks.qa.compose import COMPOSED_TASKS
    from ..tasks.setup.start import resolved, roles_used

    settings = resolved(Workspace(workspace), given)
    if settings.until != "qa" or roles_used(settings)["write"].can.follows_prompts:
        return
    left_out = [name for name in load_task_types(settings.prompts.dir) if name not in COMPOSED_TASKS]
    yield ""
    yield "Without a `write` model, questions are composed from the timeline, for three tasks."
    yield f"These need a stronger model: {', '.join(left_out)}."
    yield "To plug one in: set GEMINI_API_KEY and add --set models.write.backend=gemini (docs/models.md)."
