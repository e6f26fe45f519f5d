"""Global clue mining: the first step of the two-step tasks."""

from collections import Counter
from collections.abc import Sequence

from ...schemas.digest import digest
from ...schemas.questions import Clue
from ...schemas.script import Script
from ...schemas.writing import Brief, CluesReply, MinedClue, TaskType
from ..job import Job, chunks, together
from ..script.anchoring import ids_in
from .citations import citation_faults
from .drafts import as_name
from .plan import task_types

# Kept for topping up a task whose questions fail the gate.
SPARE_CLUES = 1


async def mine_clues(job: Job, script: Script, briefs: Sequence[Brief]) -> list[Clue]:
    """The clues that keep the rules, each task's strongest first."""
    spare = SPARE_CLUES if job.settings.checks.enabled else 0
    counts = Counter(brief.task.name for brief in briefs)
    wanted = [(task_types(job)[name], count + spare) for name, count in counts.items()]
    groups = chunks(wanted, job.settings.qa.tasks_per_request)
    mined = await together(_mine(job, script, group) for group in groups)
    return list({clue.id: clue for clues in mined for clue in clues}.values())


async def _mine(job: Job, script: Script, wanted: Sequence[tuple[TaskType, int]]) -> list[Clue]:
    names = [task.name for task, _ in wanted]

    def faults(clue: MinedClue) -> list[str]:
        if clue.task not in names:
            return [f"{clue.task} is not one of the tasks asked for."]
        return citation_faults(script, clue.cites, distant=True)

    def reply_faults(reply: CluesReply) -> list[str]:
        """A few bad clues are dropped. Only a mostly bad reply is worth paying for again."""
        bad = [f'Clue "{clue.title}": {found[0]}' for clue in _tidied(reply) if (found := faults(clue))]
        return bad if 2 * len(bad) > len(reply.clues) else []

    reply = await job.ask(
        "write",
        "qa/mine",
        CluesReply,
        {"script": script, "segments": script.segments, "tasks": wanted},
        max_output_tokens=200 + 200 * sum(count for _, count in wanted),
        check=reply_faults,
        salvage=True,
    )
    return [
        Clue(id=f"C{digest(clue.task, sorted(set(clue.cites)), length=8)}", **dict(clue))
        for clue in _tidied(reply)
        if not faults(clue)
    ]


def _tidied(reply: CluesReply) -> list[MinedClue]:
    return [c.model_copy(update={"task": as_name(c.task), "cites": ids_in(*c.cites)}) for c in reply.clues]
