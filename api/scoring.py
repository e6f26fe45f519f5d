"""Scoring a model on a question set, and looking for the set's shortcuts."""

import os
from collections.abc import Sequence

from ..flows.engine.progress import OnProgress
from ..flows.engine.server import run_flow
from ..schemas.errors import UsageError
from ..schemas.evaluation import AuditReport, EvalReport
from ..schemas.settings.load import changed, explicit
from ..store.remembered import inherited
from ..store.workspace import Workspace
from .arguments import Location, SettingsLike, Sources, absolute, as_settings, as_texts
from .dataset import prepare_dataset


def evaluate(
    file: Location | None = None,
    workspace: Location = "./workspace",
    settings: SettingsLike = None,
    *,
    release: str | None = None,
    model: str | Sequence[str] | None = None,
    predictions: Sources | None = None,
    compare: Sources | None = None,
    out: Location | None = None,
    on_progress: OnProgress | None = None,
) -> EvalReport:
    """Score models and files of predictions on the set in `file`, a `release`, or the workspace's questions.

    `model`, `predictions` and `compare` each take one or several. A model is `NAME` or `NAME,KEY=VALUE,...`.
    """
    from ..tasks.evaluate.evaluation import Evaluation
    from ..tasks.setup.start import resolved

    settings, folder = as_settings(settings), absolute(out)
    if folder and ("://" in folder or os.path.isfile(folder)):
        raise UsageError(f"--out is a folder on disk, not {out}.")
    opened, named = Workspace(workspace), [model] if isinstance(model, str) else list(model or ())
    ours, theirs = (
        [str(absolute(path)) for path in as_texts(files or ())] for files in (predictions, compare)
    )
    if not file and release is None:
        prepare_dataset(Workspace.open(workspace), settings)
    own = settings if file else inherited(Workspace.open(workspace), settings)
    own = resolved(opened, settings) if named or not ours else own
    evaluation = Evaluation(absolute(file), str(workspace), own, named, ours, theirs, release=release)
    if not evaluation.needs_models:
        return evaluation.report(None, folder)
    return run_flow(
        "evaluate:evaluate_model",
        on_progress,
        file=absolute(file),
        workspace=opened.location,
        settings=explicit(resolved(opened, settings)),
        models=named,
        predictions=ours,
        compare=theirs,
        out=folder,
        release=release,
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
