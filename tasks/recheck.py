"""Gives stored or edited items the checks that a new item of their kind faces."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from ..corpus.dataset.reviews import VideoReview
from ..prompts.stream_library import load_recipe
from ..schemas.decisions import content_hash
from ..schemas.errors import VideoError
from ..schemas.questions import Funnel, Item, QuestionSet
from ..schemas.script import Script
from ..schemas.settings.load import changed
from ..schemas.timeline import Labels, Timeline
from ..schemas.verdict import Verdict
from ..store import paths
from ..store.decisions import DecisionLog
from .check.gate import decided, gate
from .check.rules import distinct_options, not_repeated
from .check.views import blind_check
from .job import Job, together
from .replace import save_set
from .stream.captions import caption_frames
from .stream.checking import checked, checked_by_code, stream_rules
from .stream.definitions import has_writer
from .stream.recipes import wants_frames
from .stream.timing import view_checks

# Marks an item that was once accepted, so that a later recheck with other thresholds takes it up again.
_RECHECKED = Verdict(check="recheck", outcome="pass")


async def recheck_video(job: Job) -> Funnel:
    """Stores today's verdicts on the video's accepted and unchecked items, reviewers' versions included.

    An item that cannot be judged now stays as it was, and counts as an error in the funnel returned.
    """
    workspace, record, log = job.workspace, job.record, job.runtime.shared(DecisionLog, job.workspace)
    source = await asyncio.to_thread(workspace.labels_or_script, job.video_id)
    results: list[Item] = []

    async def renewed(items: Sequence[Item]) -> dict[str, Item]:
        due = [item for item in items if _is_due(item)]
        judged = [decided(item, _RECHECKED) for item in await judge_again(job, source, due)]
        results.extend(judged)
        return {item.id: item for item in judged if item.state != "error"}

    for name, read in ((paths.QUESTIONS, workspace.questions), (paths.STREAMING, workspace.streaming)):
        stored = await asyncio.to_thread(read, job.video_id)
        if new := await renewed(stored.items):
            stored.items = [new.get(item.id, item) for item in stored.items]
            await asyncio.to_thread(save_set, workspace, job.video_id, name, stored, mixed=True)
            setattr(record, "funnel" if name == paths.QUESTIONS else "streaming_funnel", stored.funnel())
        entries = VideoReview(log.of(job.video_id)).current([], streaming=name == paths.STREAMING)
        for item in (await renewed([entry.item for entry in entries])).values():
            about = {"video_id": item.video_id, "item_id": item.id, "content": content_hash(item)}
            await asyncio.to_thread(log.append, action="gate", item=item, **about)
    if not record.unchecked:
        record.cause = record.message = None
    return QuestionSet(items=results).funnel()


def needs_judge(job: Job, item: Item) -> bool:
    """A streaming item that follows from labels alone is checked by code."""
    return not item.recipe or (
        has_writer(job.settings) and (item.origin != "labels" or item.details.came_with_labels)
    )


async def judge_again(
    job: Job, source: Script | Labels | None, items: Sequence[Item], earlier: Sequence[Item] = ()
) -> list[Item]:
    """The items with new verdicts in place of their old ones, in no fixed order."""
    judged = []
    for recipe in dict.fromkeys(item.recipe for item in items):
        drafts = [i.model_copy(update={"state": "draft", "checks": []}) for i in items if i.recipe == recipe]
        if recipe and source:
            judged += await _streaming(job, source, drafts, recipe, earlier)
        elif isinstance(source, Script):
            judged += await _by_episode(job, source, drafts, earlier)
        else:
            raise VideoError("missing_file", "The workspace has lost this video's script.")
    return judged


async def _by_episode(job: Job, script: Script, items: Sequence[Item], earlier: Sequence[Item]) -> list[Item]:
    groups: dict[str, list[Item]] = {}
    for item in items:
        groups.setdefault(repr(item.episode), []).append(item)

    async def judged(group: list[Item]) -> list[Item]:
        episode = group[0].episode
        beside = [item for item in earlier if item.episode == episode]
        part = script.part(episode) if episode else script
        return await gate(replace(job, episode=episode), part, group, earlier=beside)

    return [item for group in await together(map(judged, groups.values())) for item in group]


def _is_due(item: Item) -> bool:
    by_code_alone = item.origin == "labels" and not item.details.came_with_labels
    return not by_code_alone and (item.state in ("accepted", "error") or _RECHECKED in item.checks)


async def _streaming(
    job: Job, source: Script | Labels, items: Sequence[Item], recipe: str, earlier: Sequence[Item]
) -> list[Item]:
    limits, tasks = job.settings.checks, load_recipe(recipe, job.settings.prompts.dir).tasks
    judged, labelled, written = [], [], []
    for item in items:
        if not needs_judge(job, item):
            rules = distinct_options(item, limits), not_repeated(item, earlier, limits)
            judged.append(decided(checked_by_code(item), *rules))
        elif item.details.came_with_labels or item.task not in tasks:
            labelled.append(item)
        elif (by_code := checked_by_code(item)).state == "rejected":
            judged.append(by_code)
        else:
            written.append(item)
    blind = [blind_check()]
    judged += await checked(job, labelled, lambda _: blind, [distinct_options], earlier)
    if written:
        # The frames were captioned in the items' language, whatever the settings say now.
        as_written = replace(job, settings=changed(job.settings, {"qa.language": written[0].language}))
        timeline, shown = await _timeline(as_written, source, recipe), [*map(_with_later_answer, written)]
        results = await checked(
            job, shown, lambda item: view_checks(timeline, item, tasks[item.task]), stream_rules(), earlier
        )
        judged += [decided(item, *result.checks) for item, result in zip(written, results, strict=True)]
    return judged


async def _timeline(job: Job, source: Script | Labels, recipe: str) -> Timeline:
    if isinstance(source, Labels):
        return source.timeline()
    return Timeline.of(
        source, await caption_frames(job, source.entities) if wants_frames(job, recipe) else None
    )


def _with_later_answer(item: Item) -> Item:
    """An unknowable question is tried as it was written: with the answer that the video gives later."""
    later = next((wrong.text for wrong in item.distractors if wrong.kind == "not_yet_shown"), None)
    if later is None or item.details.revealed_s is None:
        return item
    options = [option for option in item.options or [] if option != item.answer]
    answered = {"answer": later, "options": options, "answer_index": options.index(later)}
    return item.model_copy(update={**answered, "response_s": item.details.revealed_s})
