"""Bar charts of a dataset's figures, as SVG. A template draws them, so their bytes never vary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..schemas.settings.evaluate import MODE_NAMES
from ..schemas.stats import Stats
from .rendering import render
from .stats import DISTRIBUTIONS, NOT_STATED

MOST_BARS = 15
MOST_LETTERS = 30


@dataclass(frozen=True)
class Bar:
    label: str
    parts: Sequence[float]  # Stacked, in the order of the legend.
    text: str = ""  # At its end. Without it, the total.
    interval: tuple[float, float] | None = None
    chance: float | None = None


def write_plots(stats: Stats, folder: Path) -> dict[str, str]:
    """Returns the title of each file, by its name. A plot with nothing to show is left out."""
    titles = {}

    def draw(
        name: str,
        title: str,
        bars: Sequence[Bar],
        *,
        upright: bool = False,
        legend: Sequence[str] = (),
        top: float = 0,
    ) -> None:
        if bars:
            top = top or max(sum(bar.parts) for bar in bars) or 1
            chart = render(
                "bars.svg",
                title=title,
                bars=bars,
                upright=upright,
                legend=legend,
                top=top,
                letters=MOST_LETTERS,
            )
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{name}.svg").write_bytes(chart.encode())
            titles[f"{name}.svg"] = title

    if set(stats.categories) - {NOT_STATED}:
        draw(
            "categories", "Videos by category", _largest({n: [c.videos] for n, c in stats.categories.items()})
        )
    tasks = {task.replace("_", " "): [by["open"], by["mcq"]] for task, by in stats.tasks.items()}
    draw("tasks", "Questions by task", _largest(tasks), legend=("open", "multiple choice"))
    streaming = {task.replace("_", " "): [count] for task, count in stats.streaming_tasks.items()}
    draw("streaming_tasks", "Streaming questions by task", _largest(streaming))
    for name, title in DISTRIBUTIONS.items():
        draw(
            name,
            title,
            [Bar(label, [count]) for label, count in getattr(stats, name).bins.items()],
            upright=True,
        )
    for scores in stats.single_sense[:1]:
        bars = [
            Bar(
                f"{'open' if format == 'open' else 'multiple choice'}, {label}",
                [score.accuracy],
                f"{score.accuracy:.0%}",
                score.interval,
                group.chance,
            )
            for format, group in scores.by_format.items()
            for mode, label in MODE_NAMES.items()
            if (score := group.modes.get(mode))
        ]
        draw("single_sense", f"Accuracy of {scores.model:.40}, given {scores.given}", bars, top=1)
    return titles


def _largest(counts: Mapping[str, Sequence[int]]) -> list[Bar]:
    """`counts` come largest first. The last bar gathers those that do not fit."""
    bars = [Bar(label, parts) for label, parts in counts.items()]
    if len(bars) <= MOST_BARS:
        return bars
    rest = bars[MOST_BARS - 1 :]
    others = [sum(parts) for parts in zip(*(bar.parts for bar in rest), strict=True)]
    return [*bars[: MOST_BARS - 1], Bar(f"{len(rest):,} others", others)]
