"""The dataset card: what the data is, what made it, and whose videos it holds."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import yaml

from ...schemas.dataset import REASONS
from ...store.setups import read_setup
from ..dataset.selection import Dataset
from ..plots import write_plots
from ..rendering import render
from ..scoring.senses import sense_rows
from ..stats import describe, length_rows, old_gate_note
from .credits import credit
from .files import write_text

_MADE_BY = {
    "model": "Model-labelled",
    "composed": "Composed by code from a model-labelled script",
    "labels": "Derived by code from imported labels",
    "reviewer": "Written by a person",
}


def dataset_card(dataset: Dataset, configs: dict[str, dict[str, str]], folder: Path, withheld: int) -> str:
    """Also writes its figures and plots, in `stats/`. `withheld` counts videos without files."""
    stats, records = describe(dataset), dataset.records.values()
    plots = write_plots(stats, folder / "stats")
    write_text(folder / "stats/stats.json", stats.model_dump_json(indent=1, exclude={"notes", "plots"}))
    origins, reviewed, passed = Counter[str](), Counter[str](), Counter[str]()
    for entry in chain(dataset.questions.quickly(), dataset.streaming.quickly()):
        origins[entry.origin] += 1
        reviewed[entry.origin] += entry.human_reviewed
        passed.update({verdict.check for verdict in entry.checks if verdict.outcome == "pass"})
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
    return render(
        "card.md",
        front=yaml.safe_dump(front, sort_keys=False),
        version=dataset.version,
        subsets=dataset.subsets,
        stats=stats,
        plots={name: _cell(title) for name, title in plots.items()},
        tasks=_rows((task, by["open"], by["mcq"]) for task, by in stats.tasks.items()),
        lengths=_table(length_rows(stats)),
        senses=_table(sense_rows(stats.single_sense)),
        old_gate=old_gate_note(stats),
        withheld=withheld,
        credited=any(credit(record.source) for record in records),
        origins=_rows((_MADE_BY[origin], count, reviewed[origin]) for origin, count in origins.most_common()),
        checks=_rows(sorted(passed.items())),
        held_back=_rows((REASONS[why].capitalize(), count) for why, count in sorted(stats.held_back.items())),
        models=_rows((*key, count) for key, count in sorted(models.items())),
        prompts=_rows((*key, count) for key, count in sorted(prompts.items())),
        licences=_rows((licence, count.videos) for licence, count in stats.licences.items()),
    )


def _table(rows: list[list[str]]) -> str:
    """Its first row is the heading. Empty if there is no other."""
    return _rows([rows[0], ["---"] * len(rows[0]), *rows[1:]]) if rows[1:] else ""


def _rows(rows: Iterable[Iterable[str | int]]) -> str:
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in rows)


def _cell(value: str | int) -> str:
    """A licence is whatever an uploader wrote."""
    return f"{value:,}" if isinstance(value, int) else re.sub(r"[\s|<>\[\]`\\]+", " ", value)[:200]
