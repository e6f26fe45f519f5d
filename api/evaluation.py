"""Scoring a model, and auditing a set with a judge, as function calls."""

from collections.abc import Callable
from pathlib import Path

from ..corpus.scoring.audit import audit, multiple_choice
from ..corpus.scoring.eval_files import report_files
from ..corpus.scoring.eval_sets import chosen, workspace_set
from ..corpus.scoring.predictions import needs_judge, read_predictions
from ..corpus.scoring.question_sets import read_question_set
from ..corpus.scoring.report import score
from ..flows.engine.server import run_flow
from ..models.catalog import binding_for
from ..models.prices import check_prices
from ..schemas.errors import UsageError
from ..schemas.evaluation import AuditReport, EvalReport, QuestionFile
from ..schemas.settings import Settings
from ..schemas.settings.load import changed, explicit
from ..schemas.settings.models import Role
from ..store.workspace import Workspace
from ..tasks.evaluate.answer import ROLES
from ..tasks.evaluate.locate import video_folders
from ..tasks.evaluate.sitting import Sitting, sitting
from ..tasks.setup.start import prepare_run
from .jobs import Location, SettingsLike, as_settings


def evaluate(
    file: Location | None = None,
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    model: str | None = None,
    predictions: Location | None = None,
    compare: Location | None = None,
    out: Location | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> EvalReport:
    """Score a model, or `predictions`, on the set in `file`, or without one on the workspace's questions."""
    settings = as_settings(settings)
    if out and ("://" in str(out) or Path(out).is_file()):
        raise UsageError(f"--out is a folder on disk, not {out}.")
    found = chosen(
        read_question_set(file) if file else workspace_set(Workspace.open(workspace), settings), settings
    )
    work = Sitting(found.questions, video_folders(file, settings), on_progress=on_progress)
    work.predictions = read_predictions(predictions, found.questions, found.notes) if predictions else []
    work.compared = read_predictions(compare, found.questions, found.notes) if compare else []

    name, opened = Path(predictions or "").stem, None
    if not predictions or any(prediction.ungraded for prediction in (*work.predictions, *work.compared)):
        opened, settings = prepare_run(workspace, settings, remember=False)
        if model:
            settings = changed(settings, {"models.see.name": model, "models.hear.name": model})
        asked = _sit(work, found.name, opened, settings)
        name = name or asked

    report = score(found, name, work.predictions, Path(compare).stem if compare else None, work.compared)
    report.cost_usd, report.requests = work.cost_usd, work.requests
    if store := Workspace(out) if out else opened:
        for file_name, data in report_files(report, [] if predictions else work.predictions).items():
            store.write_bytes(path := file_name if out else f"evals/{file_name}", data)
            report.files.append(f"{store.location}/{path}")
    return report


def audit_with_judge(file: Location, workspace: Location, settings: Settings) -> tuple[AuditReport, int]:
    """The audit with the judge's accuracy when blind, and the exit status."""
    found = read_question_set(file)
    work = Sitting(multiple_choice(found))
    opened, settings = prepare_run(workspace, settings, remember=False)
    judge = binding_for(settings.models, "judge").model_dump()
    name = _sit(work, found.name, opened, changed(settings, {"eval.modes": ["blind"], "models.see": judge}))
    scored = score(QuestionFile(found.name, work.questions), name, work.predictions)
    report = audit(found, {prediction.id: prediction.outcome == "right" for prediction in work.predictions})
    report.judge = name
    report.notes += [
        f"{count} questions count as wrong for the judge: {why}" for why, count in scored.failures.items()
    ]
    return report, scored.exit_status


def _sit(work: Sitting, set_name: str, workspace: Workspace, settings: Settings) -> str:
    """Runs the flow, and returns the name of the model under test."""
    roles: list[Role] = (
        [] if work.predictions else sorted({ROLES[mode] for mode in settings.eval.modes}, reverse=True)
    )
    check_prices(settings, [*roles, "judge"] if any(map(needs_judge, work.questions)) else roles)
    token = sitting.set(work)
    try:
        run_flow(
            "evaluate:evaluate_model",
            question_set=set_name,
            workspace=workspace.location,
            settings=explicit(settings),
        )
    finally:
        sitting.reset(token)
    names = (str(binding_for(settings.models, role).name).rpartition("/")[2] for role in roles)
    return " + ".join(dict.fromkeys(names))
