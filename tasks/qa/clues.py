"""Global clue mining: the first step of the two-step tasks."""

from collections import Counter
from collections.abc import Sequence

from ...schemas.digest import digest
from ...schemas.questions import Clue
from ...schemas.script import Script
from ...schemas.writing import Brief, CluesReply, MinedClue, TaskType
from ...text.choices import plain
from ..job import Job, chunks, together
from ..script.anchoring import ids_in, unknown_ids, worth_asking_again
from .evidence import spans_segments
from .pairs import safe_pairs


async def mine_clues(job: Job, script: Script, briefs: Sequence[Brief]) -> list[Clue]:
    """Clues for the briefs that need one, each task's strongest first.

    A clue holds several threads that answer one question, each for another moment.
    """
    tasks = {brief.task.name: brief.task for brief in briefs}
    counts = Counter(brief.task.name for brief in briefs if needs_clue(job, brief))
    groups = chunks(
        [(tasks[name], count) for name, count in counts.items()], job.settings.qa.tasks_per_request
    )
    mined = await together(_mine(job, script, group) for group in groups)
    return list({clue.id: clue for clues in mined for clue in clues}.values())


def needs_clue(job: Job, brief: Brief) -> bool:
    return bool(brief.task.clue and job.settings.qa.clue_guided)


def with_clues(job: Job, briefs: Sequence[Brief], clues: Sequence[Clue]) -> list[Brief]:
    """Each brief that needs a clue takes its task's next one, or is left out."""
    unused, guided = [*clues], []
    for brief in briefs:
        if not needs_clue(job, brief):
            guided.append(brief)
        elif clue := next((clue for clue in unused if clue.task == brief.task.name), None):
            unused.remove(clue)
            guided.append(brief.model_copy(update={"clue": clue}))
    return guided


async def _mine(job: Job, script: Script, wanted: Sequence[tuple[TaskType, int]]) -> list[Clue]:
    names, known = [task.name for task, _ in wanted], script.events()

    def fault(clue: Clue) -> str | None:
        if clue.task not in names:
            return f"{clue.task} is not one of the tasks asked for."
        if unknown := unknown_ids(clue.cites, known):
            return unknown[0]
        if not spans_segments(script, [known[id] for id in clue.cites]):
            return "Its ids must reach across segments that are not neighbours."
        return None

    def reply_faults(reply: CluesReply) -> list[str]:
        bad = [f'Clue "{c.title}": {found}' for c in reply.clues if (found := fault(_as_clue(c)))]
        return worth_asking_again(bad, len(reply.clues))

    reply = await job.ask(
        "write",
        "qa/mine",
        CluesReply,
        {"script": script, "pairs": safe_pairs(script, job.settings.qa.timing_margin_s), "tasks": wanted},
        max_output_tokens=200 + 500 * sum(count for _, count in wanted),
        check=reply_faults,
        salvage=True,
    )
    return [clue for mined in reply.clues if not fault(clue := _as_clue(mined))]


def _as_clue(mined: MinedClue) -> Clue:
    task = plain(mined.task).replace(" ", "_")
    threads = [(ids_in(*thread.cites), thread.finding) for thread in mined.threads]
    cites = [*dict.fromkeys(id for ids, _ in threads for id in ids)]
    return Clue(
        id=f"C{digest(task, sorted(cites), length=8)}",
        task=task,
        title=mined.title,
        cites=cites,
        connection=" ".join(f"({' '.join(ids)}) {finding}" for ids, finding in threads),
    )
