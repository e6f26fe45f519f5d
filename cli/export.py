"""`cluereel export`."""

from typing import TYPE_CHECKING

import click

from ..schemas.extensions import EXPORTERS
from .common import Invocation, common_options, setting_option, table

if TYPE_CHECKING:
    from ..schemas.dataset import ExportSummary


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
@setting_option(
    "--subsets",
    setting="export.subsets",
    metavar="10K,25K",
    help="Also nested training subsets of these sizes.",
)
@setting_option(
    "--videos",
    setting="export.videos",
    type=click.Choice(["copy", "link", "none"], case_sensitive=False),
    help="For formats with videos. Default: copy.",
)
@setting_option(
    "--keep-all/--balance",
    setting="export.keep_all",
    help="Default: hold back duplicates, and what unbalances tasks or option lengths.",
)
@common_options
def command(call: Invocation, format: str, out: str, pilot: str | None) -> None:
    """Write the accepted questions of finished videos in a trainer's or benchmark's format."""
    from .. import api

    summary = api.export(out, call.workspace, call.settings, format=format, pilot=pilot)
    call.show(summary, lambda: _describe(summary))


def _describe(summary: "ExportSummary") -> str:
    from ..corpus.dataset.selection import REASONS

    streaming = f" and {summary.streaming_questions:,} streaming" if summary.streaming_questions else ""
    lines = [
        f"Wrote {summary.format} to {summary.out}",
        f"Videos: {summary.videos:,}. Questions: {summary.questions:,}{streaming}.",
    ]
    if summary.questions:
        sides = (summary.by_split | summary.by_format).items()
        lines.append("  " + ", ".join(f"{count:,} {name}" for name, count in sides))
        lines.append(table([[task, f"{count:,}"] for task, count in summary.by_task.items()]))
    if summary.held_back:
        lines.append("Held back, and still in the workspace:")
        lines.append(table([[f"{count:,}", REASONS[why]] for why, count in summary.held_back.items()]))
    if summary.held_back.keys() & {"duplicate", "task_mix", "option_length"}:
        lines.append("--keep-all turns the balancing off.")
    return "\n".join([*lines, *summary.notes])
