"""Scores a model, or has a judge answer a set blind: one task a video."""

import asyncio
from typing import Any

from prefect import State, flow

from ..corpus.scoring.audit import audit
from ..corpus.scoring.question_sets import read_question_set
from ..corpus.scoring.report import score
from ..models.catalog import binding_for
from ..schemas.evaluation import AuditReport, EvalReport
from ..schemas.settings.load import changed, load_settings
from ..tasks.evaluate.evaluation import Evaluation
from ..tasks.setup.start import prepare_run
from .engine.flow_run import concluded, schedule


@flow(name="cluereel-eval", persist_result=False)
async def evaluate_model(
    file: str | None = None,
    workspace: str = "./workspace",
    settings: dict[str, Any] | None = None,
    predictions: str | None = None,
    compare: str | None = None,
    out: str | None = None,
) -> State[EvalReport]:
    """Put a question set to the models of the roles `see` and `hear`.

    Args:
        file: A benchmark or an export. Empty, the workspace's own questions.
        workspace: The folder or s3:// prefix that stores the replies.
        settings: Settings by dotted name, such as {"eval.modes": ["blind"]}.
        predictions: Answers to score in place of a model's.
        compare: Another model's predictions.
        out: The folder for the report. Empty, evals/ in the workspace.
    """
    opened, resolved = prepare_run(workspace, load_settings(overrides=settings), remember=False)
    evaluation = await asyncio.to_thread(Evaluation, file, workspace, resolved, predictions, compare)
    evaluation.check_prices()
    run = await schedule(opened, resolved, evaluation.videos(), evaluation.perform)
    return concluded(await asyncio.to_thread(evaluation.report, run, out), run)


@flow(name="cluereel-audit", persist_result=False)
async def audit_with_judge(
    file: str, workspace: str = "./workspace", settings: dict[str, Any] | None = None
) -> State[AuditReport]:
    """Report a multiple-choice file's shortcuts, with the judge's accuracy when it is shown no video.

    Args:
        file: A benchmark or an export.
        workspace: The folder or s3:// prefix that stores the replies.
        settings: Settings by dotted name, such as {"models.judge.backend": "gemini"}.
    """
    opened, resolved = prepare_run(workspace, load_settings(overrides=settings), remember=False)
    judge = binding_for(resolved.models, "judge")
    resolved = changed(resolved, {"eval.modes": ["blind"], "models.see": judge.model_dump()})
    evaluation = await asyncio.to_thread(Evaluation, file, workspace, resolved, multiple_choice_only=True)
    evaluation.check_prices()
    run = await schedule(opened, resolved, evaluation.videos(), evaluation.perform)
    answers, name = evaluation.predictions(run), str(judge.name).rpartition("/")[2]
    scored = score(evaluation.found, name, answers)
    report = audit(read_question_set(file), {answer.id: answer.outcome == "right" for answer in answers})
    report.judge, report.exit_status = name, scored.exit_status
    report.notes += [
        f"{n} questions count as wrong for the judge: {why}" for why, n in scored.failures.items()
    ]
    return concluded(report, run)
