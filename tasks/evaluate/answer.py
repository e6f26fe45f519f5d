"""Puts one video's questions to the model under test, in each mode."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...corpus.scoring.predictions import mark
from ...schemas.digest import digest
from ...schemas.errors import Paused, VideoError
from ...schemas.evaluation import EvalReply, Prediction, Question
from ...schemas.requests import Media
from ...schemas.settings.evaluate import Mode
from ...schemas.settings.models import Role
from ..job import Job, together
from ..runtime import Runtime
from .locate import Footage, eval_job, find_footage, open_footage

ROLES: dict[Mode, Role] = {"both": "see", "audio": "hear", "visual": "see", "blind": "see"}
_REPLY_TOKENS = 200


async def answer_video(
    runtime: Runtime, questions: Sequence[Question], folders: list[Path]
) -> list[Prediction]:
    """A prediction for every question in every mode, whatever goes wrong with the video or the model."""
    modes = runtime.settings.eval.modes
    seeing: list[Mode] = [mode for mode in modes if mode != "blind"]
    predictions: list[Prediction] = []
    if "blind" in modes:
        job = eval_job(runtime, digest(questions[0].video, length=20))
        predictions += await answer_all(job, [(question, "blind", None) for question in questions])

    sharing: defaultdict[Path | str, list[tuple[Question, Footage]]] = defaultdict(list)
    for question in questions if seeing else ():
        try:
            footage = await asyncio.to_thread(find_footage, question, folders, runtime)
            sharing[footage.place].append((question, footage))
        except VideoError as error:
            predictions += [_unanswered(question, mode, error) for mode in seeing]
    for place, members in sharing.items():
        try:
            job = await open_footage(place, runtime)
        except (VideoError, Paused) as error:
            predictions += [_unanswered(question, mode, error) for question, _ in members for mode in seeing]
        else:
            predictions += await answer_all(
                job, [(question, mode, footage) for mode in seeing for question, footage in members]
            )
    return predictions


def _unanswered(question: Question, mode: Mode, error: VideoError | Paused) -> Prediction:
    return Prediction(id=question.id, mode=mode).stopped_by(error)


async def answer_all(job: Job, asks: Sequence[tuple[Question, Mode, Footage | None]]) -> list[Prediction]:
    """One question on each clip goes first, so that the others find it in the service's cache."""
    first = {(mode, footage): n for n, (_, mode, footage) in enumerate(asks) if footage}
    leading = set(first.values())
    try:
        answered = await together(_answer(job, *asks[n]) for n in sorted(leading))
        return answered + await together(_answer(job, *ask) for n, ask in enumerate(asks) if n not in leading)
    finally:
        await job.runtime.dispatcher.release(job.video_id)


async def _answer(job: Job, question: Question, mode: Mode, footage: Footage | None) -> Prediction:
    facts = {
        "question": question.question,
        "options": question.options,
        "history": question.history,
        "mode": mode,
        "live": question.until_s is not None and not question.is_episode,
    }
    try:
        shown = [_media(job, mode, footage)] if footage else []
        reply = await job.ask(
            ROLES[mode], "eval/answer", EvalReply, facts, shared=shown, max_output_tokens=_REPLY_TOKENS
        )
    except (VideoError, Paused) as error:
        return _unanswered(question, mode, error)
    return Prediction(
        id=question.id,
        mode=mode,
        prediction=reply.answer,
        outcome=mark(question, reply.answer),
        duration_s=shown[0].duration_s if shown else None,
    )


def _media(job: Job, mode: Mode, footage: Footage) -> Media:
    assert mode != "blind"
    if mode == "audio" and job.record.measurements and not job.record.measurements.has_audio:
        raise VideoError("no_audio", "The video has no sound track.")
    media = job.media(mode, footage.start_s, footage.until_s)
    if media.duration_s <= 0:
        raise VideoError("bad_time", "The video ends before the part that is asked about.")
    return media
