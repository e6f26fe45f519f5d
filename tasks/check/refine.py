"""From drafts to a checked set: the gate, then second cues and new families while the video is short."""

from collections.abc import Sequence

from ...schemas.errors import VideoError
from ...schemas.questions import Item, QuestionSet
from ...schemas.script import Script
from ...schemas.writing import Brief
from ..job import Job
from ..qa.clues import needs_clue
from ..qa.families import as_multiple_choice
from ..qa.plan import families_needed, plan, questions_wanted, task_types
from ..qa.writer import has_writer, write_families
from .choosing import by_family, chosen, in_turns
from .gate import gate
from .judge import ITEM_CAUSES
from .views import MEDIA_CHECKS

# Writing again costs nearly as much as the first time, so only a video below this share of its aim gets it.
ENOUGH = 0.5


async def refine(job: Job, script: Script, drafts: QuestionSet) -> QuestionSet:
    """Every draft comes back with its verdicts, followed by the repairs and top-ups with theirs.

    Drafts are open questions. One that passes is tried again with options, which make a guess easier.
    """
    checks, qa = job.settings.checks, job.settings.qa
    wanted = questions_wanted(script.duration_s, qa)
    reserves = [item for item in drafts.items if item.state == "reserve"]
    items = await _gated(job, script, drafts.items, [])
    rounds = max(checks.repair_rounds, checks.top_up_rounds) * (checks.enabled and has_writer(job))
    for number in range(1, rounds + 1):
        kept = in_turns(items, job.settings)
        # An unjudged item may yet pass, and until it is judged a further round would be a guess.
        if len(kept) >= wanted or any(item.state == "error" for item in items):
            break
        new = _with_other_cues(items, reserves) if number <= checks.repair_rounds else []
        if len(kept) < ENOUGH * wanted:
            count = families_needed(wanted - len(kept), job.settings)
            new += await _written(job, script, _briefs(job, script, drafts, items, count, number), kept)
        reserves = [item for item in new if item.state == "reserve"]
        known = {item.id for item in items}
        items += await _gated(job, script, [item for item in new if item.id not in known], kept)
    if qa.mcq_share:
        passed = [item for item in items if item.state == "accepted" and item.distractors]
        items += await _gated(job, script, [as_multiple_choice(item, qa.seed) for item in passed], [])
    items = [item if item.options else item.model_copy(update={"distractors": []}) for item in items]
    # Either sense guesses an order one time in four at least, which is fair only for a question with options.
    needs_options = checks.enabled and qa.mcq_share and has_writer(job)
    fair = [item for item in items if item.options or not (needs_options and item.events)]
    kept_ids = {item.id for item in chosen(job.part_id, fair, job.settings)}
    spare = {item.id: item for item in items if item.state == "accepted" and item.id not in kept_ids}
    return QuestionSet(
        clues=drafts.clues, items=[item for item in items if item.id not in spare], spare=[*spare.values()]
    )


async def _gated(job: Job, script: Script, items: Sequence[Item], earlier: Sequence[Item]) -> list[Item]:
    """Without the reserves. A member whose evidence did not hold was rejected when it was made."""
    judged = await gate(job, script, [item for item in items if item.state == "draft"], earlier=earlier)
    by_id = {item.id: item for item in judged}
    return [by_id.get(item.id, item) for item in items if item.state != "reserve"]


def _with_other_cues(items: Sequence[Item], reserves: Sequence[Item]) -> list[Item]:
    """The reserves of the items whose one fault lay in the cue, such as a word that the picture locates."""
    rejected_by = {i.id: {v.check for v in i.checks if v.outcome == "reject"} for i in items}
    return [
        item.model_copy(update={"state": "draft"})
        for item in reserves
        if rejected_by.get(item.repair_of or "") in ({"visual_only"}, {"evidence"}, {"timing"})
    ]


def _briefs(
    job: Job, script: Script, drafts: QuestionSet, items: Sequence[Item], count: int, number: int
) -> list[Brief]:
    """Repairs first, and then new families."""
    checks, qa = job.settings.checks, job.settings.qa
    briefs = _repairs(job, drafts, items) if number <= checks.repair_rounds else []
    if number <= checks.top_up_rounds:
        planned = plan(job.part_id, task_types(job), qa, count, len(script.segments), number)
        briefs += [brief for brief in planned if not needs_clue(job, brief)]
    return briefs[:count]


async def _written(job: Job, script: Script, briefs: Sequence[Brief], kept: Sequence[Item]) -> list[Item]:
    try:
        return await write_families(job, script, briefs, kept)
    except VideoError as error:
        if error.cause not in ITEM_CAUSES:
            raise
        job.record.notes.append(f"A round of repair or top-up was skipped: {error}")
        return []


def _repairs(job: Job, drafts: QuestionSet, items: Sequence[Item]) -> list[Brief]:
    """A brief for each family that has lost most of its members, the worst hit first."""
    repaired, clues = {item.repair_of for item in items}, {clue.id: clue for clue in drafts.clues}
    briefs = []
    for members in by_family(items).values():
        failed = [item for item in members if item.state == "rejected"]
        # The writer knows only the script that the video contradicted.
        on_media = any(
            v.check in MEDIA_CHECKS.values() and v.outcome == "reject" for i in failed for v in i.checks
        )
        if len(members) - len(failed) <= 1 and failed and failed[0].id not in repaired and not on_media:
            first = failed[0]
            task, clue = task_types(job)[first.task], clues.get(first.clue_id or "")
            briefs.append(Brief(task=task, subtask=first.subtask, clue=clue, failed=failed))
    return sorted(briefs, key=lambda brief: -len(brief.failed))
