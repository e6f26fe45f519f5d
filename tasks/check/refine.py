"""From drafts to a checked set: the gate, then repairs, then new drafts for what is still short."""

from collections.abc import Awaitable, Callable

from ...schemas.errors import VideoError
from ...schemas.questions import Item, QuestionSet
from ...schemas.script import Script
from ..job import Job
from ..qa import writer
from .gate import gate
from .judge import ITEM_CAUSES
from .plan import MEDIA_CHECKS

# Rewording mends no repeat, and the writer knows only the script that the video contradicted.
_BEYOND_REPAIR = {"duplicate", *MEDIA_CHECKS.values()}


async def refine(job: Job, script: Script, questions: QuestionSet) -> QuestionSet:
    """Every draft comes back with its verdicts, followed by the repairs and top-ups with theirs."""
    settings = job.settings.checks
    items = await gate(job, script, questions.items)
    if not settings.enabled:
        return QuestionSet(clues=questions.clues, items=items)

    async def repair() -> list[Item]:
        failed = _repairable(items)
        return await writer.rewrite(job, script, failed) if failed else []

    async def top_up() -> list[Item]:
        return await writer.top_up(job, script, QuestionSet(clues=questions.clues, items=items))

    rounds = [repair] * settings.repair_rounds + [top_up] * settings.top_up_rounds
    for number, write in enumerate(rounds, 1):
        unjudged = [item.id for item in items if item.state == "error"]
        drafts = await _once(job, write, (script, questions, unjudged, number))
        wanted = {None, *(item.id for item in _repairable(items))}
        known = {item.id for item in items}
        drafts = {draft.id: draft for draft in drafts if draft.repair_of in wanted and draft.id not in known}
        standing = [item for item in items if item.state != "rejected"]
        items += await gate(job, script, list(drafts.values()), earlier=standing)
    return QuestionSet(clues=questions.clues, items=items)


def _repairable(items: list[Item]) -> list[Item]:
    repaired = {item.repair_of for item in items}
    return [
        item
        for item in items
        if item.state == "rejected"
        and item.id not in repaired
        and not any(v.outcome == "reject" and v.check in _BEYOND_REPAIR for v in item.checks)
    ]


async def _once(job: Job, write: Callable[[], Awaitable[list[Item]]], inputs: object) -> list[Item]:
    """A round is stored without the thresholds in its key, so changing one does not pay for it again."""

    async def written() -> QuestionSet:
        return QuestionSet(items=await write())

    models = [job.binding(role).identity() for role in ("write", "judge")]
    prompts = {k: v for k, v in job.prompts.versions.items() if k.startswith(("qa/", "tasks/", "check/"))}
    try:
        key = (inputs, models, prompts, job.settings.qa)
        return (await job.memo(write.__name__, key, QuestionSet, written)).items
    except VideoError as error:
        if error.cause not in ITEM_CAUSES:
            raise
        if (note := f"A round of repair or top-up was skipped: {error}") not in job.record.notes:
            job.record.notes.append(note)
        return []
