"""An evaluation as files: the report as JSON and HTML, and each answer."""

import re
from collections.abc import Mapping, Sequence

from ...schemas.evaluation import EvalReport, Group, Prediction
from ...schemas.settings.evaluate import MODE_NAMES
from ..json_lines import json_line
from ..rendering import render

_PREDICTIONS = ".predictions"


def breakdowns(report: EvalReport) -> dict[str, dict[str, Group]]:
    return {"level": report.by_level, "task": report.by_task, "duration": report.by_duration}


def report_files(report: EvalReport, asked: Mapping[str, Sequence[Prediction]]) -> dict[str, bytes]:
    """By name. Set and model are in it, so that one folder holds many evaluations."""
    page = render("eval_report.html", report=report, names=MODE_NAMES, breakdowns=breakdowns(report))
    stem = _stem(report.set, report.model)
    return {
        f"{stem}.report.html": page.encode(),
        f"{stem}.report.json": report.model_dump_json(indent=1, exclude={"files"}).encode(),
        **{
            f"{_stem(report.set, model)}{_PREDICTIONS}.jsonl": b"".join(map(json_line, predictions))
            for model, predictions in asked.items()
        },
    }


def model_in(stem: str) -> str:
    """The model that a file of predictions is called after."""
    return stem.removesuffix(_PREDICTIONS).rpartition(".")[2] if stem.endswith(_PREDICTIONS) else stem


def _stem(*names: str) -> str:
    return ".".join(re.sub(r"[^\w-]+", "-", name).strip("-")[-80:] for name in names)
