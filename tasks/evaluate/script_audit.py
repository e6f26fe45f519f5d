"""Has a model answer our questions blind, from the heard or the seen half of the script, and from both."""

import asyncio
from collections.abc import Iterator, Sequence

from ...corpus.scoring.eval_sets import as_question
from ...corpus.scoring.scripted_sets import ScriptedSet
from ...schemas.digest import seeded
from ...schemas.errors import CausedError, Paused, VideoError
from ...schemas.evaluation import Prediction
from ...schemas.judging import Answer
from ...schemas.questions import Funnel, Item
from ...schemas.settings import Settings
from ...schemas.settings.evaluate import MODES, Mode
from ...schemas.summary import RunSummary
from ...schemas.video import Source
from ...store import paths
from ..check.judge import AnswerRequest, Judge
from ..check.views import script_checks
from ..job import Job
from ..setup.work import Work
from .evaluation import raise_unanswered, unanswered
from .grade import grade_video

_MODES: dict[str, Mode] = {"none": "blind", "audio": "audio", "visual": "visual", "both": "both"}


class ScriptAudit:
    """Schedule `perform` over `videos()`, and then take the `predictions`. The `judge` role answers."""

    def __init__(self, found: ScriptedSet, settings: Settings) -> None:
        self._script_of, self._settings = found.script_of, settings
        self._clips: dict[str, list[Item]] = {}
        for item in found.items:
            episode = f"-{item.episode.number}" if item.episode else ""
            self._clips.setdefault(f"{paths.EVAL_PREFIX}{item.video_id}{episode}", []).append(item)
        self._answers: dict[str, list[Prediction]] = {}
        self.questions = [*map(as_question, found.items)]

    def videos(self) -> Iterator[Work]:
        for name, (first, *_) in self._clips.items():
            yield Work(Source(id=name, location=first.video_id, kind="file"), self._settings)

    async def perform(self, job: Job) -> Funnel:
        items = self._clips[job.video_id]
        script = await asyncio.to_thread(self._script_of, items[0].video_id)
        if script is None:
            raise VideoError("missing_file", "This video's script is missing.")
        checks = script_checks(script.part(episode) if (episode := items[0].episode) else script)
        requests = [AnswerRequest(item, check, "judge") for item in items for check in checks]
        judge = await Judge.open(job)
        try:
            answers: Sequence[Answer | CausedError] = await judge.answer(requests)
        except Paused as error:
            answers = [error] * len(requests)
        self._answers[job.video_id] = made = [*map(_prediction, requests, answers)]
        await grade_video(job, [*map(as_question, items)], made)
        raise_unanswered(made)
        return Funnel(accepted=len(items))

    def predictions(self, run: RunSummary) -> list[Prediction]:
        ends = {video.id: video for video in run.videos}
        return [
            prediction
            for name, items in self._clips.items()
            for prediction in self._answers.get(name)
            or unanswered(ends.get(name), [i.id for i in items], MODES)
        ]


def _prediction(request: AnswerRequest, answer: Answer | CausedError) -> Prediction:
    """An open answer is left to be graded. A tie between options is settled by lot."""
    item = request.item
    made = Prediction(id=item.id, mode=_MODES[request.check.view.senses])
    if isinstance(answer, CausedError):
        return made.stopped_by(answer)
    if item.options:
        best = [
            option for option, odds in zip(item.options, answer.odds, strict=True) if odds == max(answer.odds)
        ]
        made.prediction = seeded(item.id, made.mode).choice(best)
        made.outcome = "right" if made.prediction == item.answer else "wrong"
    elif answer.answer.strip():
        made.prediction = answer.answer
    else:
        made.outcome = "unclear"
    return made
