"""The dataset card: what the data is, what made it, and whose videos it holds."""

import re
from collections import Counter
from collections.abc import Iterable
from statistics import median

import yaml

from ...schemas.dataset import Entry
from ...store.setups import read_setup
from ..dataset.selection import REASONS, Dataset
from ..rendering import render

_MADE_BY = {
    "model": "Model-labelled",
    "composed": "Composed by code from a model-labelled script",
    "labels": "Derived by code from imported labels",
    "reviewer": "Written by a person",
}


class Statistics:
    def __init__(self) -> None:
        self.tasks: Counter[tuple[str, str]] = Counter()
        self.origins: Counter[str] = Counter()
        self.reviewed: Counter[str] = Counter()
        self.passed: Counter[str] = Counter()

    def add(self, entry: Entry) -> None:
        self.tasks[entry.task, entry.format] += 1
        self.origins[entry.origin] += 1
        self.reviewed[entry.origin] += entry.human_reviewed
        self.passed.update({verdict.check for verdict in entry.checks if verdict.outcome == "pass"})


def dataset_card(dataset: Dataset, configs: dict[str, dict[str, str]], counted: Statistics) -> str:
    records = dataset.records.values()
    durations_s = [record.measurements.duration_s for record in records if record.measurements]
    models: Counter[tuple[str, str]] = Counter()
    prompts: Counter[tuple[str, str]] = Counter()
    for fingerprint, videos in Counter(record.fingerprint for record in records).items():
        if setup := read_setup(dataset.workspace, fingerprint):
            models.update(dict.fromkeys(setup.models.items(), videos))
            prompts.update(dict.fromkeys(setup.prompts.items(), videos))
    front = {
        "license": "other",
        "task_categories": ["video-text-to-text"],
        "tags": ["audio-visual", "synthetic"],
        "configs": [
            {
                "config_name": name,
                "data_files": [{"split": split, "path": path} for split, path in files.items()],
            }
            for name, files in configs.items()
        ],
    }
    tasks = sorted({task for task, _ in counted.tasks})
    return render(
        "card.md",
        front=yaml.safe_dump(front, sort_keys=False),
        version=dataset.version,
        summary=dataset.summary("hf"),
        test_videos=sum(split == "test" for split in dataset.splits.values()),
        hours=sum(durations_s) / 3600,
        median_s=median(durations_s) if durations_s else 0,
        tasks=_rows((task, counted.tasks[task, "open"], counted.tasks[task, "mcq"]) for task in tasks),
        origins=_rows(
            (_MADE_BY[o], count, counted.reviewed[o]) for o, count in counted.origins.most_common()
        ),
        checks=_rows(sorted(counted.passed.items())),
        held_back=_rows((REASONS[why].capitalize(), count) for why, count in dataset.held_back.items()),
        models=_rows((*key, count) for key, count in sorted(models.items())),
        prompts=_rows((*key, count) for key, count in sorted(prompts.items())),
        licences=_rows(Counter(record.source.licence or "Not stated" for record in records).most_common()),
    )


def _rows(rows: Iterable[Iterable[str | int]]) -> str:
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in rows)


def _cell(value: str | int) -> str:
    """A licence is whatever an uploader wrote."""
    return f"{value:,}" if isinstance(value, int) else re.sub(r"[\s|<>\[\]`\\]+", " ", value)[:200]
