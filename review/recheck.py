"""Gives a reviewer's version the checks that a generated item of its kind faces."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from ..prompts.stream_library import load_recipe
from ..schemas.errors import VideoError
from ..schemas.questions import Item
from ..schemas.script import Script
from ..schemas.streaming import UNABLE
from ..schemas.timeline import Labels, Timeline
from ..tasks.check.gate import decided, gate
from ..tasks.check.rules import distinct_options, not_repeated
from ..tasks.check.trials import Trial
from ..tasks.check.views import blind_view
from ..tasks.job import Job
from ..tasks.setup.start import require_usable
from ..tasks.stream.captions import caption_frames
from ..tasks.stream.checking import checked, checked_by_code
from ..tasks.stream.definitions import has_writer
from ..tasks.stream.recipes import wants_frames
from ..tasks.stream.timing import trials_for
from ..tasks.stream.writer import RULES


async def recheck(job: Job, source: Script | Labels | None, item: Item, earlier: Sequence[Item]) -> Item:
    if item.recipe and source:
        return await _streaming(job, source, item, item.recipe, earlier)
    if not isinstance(source, Script):
        raise VideoError("missing_file", "The workspace has lost this video's script.")
    async with _paying(job):
        return (await gate(job, source, [item], earlier=earlier))[0]


async def _streaming(
    job: Job, source: Script | Labels, item: Item, recipe: str, earlier: Sequence[Item]
) -> Item:
    limits = job.settings.checks
    task = load_recipe(recipe, job.settings.prompts.dir).tasks.get(item.task)
    came_with_labels = "label" in item.details
    if not has_writer(job.settings) or (item.origin == "labels" and not came_with_labels):
        return decided(
            checked_by_code(item), distinct_options(item, limits), not_repeated(item, earlier, limits)
        )
    async with _paying(job):
        if came_with_labels or task is None:
            blind = [Trial("blind", blind_view(), must="fail")]
            return (await checked(job, [item], lambda _: blind, [distinct_options], earlier))[0]
        if (by_code := checked_by_code(item)).state == "rejected":
            return by_code
        timeline = await _timeline(job, source, recipe)
        shown = _with_later_answer(item)
        [judged] = await checked(
            job, [shown], lambda asked: trials_for(timeline, asked, task), RULES, earlier
        )
    return decided(item, *judged.checks)


async def _timeline(job: Job, source: Script | Labels, recipe: str) -> Timeline:
    if isinstance(source, Labels):
        return source.timeline()
    return Timeline.of(
        source, await caption_frames(job, source.entities) if wants_frames(job, recipe) else None
    )


def _with_later_answer(item: Item) -> Item:
    """An unknowable question is tried as it was written: with the answer that the video gives later."""
    later = next((wrong.text for wrong in item.distractors if wrong.kind == "not_yet_shown"), None)
    if later is None or "revealed_s" not in item.details:
        return item
    options = [option for option in item.options or [] if option != UNABLE]
    answered = {"answer": later, "options": options, "answer_index": options.index(later)}
    return item.model_copy(update={**answered, "response_s": item.details["revealed_s"]})


@asynccontextmanager
async def _paying(job: Job) -> AsyncIterator[None]:
    if job.settings.checks.enabled:
        require_usable(job.settings)
    await job.runtime.dispatcher.admit(job.video_id)
    try:
        yield
    finally:
        await job.runtime.dispatcher.release(job.video_id)
