"""`cluereel status`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from .audit import describe_senses
from .common import Invocation, common_options, table

if TYPE_CHECKING:
    from ..corpus.status import Status
    from ..schemas.questions import Funnel


@click.command("status")
@common_options
def command(call: Invocation) -> None:
    """Show the funnel, the failures with their causes, and the cost."""
    from ..corpus.status import read_status
    from ..store.workspace import Workspace

    status = read_status(Workspace.open(call.workspace), brief=not call.as_json)
    call.show(status, lambda: "\n".join(_describe(status, call.workspace)))


def _describe(status: "Status", workspace: str) -> Iterator[str]:
    from .progress import describe_videos

    yield from describe_videos(status.videos, workspace, counts=status.states)
    if status.imported:
        yield f"Imported label sets: {status.imported}"
    for title, funnel in (("Questions", status.funnel), ("Streaming questions", status.streaming_funnel)):
        if funnel.drafts:
            yield f"\n{title}\n{table(_funnel_rows(funnel))}"
    if status.funnel.accepted:
        yield f"\n{describe_senses(status.senses)}"
    if old := status.funnel.old_gate + status.streaming_funnel.old_gate:
        yield (
            f"{old:,} questions were accepted by release 0.1, whose gate let through many that one"
            " sense answers. `cluereel recheck` puts them through today's."
        )
    yield f"\nCost: ${status.cost_usd:.4f} for {status.requests} model requests"
    if status.unconfirmed_usd:
        yield f"Requests that never returned may have cost up to ${status.unconfirmed_usd:.4f} more."
    if status.batch_reserved_usd:
        yield f"Unfinished Batch jobs will cost at most ${status.batch_reserved_usd:.4f} more."
    for spent in (status.cost_by_stage, status.cost_by_model):
        if spent:
            rows = [
                [name, f"{s['requests']} requests", f"${s['cost_usd']:.4f}"]
                for name, s in sorted(spent.items())
            ]
            yield table(rows) + "\n" * (spent is status.cost_by_stage)


def _funnel_rows(funnel: "Funnel") -> list[list[object]]:
    rows: list[list[object]] = [
        ["clues", funnel.clues],
        ["drafts", funnel.drafts],
        ["repairs", funnel.repairs],
    ]
    rows.append(["rejected", sum(funnel.rejections.values())])
    rows += [[f"  {check}", count] for check, count in sorted(funnel.rejections.items(), key=lambda r: -r[1])]
    if funnel.errors:
        rows.append(["could not be checked", funnel.errors])
    rows.append(["accepted", funnel.accepted])
    rows += [[f"  {task}", count] for task, count in sorted(funnel.accepted_by_task.items())]
    if funnel.families:
        rows.append(["families", funnel.families])
    if funnel.media_checked:
        share = funnel.media_disagreed / funnel.media_checked
        rows.append(
            ["real media disagreed", f"{funnel.media_disagreed} of {funnel.media_checked} ({share:.0%})"]
        )
    return rows
