"""`cluereel estimate`."""

from typing import TYPE_CHECKING

import click

from .common import (
    Invocation,
    budget_option,
    common_options,
    filter_option,
    models_option,
    table,
    until_option,
)

if TYPE_CHECKING:
    from ..schemas.estimate import Estimate

MOST_FAULTS_SHOWN = 5


@click.command("estimate")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@models_option
@until_option
@filter_option
@budget_option
@common_options
def command(call: Invocation, sources: tuple[str, ...]) -> int:
    """Predict the requests, tokens, dollars and hours of `run` with the same arguments.

    It needs no key, downloads no video and spends nothing.
    """
    from .. import api

    result = api.estimate(sources, call.workspace, call.settings)
    call.show(result, lambda: _describe(result))
    return 1 if result.unreadable else 0


def _describe(result: "Estimate") -> str:
    left_out = {
        "finished": result.finished,
        "filtered out": result.filtered,
        "unreadable": len(result.unreadable),
    }
    lines = [
        f"Models: {result.preset}" + (f", {result.tier} tier" if result.tier != "standard" else ""),
        f"Videos: {result.videos:,} to do, {_span(result.video_s)} in all"
        + "".join(f"; {count:,} {why}" for why, count in left_out.items() if count),
        *(f"  {place}: {why}" for place, why in list(result.unreadable.items())[:MOST_FAULTS_SHOWN]),
    ]
    if result.requests:
        rows = [
            [
                name,
                f"{part.requests:,.0f}",
                f"{part.input_tokens:,.0f}",
                f"{part.output_tokens + part.thinking_tokens:,.0f}",
                f"${part.cost_usd:,.3f}",
            ]
            for name, part in [*result.by_stage.items(), ("total", result)]
        ]
        lines += ["", table([["Stage", "Requests", "Tokens in", "Tokens out", "Cost"], *rows]), ""]
    high = f", or ${result.high_usd:,.2f} with much thinking and many repairs" if result.high_usd else ""
    lines.append(f"Cost: about ${result.cost_usd:,.2f}{high}")
    if result.videos:
        lines.append(f"Time: roughly {_span(result.hours * 3600)}, limited by {result.limited_by}")
    return "\n".join([*lines, *result.notes])


def _span(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
