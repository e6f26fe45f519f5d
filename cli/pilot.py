"""`cluereel pilot`."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import click

from .common import Invocation, budget_option, common_options, filter_option, models_option, table

if TYPE_CHECKING:
    from ..schemas.pilot import PilotReport, Rate, VariantResult

# A comma inside a value, as in qa.tasks=a,b, is not followed by a name and an equals sign.
_BETWEEN_SETTINGS = re.compile(r"[,;\s](?=[\w.-]{1,80} ?=)")


@click.command("pilot")
@click.argument("sources", nargs=-1, required=True)
@click.option(
    "--variant",
    "specs",
    multiple=True,
    metavar="NAME[:KEY=VALUE,...]",
    help="direct, no-entities, no-speakers, or a name with settings of your own. Repeatable.",
)
@click.option("--sample", type=click.IntRange(1, 200), default=5, show_default=True, help="Videos to use.")
@click.option("--seed", type=int, default=0, help="Another number draws another sample.")
@click.option(
    "--eval-model",
    metavar="NAME[,KEY=VALUE...]",
    help="Also put each variant's accepted questions to this model, and compare its accuracy.",
)
@models_option
@filter_option
@budget_option
@common_options
def command(call: Invocation, sources: tuple[str, ...], specs: tuple[str, ...], **options: Any) -> int:
    """Compare settings on a small sample, before spending on thousands.

    A random sample of the videos that pass the filters runs under your settings (the baseline) and
    under each variant, by default the three ready-made ones. The budget covers them all.

    \b
    cluereel pilot videos/ --variant direct --variant single:qa.questions_per_request=1
    """
    from .. import api
    from .progress import announce_models, progress_bar

    variants = parse_variants(specs)
    announce_models(call)
    with progress_bar() as on_progress:
        report = api.pilot(
            sources, call.workspace, call.settings, variants=variants, on_progress=on_progress, **options
        )
    call.show(report, lambda: "\n".join(_describe(report, call.workspace)))
    return report.exit_status


def parse_variants(specs: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    from ..schemas.errors import UsageError
    from ..tasks.pilot import ABLATIONS

    variants = {}
    for spec in specs:
        name, _, listed = (part.strip() for part in spec.partition(":"))
        pairs = [pair.strip(",; ").partition("=") for pair in _BETWEEN_SETTINGS.split(listed) if pair.strip()]
        ready = ABLATIONS.get(name.lower().replace("_", "-"))
        if not (pairs or ready) or not all(equals for _, equals, _ in pairs):
            raise UsageError(f"--variant takes {', '.join(ABLATIONS)} or NAME:KEY=VALUE,..., not {spec!r}.")
        if name in variants:
            raise UsageError(f"Two variants are called {name}.")
        variants[name] = {**(ready or {}), **{key.strip(): value.strip() for key, _, value in pairs}}
    return variants


def _describe(report: "PilotReport", workspace: str) -> Iterator[str]:
    from .progress import describe_videos

    # A pilot leaves no records, so `resume` has nothing to take up.
    yield from describe_videos(report.videos, workspace, "run the same command again.")
    if report.variants:
        yield f"\n{table(_rows(report.variants, report.counts()['done']), indent='')}\n"
        if report.eval_model:
            yield f"Accuracy is that of {report.eval_model}, given sound and picture. Lower means harder."
        yield "Costs include the script, and count reused replies at their price."
        yield f"Scripts and questions: {workspace.rstrip('/')}/{report.folder}/"
        variant = f"{report.folder.rpartition('/')[2]}/{report.variants[-1].name}"
        yield f"To export one: cluereel export --pilot {variant} --out DIR"
    else:
        yield "No video finished under every variant, so there is nothing to compare."
    yield f"This pilot paid for {report.requests} model requests, ${report.cost_usd:.2f}."


def _rows(results: "list[VariantResult]", videos: int) -> list[list[Any]]:
    def row(title: str, value: "Callable[[VariantResult], Any]", form: str = "{}") -> list[str]:
        return [title, *("-" if value(result) is None else form.format(value(result)) for result in results)]

    checks = dict.fromkeys(check for result in results for check in result.checks)
    return [
        row("", lambda result: result.name),
        row("Drafts", lambda result: result.funnel.drafts),
        ["Passed at once", *(_share(result.first_pass) for result in results)],
        ["  95% interval", *(_interval(result.first_pass) for result in results)],
        row("Repairs", lambda result: result.funnel.repairs),
        row("Unchecked", lambda result: result.funnel.errors),
        row("Accepted", lambda result: result.funnel.accepted),
        row("  a video", lambda result: result.funnel.accepted / videos, "{:.1f}"),
        row("Evidence span", lambda result: result.evidence_span_s, "{:.0f} s"),
        *([f"Pass: {check}", *(_share(result.checks.get(check)) for result in results)] for check in checks),
        *_accuracies("Accuracy", [result.accuracy for result in results]),
        *_accuracies("  two-step tasks", [result.two_step_accuracy for result in results]),
        row("Requests", lambda result: result.requests),
        row("Cost", lambda result: result.cost_usd, "${:.3f}"),
        row("  an accepted item", lambda result: result.cost_per_accepted_usd, "${:.4f}"),
    ]


def _accuracies(title: str, rates: "list[Rate | None]") -> list[list[str]]:
    return [[title, *map(_share, rates)], ["    95% interval", *map(_interval, rates)]] if any(rates) else []


def _share(rate: "Rate | None") -> str:
    return f"{rate.passed / rate.judged:.0%} of {rate.judged}" if rate else "-"


def _interval(rate: "Rate | None") -> str:
    return f"{rate.low:.0%} to {rate.high:.0%}" if rate else "-"
