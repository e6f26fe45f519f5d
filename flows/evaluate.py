"""Scores a model, or has a judge answer a set blind: one task a video."""

import asyncio
from collections.abc import Sequence
from typing import Any

from prefect import State, flow

from ..schemas.evaluation import AuditReport, EvalReport
from ..schemas.settings.load import load_settings
from ..tasks.evaluate.evaluation import Evaluation
from ..tasks.evaluate.judge_audit import JudgeAudit
from ..tasks.setup.start import prepare_run
from .engine.flow_run import concluded, schedule


@flow(name="cluereel-eval", persist_result=False)
async def evaluate_model(
    file: str | None = None,
    workspace: str = "./workspace",
    settings: dict[str, Any] | None = None,
    models: Sequence[str] = (),
    predictions: Sequence[str] = (),
    compare: Sequence[str] = (),
    out: str | None = None,
    release: str | None = None,
) -> State[EvalReport]:
    """Put a question set to models, and score them side by side.

    Args:
        file: A benchmark or an export. Empty, the workspace's own questions.
        workspace: The folder or s3:// prefix that stores the replies.
        settings: Settings by dotted name, such as {"eval.modes": ["blind"]}.
        models: Each as NAME or NAME,KEY=VALUE,... Empty, those of the roles `see` and `hear`.
        predictions: Files of answers. With any, no model is asked unless it is named.
        compare: More files of answers.
        out: The folder for the report. Empty, evals/ in the workspace.
        release: A release of the workspace's questions to score on.
    """
    opened, resolved = prepare_run(workspace, load_settings(overrides=settings), remember=False)
    evaluation = await asyncio.to_thread(
        Evaluation, file, workspace, resolved, models, predictions, compare, release=release
    )
    evaluation.check_prices()
    run = await schedule(opened, resolved, evaluation.videos(), evaluation.perform)
    return concluded(await asyncio.to_thread(evaluation.report, run, out), run)


@flow(name="cluereel-audit", persist_result=False)
async def audit_with_judge(
    file: str | None = None, workspace: str = "./workspace", settings: dict[str, Any] | None = None
) -> State[AuditReport]:
    """Report a set's shortcuts, with what the judge scores blind and, given our scripts, from each sense.

    Args:
        file: A benchmark or an export. Empty, the workspace's own questions.
        workspace: The folder or s3:// prefix that stores the replies.
        settings: Settings by dotted name, such as {"models.judge.name": "gemini-3.1-pro-preview"}.
    """
    opened, resolved = prepare_run(workspace, load_settings(overrides=settings), remember=False)
    auditor = await asyncio.to_thread(JudgeAudit, file, opened, resolved)
    run = await schedule(opened, auditor.settings, auditor.asking.videos(), auditor.asking.perform)
    return concluded(await asyncio.to_thread(auditor.report, run), run)
