"""`cluereel eval`."""

from typing import TYPE_CHECKING

import click

from .audit import percent
from .common import Invocation, budget_option, common_options, models_option, setting_option, table

if TYPE_CHECKING:
    from ..schemas.evaluation import EvalReport, Score, Share


@click.command()
@click.argument("file", required=False)
@click.option("--release", metavar="NAME", help="Score on this release of the workspace's questions.")
@models_option
@click.option("--model", metavar="NAME", help="The model to score. Default: those of the roles see and hear.")
@setting_option(
    "--mode",
    "--modes",
    setting="eval.modes",
    metavar="both,audio,visual,blind",
    multiple=True,
    help="What the model is given. Default: each of the four.",
)
@click.option("--predictions", metavar="FILE", help="Score these answers in place of a model.")
@click.option("--compare", metavar="FILE", help="Another model's predictions, to compare with.")
@setting_option("--videos", setting="eval.videos", metavar="DIR", help="Default: beside FILE.")
@setting_option(
    "--split",
    setting="eval.split",
    type=click.Choice(["test", "train", "all"], case_sensitive=False),
    help="Default: test where there is one, else all.",
)
@setting_option("--open/--no-open", setting="eval.open", help="Have the judge grade open questions too.")
@setting_option("--limit", setting="eval.limit", metavar="N", help="A repeatable sample of N questions.")
@click.option(
    "--out", metavar="DIR", help="For the report and predictions. Default: evals/ in the workspace."
)
@budget_option
@common_options
def command(
    call: Invocation,
    file: str | None,
    release: str | None,
    model: str | None,
    predictions: str | None,
    compare: str | None,
    out: str | None,
) -> int:
    """Score a model on FILE, a benchmark or an export, or without FILE on the workspace's questions.

    Run it again to go on where it stopped: no reply is paid for twice.
    """
    from .. import api
    from .progress import progress_bar

    with progress_bar() as on_progress:
        given = {"predictions": predictions, "compare": compare, "out": out, "release": release}
        report = api.evaluate(
            file, call.workspace, call.settings, model=model, on_progress=on_progress, **given
        )
    call.show(report, lambda: _describe(report))
    return report.exit_status


def _describe(report: "EvalReport") -> str:
    from ..corpus.scoring.eval_files import breakdowns
    from ..schemas.settings.evaluate import MODE_NAMES

    rows: list[list[object]] = [["", "accuracy", "right", "wrong", "unclear", "failed", "pending"]]
    for mode, s in report.modes.items():
        rows.append([MODE_NAMES[mode], _accuracy(s), s.right, s.wrong, s.unclear, s.failed, s.pending])
    heading = f"{report.model} on {report.set}: {report.questions:,} questions, chance {report.chance:.1%}"
    warning = ["The predictions were made on another version of this set. See below."] * report.other_version
    lines = [heading, *warning, "Figures are percent, with the 95% interval.", "", table(rows)]
    if report.families:
        whole = [
            [MODE_NAMES[mode], percent(share.value, (share.low, share.high))]
            for mode, s in report.modes.items()
            if (share := s.whole_families)
        ]
        lines += ["", f"Of {report.families:,} families, those with every question right", table(whole)]
    if report.gain:
        lines += ["", f"Gain from having both, over the better one alone: {_points(report.gain)}"]
    if report.difference:
        leads = [
            [MODE_NAMES[m], _accuracy(report.compared[m]), _points(d)] for m, d in report.difference.items()
        ]
        lines += ["", table([["", report.compared_with, f"lead of {report.model}"], *leads])]
    for name, groups in breakdowns(report).items():
        rows = [[name, "n", *(MODE_NAMES[mode] for mode in report.modes), "gain" * bool(report.gain)]]
        for label, group in groups.items():
            gain = _points(group.gain) if group.gain else ""
            rows.append([label[:40], group.questions, *map(_accuracy, group.modes.values()), gain])
        lines += ["", table(rows)] if groups else []
    lines.append("")
    if report.failures:
        lines += [
            "No answer, and counted as not right:",
            table([[n, why] for why, n in report.failures.items()]),
        ]
    if report.exit_status:
        lines.append("To go on, run the same command again.")
    if report.requests:
        lines.append(f"{report.requests:,} new requests cost ${report.cost_usd:.2f}.")
    return "\n".join([*lines, *report.notes, *(f"Wrote {path}" for path in report.files)]).rstrip()


def _accuracy(score: "Score") -> str:
    return percent(score.accuracy, score.interval)


def _points(share: "Share") -> str:
    return f"{100 * share.value:+.1f} ({100 * share.low:+.0f} to {100 * share.high:+.0f})"
