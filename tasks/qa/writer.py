"""Has the `write` model turn briefs into items: first drafts, repairs and top-ups alike."""

import re
from collections import Counter
from collections.abc import Sequence

from ...schemas.questions import Clue, Item, QuestionSet
from ...schemas.script import Script, Segment
from ...schemas.writing import GENERAL_DISTRACTORS, Brief, DraftsReply
from ..job import Job, chunks, together
from .drafts import draft_faults, tidied, to_item
from .plan import plan_for, task_types

# With fewer, all segments are neighbours.
SEGMENTS_FOR_CLUES = 3


def has_writer(job: Job) -> bool:
    """No model that runs in the process can write a usable question."""
    return job.binding("write").backend != "local"


def split_by_steps(job: Job, script: Script) -> tuple[list[Brief], list[Brief]]:
    """The video's plan, as the briefs written in one step and those that wait for a clue."""
    briefs = plan_for(job)
    if not job.settings.qa.clue_guided:
        return briefs, []
    has_distant_segments = len(script.segments) >= SEGMENTS_FOR_CLUES
    return [b for b in briefs if not b.task.clue], [b for b in briefs if b.task.clue and has_distant_segments]


async def write_directly(job: Job, script: Script, briefs: Sequence[Brief]) -> list[Item]:
    """A task's briefs share a request, so that its questions do not repeat each other."""
    names = list(dict.fromkeys(brief.task.name for brief in briefs))
    groups = chunks(names, job.settings.qa.tasks_per_request)
    return await _write_all(job, script, [[b for b in briefs if b.task.name in group] for group in groups])


async def write_from_clues(
    job: Job, script: Script, briefs: Sequence[Brief], clues: Sequence[Clue]
) -> list[Item]:
    guided = _with_clues(briefs, clues)
    return await _write_all(job, script, chunks(guided, job.settings.qa.questions_per_request))


def _with_clues(briefs: Sequence[Brief], clues: Sequence[Clue]) -> list[Brief]:
    """Each brief takes its task's next clue. One that finds none yields nothing."""
    unused = [*clues]
    guided = []
    for brief in briefs:
        if clue := next((clue for clue in unused if clue.task == brief.task.name), None):
            unused.remove(clue)
            guided.append(brief.model_copy(update={"clue": clue}))
    return guided


async def rewrite(job: Job, script: Script, failed: Sequence[Item]) -> list[Item]:
    """New drafts for rejected items, written with the judges' reasons in hand."""
    if not has_writer(job):
        return []
    briefs = [
        Brief(
            task=task_types(job)[item.task],
            subtask=item.subtask,
            format=item.format,
            clue=_clue_of(item),
            failed=item,
            faults=[f"{v.check}: {v.reason}" for v in item.checks if v.outcome == "reject"],
        )
        for item in failed
    ]
    # Those without a clue need the whole script, so they are kept together.
    briefs.sort(key=lambda brief: brief.clue is not None)
    return await _write_all(job, script, chunks(briefs, job.settings.qa.questions_per_request))


async def top_up(job: Job, script: Script, questions: QuestionSet) -> list[Item]:
    """Drafts from unused clues, for each place in the plan that no item fills."""
    filled = Counter((item.task, item.format) for item in questions.items if item.state != "rejected")
    missing = []
    planned = split_by_steps(job, script)[1]
    for brief in planned:
        filled[brief.task.name, brief.format] -= 1
        if filled[brief.task.name, brief.format] < 0:
            missing.append(brief)
    # A clue that was handed out and declined counts as used, so go on from each task's last.
    used = {item.clue_id for item in questions.items}
    used |= {brief.clue.id for brief in _with_clues(planned, questions.clues) if brief.clue}
    last_used = {clue.task: n for n, clue in enumerate(questions.clues) if clue.id in used}
    unused = [clue for n, clue in enumerate(questions.clues) if n > last_used.get(clue.task, -1)]
    return await write_from_clues(job, script, missing, unused)


async def _write_all(job: Job, script: Script, groups: Sequence[Sequence[Brief]]) -> list[Item]:
    written = await together(_write(job, script, group) for group in groups)
    return list({item.id: item for items in written for item in items}.values())


async def _write(job: Job, script: Script, briefs: Sequence[Brief]) -> list[Item]:
    """Only the briefs whose drafts were malformed are asked for again."""
    items = []
    for _ in range(job.settings.prompts.attempts):
        facts = {
            "script": script,
            "segments": _segments_needed(script, briefs),
            "tasks": list({brief.task.name: brief.task for brief in briefs}.values()),
            "briefs": briefs,
            "general_distractors": GENERAL_DISTRACTORS,
        }
        reply = await job.ask(
            "write", "qa/write", DraftsReply, facts, max_output_tokens=200 + 400 * len(briefs)
        )
        # A blank draft is a way of declining its brief.
        drafts = {
            found[0]: tidied(script, draft)
            for draft in reply.drafts
            if (found := re.search(r"\d+", draft.brief)) and (draft.cites or draft.events)
        }
        again = []
        for number, brief in enumerate(briefs, 1):
            if (draft := drafts.get(str(number))) is None:
                continue
            if faults := draft_faults(script, brief, draft):
                named = [f'Your draft "{draft.question}" was unusable. {" ".join(faults)}']
                again.append(brief.model_copy(update={"faults": [*brief.faults, *named]}))
            else:
                items.append(to_item(script, brief, draft, job.settings.qa.seed))
        if not (briefs := again):
            break
    return items


def _segments_needed(script: Script, briefs: Sequence[Brief]) -> list[Segment]:
    if not all(brief.clue for brief in briefs):
        return script.segments
    known = script.events()
    numbers = {script.segment_of(known[id]).number for b in briefs if b.clue for id in b.clue.cites}
    if any(brief.task.needs_ending for brief in briefs):
        numbers.add(script.segments[-1].number)
    return [segment for segment in script.segments if segment.number in numbers]


def _clue_of(item: Item) -> Clue | None:
    """An item's own evidence and reasoning stand for the clue that it was written from."""
    if item.clue_id is None:
        return None
    cites = [proof.id for proof in item.evidence]
    return Clue(id=item.clue_id, task=item.task, title="", cites=cites, connection=item.reasoning)
