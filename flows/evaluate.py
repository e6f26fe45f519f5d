"""Scores a model: one task a video."""

import asyncio
from collections import defaultdict
from typing import Any

from prefect import State, flow
from prefect.states import Cancelled, Completed, Failed

from ..corpus.scoring.eval_sets import by_video
from ..schemas.evaluation import Prediction, Question
from ..schemas.settings.load import load_settings
from ..store.workspace import Workspace
from ..tasks.evaluate.answer import answer_video
from ..tasks.evaluate.grade import grade_video
from ..tasks.evaluate.sitting import sitting
from ..tasks.job import together
from ..tasks.runtime import open_runtime
from .engine.stage import as_task, ended_by


@flow(name="cluereel-eval", flow_run_name="eval {question_set}", persist_result=False)
async def evaluate_model(question_set: str, workspace: str, settings: dict[str, Any]) -> State[int]:
    """Put a question set to a model. Started by `cluereel eval`, which hands it the questions."""
    work, resolved = sitting.get(), load_settings(overrides=settings)
    given: defaultdict[str, list[Prediction]] = defaultdict(list)
    for prediction in (*work.predictions, *work.compared):
        given[prediction.id].append(prediction)
    videos = by_video(work.questions)
    answers: dict[int, list[Prediction]] = {}
    room = asyncio.Semaphore(resolved.run.videos_in_flight)
    errors: list[Exception] = []

    async def sit(number: int, questions: list[Question]) -> State[int]:
        try:
            fresh = [] if work.predictions else await answer_video(runtime, questions, work.folders)
            marked = [*fresh, *(prediction for q in questions for prediction in given[q.id])]
            await grade_video(runtime, questions, marked)
        except Exception as error:  # Not the video's fault, such as a wrong key: it ends the run.
            errors.append(error)
            return ended_by(error)
        answers[number] = fresh
        if work.on_progress:
            work.on_progress(sum(len(videos[done]) for done in answers), len(work.questions))
        return _state(marked)

    async def turn(number: int) -> None:
        async with room:
            if not errors:
                await as_task("eval", f"eval · video {number + 1}", [], lambda: sit(number, videos[number]))

    def waiting(number: int) -> bool:
        marked = [*answers[number], *(prediction for q in videos[number] for prediction in given[q.id])]
        return any(prediction.deferred for prediction in marked)

    async with open_runtime(Workspace.open(workspace), resolved) as runtime:
        left = list(range(len(videos)))
        while left:
            await together(map(turn, left))
            if errors:
                raise errors[0]
            left = list(filter(waiting, left))
            if left and not await runtime.dispatcher.settle_deferred():
                break
    work.cost_usd, work.requests = runtime.dispatcher.spent_usd, runtime.dispatcher.requests
    work.predictions = work.predictions or [p for number in sorted(answers) for p in answers[number]]
    return _state(work.predictions)


def _state(predictions: list[Prediction]) -> State[int]:
    outcomes = [prediction.outcome for prediction in predictions]
    message = ", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in sorted(set(outcomes)))
    if "pending" in outcomes:
        return Cancelled(name="Waiting", message=message, data=len(outcomes))
    return (Failed if "failed" in outcomes else Completed)(message=message, data=len(outcomes))
