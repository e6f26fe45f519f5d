"""`cluereel audit`."""

from typing import TYPE_CHECKING

import click

from ..schemas.extensions import BACKENDS
from .common import Invocation, budget_option, common_options, setting_option, table

if TYPE_CHECKING:
    from ..schemas.evaluation import AuditReport, SenseScores, Shortcuts


@click.command()
@click.argument("file", required=False)
@setting_option(
    "--judge",
    "--models",
    setting="models.judge.backend",
    type=click.Choice(BACKENDS.names(), case_sensitive=False),
    help="Also ask this back end's judge, without the video. Default: no model.",
)
@click.option(
    "--model", metavar="NAME", help="A model that took no part. It answers our questions from each sense too."
)
@setting_option("--limit", setting="eval.limit", metavar="N", help="Questions for that model. Default: 500.")
@budget_option
@common_options
def command(call: Invocation, file: str | None, model: str | None) -> int:
    """Report how well the questions in FILE can be answered without the video, or from one sense.

    FILE is one of our exports, a benchmark's own file, or a table with question, options and answer.
    Without it, the workspace's questions are audited.
    """
    from .. import api

    # A judge that is only in the config or the environment is there for `run`, and would cost money here.
    context = click.get_current_context()
    named = [*context.meta.get("flags", {}), *context.params["pairs"]]
    judge = any(name.lower().startswith("models") for name in named)
    report = api.audit(file, call.workspace, call.settings, judge=judge, model=model)
    call.show(report, lambda: _describe(report))
    return report.exit_status


def _describe(report: "AuditReport") -> str:
    lines = _shortcut_lines(report) if report.questions else [f"{report.file}: no multiple-choice questions"]
    if report.senses:
        lines += ["", describe_senses([report.senses])]
    return "\n".join([*lines, *report.notes])


def describe_senses(measured: "list[SenseScores]") -> str:
    from ..corpus.scoring.senses import NONE_MEASURED, sense_rows

    heading = "Percent answered rightly, with the 95% interval"
    return f"{heading}\n{table([*sense_rows(measured)])}" if measured else NONE_MEASURED


def _shortcut_lines(report: "AuditReport") -> list[str]:
    from ..corpus.scoring.audit import STRATEGIES

    others = f" and {report.open_questions:,} open ones" if report.open_questions else ""
    rows = [["", "accuracy", "95% interval", ""], ["Guess", f"{report.chance:.1%}", "", ""]]
    for name, (low, high) in report.intervals.items():
        flag = "above chance" * (name in report.above_chance)
        rows.append([STRATEGIES[name], f"{getattr(report, name):.1%}", f"{low:.1%} to {high:.1%}", flag])
    letters = ", ".join(f"{letter} {count:,}" for letter, count in report.positions.items())
    lines = [f"{report.file}: {report.questions:,} multiple-choice questions{others}", "", table(rows), ""]
    lines.append(f"Right answers: {letters}." + (f" Blind judge: {report.judge}." if report.judge else ""))
    if len(report.by_task) > 1:
        headings = [name.removesuffix("_option").rpartition("_")[2] for name in report.intervals]
        by_task = [[task[:40], *_cells(found, [*report.intervals])] for task, found in report.by_task.items()]
        lines += ["", table([["task", "n", "chance", *headings], *by_task])]
        lines.append("  Percent, with the 95% interval. * is above chance at 99% confidence.")
    return lines


def _cells(found: "Shortcuts", strategies: list[str]) -> list[str]:
    from ..corpus.scoring.intervals import percent

    return [f"{found.questions:,}", f"{100 * found.chance:.0f}"] + [
        percent(getattr(found, name), found.intervals[name]) + "*" * (name in found.above_chance)
        if name in found.intervals
        else ""
        for name in strategies
    ]
