"""Describes a dataset, as `cluereel stats` and the dataset card show it."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from ..schemas.questions import LENGTH_EDGES_S
from ..schemas.stats import Count, Distribution, Stats
from ..schemas.timeline import Labels
from ..schemas.video import VideoRecord
from ..text.tables import first_spelling
from ..text.words import word_count
from .scoring.senses import read_sense_scores

if TYPE_CHECKING:
    from .dataset.selection import Dataset

NOT_STATED = "not stated"
MOST_BINS = 12
DURATION_EDGES_S = (15, 30, 60, 90, 120, 180, 300, 600, 1200, 3600)
DISTRIBUTIONS = {
    "duration_s": "Video length (s)",
    "question_words": "Words in a question",
    "answer_words": "Words in an open answer",
    "option_words": "Words in an option",
    "evidence_span_s": "Evidence span (s)",
}


def describe(dataset: "Dataset") -> Stats:
    """Of the items that an export holds."""
    tasks: defaultdict[str, Counter[str]] = defaultdict(lambda: Counter(open=0, mcq=0))
    languages: Counter[str] = Counter()
    questions, answers, options, spans_s = (Counter[float]() for _ in range(4))
    for entry in dataset.questions.quickly():
        tasks[entry.task][entry.format] += 1
        languages[entry.language] += 1
        questions[word_count(entry.question)] += 1
        options.update(map(word_count, entry.options or ()))
        if not entry.options:
            answers[word_count(entry.answer)] += 1
        if proofs := entry.evidence:
            spans_s[round(max(p.end_s for p in proofs) - min(p.start_s for p in proofs), 1)] += 1
    durations_s = Counter(round(s, 1) for r in dataset.records.values() if (s := _duration_s(dataset, r)))
    rows, streaming = dataset.questions.rows, dataset.streaming.rows
    asked = Counter(row.video_id for row in rows)

    def counted(name_of: Callable[[VideoRecord], str | None]) -> dict[str, Count]:
        counts, spelt = defaultdict[str, Count](Count), first_spelling()
        for record in dataset.records.values():
            count = counts[spelt(name_of(record) or NOT_STATED)]
            count.videos, count.questions = count.videos + 1, count.questions + asked[record.id]
        return dict(sorted(counts.items(), key=lambda entry: (-entry[1].videos, entry[0])))

    return Stats(
        release=dataset.release and dataset.release.name,
        videos=len(dataset.records),
        hours=round(sum(length_s * count for length_s, count in durations_s.items()) / 3600, 3),
        questions=len(rows),
        families=len({(row.video_id, row.family) for row in rows if row.family}),
        streaming_questions=len(streaming),
        human_reviewed=sum(row.human_reviewed for row in rows),
        passed_old_gate=sum(row.passed_old_gate for part in (rows, streaming) for row in part),
        splits={"train": Count(), "test": Count()} | counted(lambda record: dataset.splits[record.id]),
        categories=counted(lambda record: record.source.category),
        licences=counted(lambda record: record.source.licence),
        languages=dict(languages.most_common()),
        tasks={
            task: dict(tasks[task]) for task in sorted(tasks, key=lambda task: (-tasks[task].total(), task))
        },
        streaming_tasks=dict(Counter(sorted(row.task for row in streaming)).most_common()),
        duration_s=distribution(durations_s, DURATION_EDGES_S),
        question_words=distribution(questions),
        answer_words=distribution(answers),
        option_words=distribution(options),
        evidence_span_s=distribution(spans_s, LENGTH_EDGES_S),
        single_sense=read_sense_scores(dataset.workspace),
        held_back=dataset.held_back,
        notes=dataset.notes,
    )


def distribution(counts: Counter[float], edges: Sequence[int] = ()) -> Distribution:
    """Without `edges`, the values are whole numbers, and the bins are of one round width."""
    if not counts:
        return Distribution()
    values = sorted(counts)
    reached, total = list(accumulate(counts[value] for value in values)), counts.total()

    def at(rank: float) -> float:
        return values[bisect_left(reached, math.ceil(rank))]

    if edges:
        names = [f"{low}–{high}" for low, high in zip((0, *edges), edges, strict=False)]
    else:
        least = at(0.99 * total) / MOST_BINS
        width = next(w for power in range(9) for w in (10**power, 2 * 10**power, 5 * 10**power) if w >= least)
        edges = range(width, width * MOST_BINS + 1, width)
        names = [f"{edge - width + 1}–{edge}" if width > 1 else str(edge) for edge in edges]
    names.append(f">{edges[-1]}")
    binned: Counter[int] = Counter()
    for value in values:
        binned[bisect_left(edges, value)] += counts[value]
    return Distribution(
        count=total,
        mean=round(sum(value * count for value, count in counts.items()) / total, 2),
        min=values[0],
        median=round((at(total / 2) + at(total // 2 + 1)) / 2, 2),
        p90=at(0.9 * total),
        max=values[-1],
        bins={names[n]: binned[n] for n in range(min(binned), max(binned) + 1)},
    )


def length_rows(stats: Stats) -> list[list[str]]:
    """A table with its heading."""
    rows = [["", "count", "mean", "least", "median", "90th percentile", "most"]]
    for name, title in DISTRIBUTIONS.items():
        if (found := getattr(stats, name)).count:
            figures = (found.mean, found.min, found.median, found.p90, found.max)
            rows.append([title, f"{found.count:,}", *(f"{round(figure, 1):,g}" for figure in figures)])
    return rows


def old_gate_note(stats: Stats) -> str:
    if not stats.passed_old_gate:
        return "No item passed only the weaker gate of Cluereel 0.1."
    return (
        f"{stats.passed_old_gate:,} items passed only the weaker gate of Cluereel 0.1, and are marked "
        "`passed_old_gate`. `cluereel recheck` puts them through today's."
    )


def _duration_s(dataset: "Dataset", record: VideoRecord) -> float:
    """An imported video was never measured, so its labels tell."""
    if record.measurements:
        return record.measurements.duration_s
    told = dataset.workspace.labels_or_script(record.id)
    return (told.timeline() if isinstance(told, Labels) else told).duration_s if told else 0
