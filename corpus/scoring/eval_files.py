"""An evaluation as files: the report as JSON and HTML, and each answer."""

import re
from collections.abc import Sequence

from ...schemas.evaluation import EvalReport, Group, Prediction
from ...schemas.settings.evaluate import MODE_NAMES
from ..exporters.files import json_line
from ..rendering import render


def breakdowns(report: EvalReport) -> dict[str, dict[str, Group]]:
    return {"task": report.by_task, "level": report.by_level, "duration": report.by_duration}


def report_files(report: EvalReport, predictions: Sequence[Prediction]) -> dict[str, bytes]:
    """By name. Set and model are in it, so that one folder holds many evaluations."""
    stem = ".".join(re.sub(r"[^\w-]+", "-", name).strip("-")[-80:] for name in (report.set, report.model))
    page = render("eval_report.html", report=report, names=MODE_NAMES, breakdowns=breakdowns(report))
    answers = {f"{stem}.predictions.jsonl": b"".join(map(json_line, predictions))} if predictions else {}
    return {
        f"{stem}.report.html": page.encode(),
        f"{stem}.report.json": report.model_dump_json(indent=1, exclude={"files"}).encode(),
        **answers,
    }
