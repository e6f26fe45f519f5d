"""`cluereel export`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from ..schemas.extensions import EXPORTERS
from .common import Command, Invocation, common_options, setting_option, table

if TYPE_CHECKING:
    from ..schemas.dataset import ExportSummary


def choosing_options(function: Command) -> Command:
    """The flags that say which questions the dataset holds."""
    options = [
        _names_option("--task", "--tasks", setting="export.tasks", help="Only these tasks."),
        _names_option("--question-format", setting="export.formats", help="Only `open`, or only `mcq`."),
        _names_option(
            "--licence", "--license", setting="export.licences", help="Only these, such as cc-by,cc0."
        ),
        _names_option("--category", setting="export.categories", help="Only videos of these categories."),
        setting_option(
            "--min-duration", setting="export.min_duration_s", metavar="TIME", help="Of the video."
        ),
        setting_option(
            "--max-duration", setting="export.max_duration_s", metavar="TIME", help="Of the video."
        ),
        setting_option(
            "--reviewed/--unreviewed",
            setting="export.reviewed",
            help="Only what a person accepted, or the rest.",
        ),
        setting_option(
            "--subsets", setting="export.subsets", metavar="10K,25K", help="Also nested training subsets."
        ),
        setting_option(
            "--keep-all/--balance",
            setting="export.keep_all",
            help="Default: hold back duplicates, and what unbalances the tasks or gives answers away.",
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def _names_option(*flags: str, setting: str, help: str) -> Callable[[Command], Command]:
    """It can be repeated, and each can name several."""

    def note(context: click.Context, _: click.Parameter, names: tuple[str, ...]) -> None:
        if names:
            context.meta.setdefault("flags", {})[setting] = ",".join(names)

    return click.option(*flags, multiple=True, metavar="NAME", expose_value=False, callback=note, help=help)


@click.command()
@click.option(
    "--format",
    type=click.Choice(EXPORTERS.names(), case_sensitive=False),
    default="jsonl",
    help="Default: jsonl, which holds everything but the videos.",
)
@click.option("--out", required=True, metavar="DIR", help="A new folder, or an earlier export to replace.")
@click.option(
    "--pilot", metavar="[PILOT/]VARIANT", help="Export this variant of the latest, or named, pilot."
)
@click.option("--release", metavar="NAME", help="Export this release. Default: the dataset as it is now.")
@setting_option(
    "--restricted-videos/--no-restricted-videos",
    setting="export.restricted_videos",
    help="Default: hf leaves out video files whose licence is not known to allow publishing.",
)
@setting_option(
    "--videos",
    setting="export.videos",
    type=click.Choice(["copy", "link", "none"], case_sensitive=False),
    help="For formats with videos. Default: copy.",
)
@choosing_options
@common_options
def command(call: Invocation, format: str, out: str, release: str | None, pilot: str | None) -> None:
    """Write the accepted questions of finished videos in a trainer's or benchmark's format."""
    from .. import api
    from ..schemas.errors import UsageError
    from ..schemas.settings.load import explicit, load_settings

    # A file of settings may serve other commands too, but --set is meant for this one.
    typed = dict(pair.split("=", 1) for pair in click.get_current_context().params["pairs"])
    for name in explicit(load_settings(overrides=typed)).keys() - explicit(load_settings()).keys():
        if (section := name.partition(".")[0]) in ("eval", "collect"):
            raise UsageError(f"{name} is for `cluereel {section}`, and an export would ignore it.")
    summary = api.export(out, call.workspace, call.settings, format=format, release=release, pilot=pilot)
    of = f" of {summary.release}" if summary.release else ""
    call.show(
        summary, lambda: "\n".join([f"Wrote {format}{of} to {summary.out}", *describe_contents(summary)])
    )


def describe_contents(summary: "ExportSummary") -> list[str]:
    from ..schemas.dataset import BALANCING_REASONS, REASONS

    streaming = f" and {summary.streaming_questions:,} streaming" if summary.streaming_questions else ""
    lines = [f"Videos: {summary.videos:,}. Questions: {summary.questions:,}{streaming}."]
    if summary.questions:
        sides = (summary.by_split | summary.by_format).items()
        lines.append("  " + ", ".join(f"{count:,} {name}" for name, count in sides))
        lines.append(table([[task, f"{count:,}"] for task, count in summary.by_task.items()]))
    if summary.held_back:
        lines.append("Held back, and still in the workspace:")
        lines.append(table([[f"{count:,}", REASONS[why]] for why, count in summary.held_back.items()]))
    if summary.held_back.keys() & BALANCING_REASONS and not summary.release:
        lines.append("--keep-all turns the balancing off.")
    return [*lines, *summary.notes]
