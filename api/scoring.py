"""Scoring a model on a question set, and looking for the set's shortcuts."""

import os

from ..flows.engine.progress import OnProgress
from ..flows.engine.server import run_flow
from ..schemas.errors import UsageError
from ..schemas.evaluation import AuditReport, EvalReport
from ..schemas.settings.load import changed, explicit
from ..store.remembered import inherited
from ..store.workspace import Workspace
from .arguments import Location, SettingsLike, absolute, as_settings
from .data import keep_guards


def evaluate(
    file: Location | None = None,
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    release: str | None = None,
    model: str | None = None,
    predictions: Location | None = None,
    compare: Location | None = None,
    out: Location | None = None,
    on_progress: OnProgress | None = None,
) -> EvalReport:
    """Score a model, or `predictions`, on the set in `file`, a `release`, or the workspace's questions."""
    from ..tasks.evaluate.evaluation import Evaluation
    from ..tasks.setup.start import resolved

    settings, folder = as_settings(settings), absolute(out)
    if folder and ("://" in folder or os.path.isfile(folder)):
        raise UsageError(f"--out is a folder on disk, not {out}.")
    files = {"file": absolute(file), "predictions": absolute(predictions), "compare": absolute(compare)}
    if not file and release is None:
        keep_guards(Workspace.open(workspace), settings)
    own = settings if file else inherited(Workspace.open(workspace), settings)
    evaluation = Evaluation(
        files["file"], str(workspace), own, files["predictions"], files["compare"], release=release
    )
    if not evaluation.needs_models:
        return evaluation.report(None, folder)
    opened = Workspace(workspace)
    names = {"models.see.name": model, "models.hear.name": model} if model else {}
    given = explicit(changed(resolved(opened, settings), names))
    return run_flow(
        "evaluate:evaluate_model",
        on_progress,
        workspace=opened.location,
        settings=given,
        out=folder,
        release=release,
        **files,
    )


def audit(
    file: Location | None = None,
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    judge: bool = False,
    model: str | None = None,
) -> AuditReport:
    """How well the set in `file`, or without one the workspace's, can be answered without the video.

    `judge` also asks that role's model, and `model` names another for the role.
    """
    from ..corpus.scoring.audit import audit, multiple_choice
    from ..corpus.scoring.eval_sets import question_set
    from ..tasks.setup.start import resolved

    settings = as_settings(settings)
    if not (judge or model):
        multiple_choice(found := question_set(absolute(file), str(workspace), settings))
        return audit(found)
    if file and not os.path.exists(path := str(absolute(file))):
        raise UsageError(f"{path} does not exist.")
    opened = Workspace(workspace)
    given = explicit(changed(resolved(opened, settings), {"models.judge.name": model} if model else {}))
    return run_flow(
        "evaluate:audit_with_judge", file=absolute(file), workspace=opened.location, settings=given
    )
