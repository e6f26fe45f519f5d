"""Has the judge grade free-text answers against the reference, as the gate does."""

from collections.abc import Sequence

from ...schemas.errors import CausedError, Paused
from ...schemas.evaluation import Outcome, Prediction, Question
from ...schemas.judging import Grade, Graded
from ..check.judge import GradeRequest, Judge
from ..job import Job

# Half an answer earns nothing, so that accuracy means the same as for multiple choice.
_OUTCOMES: dict[Grade, Outcome] = {
    "correct": "right",
    "partial": "wrong",
    "wrong": "wrong",
    "refusal": "unclear",
}


async def grade_video(job: Job, questions: Sequence[Question], predictions: Sequence[Prediction]) -> None:
    """Settles, in place, those of the predictions that wait for a judge."""
    if not (waiting := [prediction for prediction in predictions if prediction.ungraded]):
        return
    asked = {question.id: question for question in questions}
    requests = [
        GradeRequest(asked[p.id].question, asked[p.id].answer, p.prediction, "judge") for p in waiting
    ]
    try:
        judge = await Judge.open(job)
        verdicts = await judge.grade(requests)
    except Paused as error:
        verdicts = [error] * len(waiting)
    finally:
        await job.runtime.dispatcher.release(job.video_id)
    for prediction, verdict in zip(waiting, verdicts, strict=True):
        if isinstance(verdict, Graded):
            prediction.outcome, prediction.detail, prediction.deferred = _OUTCOMES[verdict.grade], "", False
        elif isinstance(verdict, CausedError):
            prediction.stopped_by(verdict)
