"""`cluereel eval`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from ..corpus.scoring.intervals import percent
from ..schemas.settings.evaluate import MODE_NAMES, MODES, Mode
from .common import Invocation, budget_option, common_options, models_option, setting_option, table

if TYPE_CHECKING:
    from ..schemas.evaluation import Difference, EvalReport, Group, Score


@click.command()
@click.argument("file", required=False)
@click.option("--release", metavar="NAME", help="Score on this release of the workspace's questions.")
@models_option
@click.option(
    "--model",
    multiple=True,
    metavar="NAME[,KEY=VALUE...]",
    help="A model to score, with any settings of its own. Repeatable. Default: the roles see and hear.",
)
@setting_option(
    "--mode",
    "--modes",
    setting="eval.modes",
    metavar="both,audio,visual,blind",
    multiple=True,
    help="What the model is given. Default: each of the four.",
)
@click.option(
    "--predictions", multiple=True, metavar="FILE", help="Answers to score in place of a model. Repeatable."
)
@click.option("--compare", multiple=True, metavar="FILE", help="Another model's predictions. Repeatable.")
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
    model: tuple[str, ...],
    predictions: tuple[str, ...],
    compare: tuple[str, ...],
    out: str | None,
) -> int:
    """Score models on FILE, a benchmark or an export, or without FILE on the workspace's questions.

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
    several = len(report.models) > 1
    heading = f"{len(report.models)} models" if several else report.model
    lines = [
        f"{heading} on {report.set}: {report.questions:,} questions, chance {report.chance:.1%}",
        *["Predictions were made on another version of this set. See below."] * report.other_version,
        "Figures are percent, with the 95% interval.",
        "",
        *([table(list(_side_by_side(report)))] if several else _alone(report)),
        "",
    ]
    if report.failures:
        lines += [
            "Some questions got no answer. A figure marked n=... is of the answered ones alone.",
            table([[n, why] for why, n in report.failures.items()]),
        ]
    if report.exit_status:
        lines.append("To go on, run the same command again.")
    if report.requests:
        lines.append(f"{report.requests:,} new requests cost ${report.cost_usd:.2f}.")
    return "\n".join([*lines, *report.notes, *(f"Wrote {path}" for path in report.files)]).rstrip()


def _alone(report: "EvalReport") -> Iterator[str]:
    """A column for each sense."""
    from ..corpus.scoring.eval_files import breakdowns

    rows: list[list[object]] = [["", "accuracy", "right", "wrong", "unclear", "failed", "pending"]]
    for mode, s in report.modes.items():
        of_all = percent(s.accuracy, s.interval) if s.answered else "-"
        rows.append([MODE_NAMES[mode], of_all, s.right, s.wrong, s.unclear, s.failed, s.pending])
    yield table(rows)
    if report.families:
        yield f"\nOf {report.families:,} families, those with every question right"
        yield table([[MODE_NAMES[mode], _whole_families(score)] for mode, score in report.modes.items()])
    if report.gain:
        yield f"\nGain from having both, over the better one alone: {_points(report.gain, report)}"
    for name, groups in breakdowns(report).items():
        rows = [[name, "n", *(MODE_NAMES[mode] for mode in report.modes), "gain" * bool(report.gain)]]
        for label, group in groups.items():
            gain = _points(group.gain, group) if report.gain else ""
            rows.append([label[:40], group.questions, *map(_accuracy, group.modes.values()), gain])
        yield from [f"\n{table(rows)}"] if groups else []


def _side_by_side(report: "EvalReport") -> Iterator[list[object]]:
    """A column for each model."""
    from ..corpus.scoring.eval_files import breakdowns

    models = report.models.values()
    modes: list[Mode] = [mode for mode in MODES if any(mode in model.modes for model in models)]
    blank: list[object] = [""] * (3 + len(models))

    def rows(label: str, group: "Group") -> Iterator[list[object]]:
        scores = group.models.values()
        for mode in modes:
            about = [label[:40], group.questions] if mode == modes[0] else ["", ""]
            yield [*about, MODE_NAMES[mode], *(_accuracy(each.modes.get(mode)) for each in scores)]
        if any(model.gain for model in models):
            yield ["", "", "gain", *(_points(each.gain, group) for each in scores)]

    yield ["", "n", "given", *report.models]
    yield from rows("all", report)
    for mode in modes:
        if any(leads := [model.lead.get(mode) for model in models]):
            label = f"lead of {report.model}"[:40]
            yield [label, "", MODE_NAMES[mode], *(_points(lead, report) for lead in leads)]
    for mode in modes if report.families else ():
        shares = (_whole_families(model.modes.get(mode)) for model in models)
        yield ["whole families", report.families, MODE_NAMES[mode], *shares]
    for groups in filter(None, breakdowns(report).values()):
        yield blank
        yield from (row for label, group in groups.items() for row in rows(label, group))


def _accuracy(score: "Score | None") -> str:
    if not (score and (share := score.of_answered)):
        return "-"
    return percent(share.value, (share.low, share.high)) + _if_fewer(score.answered, score.questions)


def _whole_families(score: "Score | None") -> str:
    share = score and score.whole_families
    return percent(share.value, (share.low, share.high)) if share else "-"


def _points(points: "Difference | None", group: "Group") -> str:
    if points is None:
        return "-"
    interval = f"({100 * points.low:+.0f} to {100 * points.high:+.0f})"
    return f"{100 * points.value:+.1f} {interval}{_if_fewer(points.questions, group.questions)}"


def _if_fewer(answered: int, questions: int) -> str:
    return f" n={answered}" if answered < questions else ""
