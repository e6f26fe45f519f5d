"""`cluereel stats`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from .common import Invocation, common_options, table
from .export import choosing_options

if TYPE_CHECKING:
    from ..schemas.stats import Count, Stats

MOST_ROWS = 15


@click.command("stats")
@click.option("--release", metavar="NAME", help="Default: the dataset as an export would hold it now.")
@click.option("--out", metavar="DIR", help="Also write stats.json and the plots, as SVG, to this folder.")
@choosing_options
@common_options
def command(call: Invocation, release: str | None, out: str | None) -> None:
    """Describe the dataset: categories, lengths, tasks, evidence spans and single-sense figures."""
    from .. import api

    stats = api.stats(call.workspace, call.settings, release=release, out=out)
    call.show(stats, lambda: "\n\n".join(_describe(stats, out)))


def _describe(stats: "Stats", out: str | None) -> Iterator[str]:
    from ..corpus.scoring.senses import NONE_MEASURED, sense_rows
    from ..corpus.stats import length_rows, old_gate_note
    from ..schemas.dataset import REASONS

    release = f"Release {stats.release}. " * bool(stats.release)
    families = f" in {stats.families:,} families" * bool(stats.families)
    yield (
        f"{release}Videos: {stats.videos:,} ({stats.hours:,.2f} hours). "
        f"Questions: {stats.questions:,}{families}, {stats.human_reviewed:,} human-reviewed."
    )
    if stats.videos:
        yield from map(
            _counts, ("Split", "Category", "Licence"), (stats.splits, stats.categories, stats.licences)
        )
    if stats.tasks:
        tasks = ([task, f"{by['open']:,}", f"{by['mcq']:,}"] for task, by in stats.tasks.items())
        yield table([["Task", "open", "multiple choice"], *tasks])
    for heading, counts in (("Streaming task", stats.streaming_tasks), ("Language", stats.languages)):
        if set(counts) - {"en"}:
            yield table([[heading, "questions"], *([name, f"{count:,}"] for name, count in counts.items())])
    if len(lengths := length_rows(stats)) > 1:
        yield table(lengths)
    measured = table(sense_rows(stats.single_sense))
    yield (
        f"Accuracy by sense, in percent with 95% intervals\n{measured}"
        if stats.single_sense
        else NONE_MEASURED
    )
    yield old_gate_note(stats)
    if stats.held_back:
        yield "Held back, and not counted:\n" + table(
            [[f"{n:,}", REASONS[why]] for why, n in stats.held_back.items()]
        )
    written = (
        f"Wrote stats.json and {len(stats.plots)} plots to {out}." if out else "--out DIR draws the plots."
    )
    yield "\n".join([*stats.notes, written])


def _counts(heading: str, counts: "dict[str, Count]") -> str:
    rows = [[name[:60], f"{count.videos:,}", f"{count.questions:,}"] for name, count in counts.items()]
    more = [[f"… {len(rows) - MOST_ROWS:,} more in --json", "", ""]] * (len(rows) > MOST_ROWS)
    return table([[heading, "videos", "questions"], *rows[:MOST_ROWS], *more])
