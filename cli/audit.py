"""`cluereel audit`."""

from typing import TYPE_CHECKING

import click

from ..schemas.extensions import BACKENDS
from .common import Invocation, budget_option, common_options, setting_option, table

if TYPE_CHECKING:
    from ..schemas.evaluation import AuditReport, Shortcuts


@click.command()
@click.argument("file")
@setting_option(
    "--judge",
    "--models",
    setting="models.judge.backend",
    type=click.Choice(BACKENDS.names(), case_sensitive=False),
    help="Also ask this back end's judge, without the video. Default: no model.",
)
@budget_option
@common_options
def command(call: Invocation, file: str) -> int:
    """Report how well the multiple-choice questions in FILE can be answered without the video.

    FILE is one of our exports, a benchmark's own file, or a table with question, options and answer.
    """
    from .. import api

    # A judge that is only in the config or the environment is there for `run`, and would cost money here.
    context = click.get_current_context()
    named = [*context.meta.get("flags", {}), *context.params["pairs"]]
    judge = any(name.lower().startswith("models") for name in named)
    report = api.audit(file, call.workspace, call.settings, judge=judge)
    call.show(report, lambda: _describe(report))
    return report.exit_status


def _describe(report: "AuditReport") -> str:
    from ..corpus.scoring.audit import STRATEGIES

    others = f" ({report.open_questions:,} open ones are not audited)" if report.open_questions else ""
    rows = [["", "accuracy", "95% interval", ""], ["Guess", f"{report.chance:.1%}", "", ""]]
    for name, (low, high) in report.intervals.items():
        flag = "above chance" * (name in report.above_chance)
        rows.append([STRATEGIES[name], f"{getattr(report, name):.1%}", f"{low:.1%} to {high:.1%}", flag])
    letters = ", ".join(f"{letter} {count:,}" for letter, count in report.positions.items())
    lines = [f"{report.file}: {report.questions:,} multiple-choice questions{others}", "", table(rows), ""]
    lines.append(f"Right answers: {letters}." + (f" Blind judge: {report.judge}." if report.judge else ""))
    if len(report.by_task) > 1:
        headings = [name.removesuffix("_option").rpartition("_")[2] for name in report.intervals]
        by_task = [[task[:40], *_cells(found)] for task, found in report.by_task.items()]
        lines += ["", table([["task", "n", "chance", *headings], *by_task])]
        lines.append("  Percent, with the 95% interval. * is above chance at 99% confidence.")
    return "\n".join([*lines, *report.notes])


def _cells(found: "Shortcuts") -> list[str]:
    return [f"{found.questions:,}", f"{100 * found.chance:.0f}"] + [
        percent(getattr(found, name), interval) + "*" * (name in found.above_chance)
        for name, interval in found.intervals.items()
    ]


def percent(share: float, interval: tuple[float, float]) -> str:
    return f"{100 * share:.1f} ({100 * interval[0]:.0f}-{100 * interval[1]:.0f})"
