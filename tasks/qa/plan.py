"""Decides which questions a video is asked for."""

import math
from itertools import accumulate, pairwise

from ...prompts.task_types import load_task_types, require_known
from ...schemas.digest import seeded
from ...schemas.errors import UsageError
from ...schemas.settings.qa import QaSettings
from ...schemas.writing import Brief, TaskType
from ..job import Job


def task_types(job: Job) -> dict[str, TaskType]:
    return job.runtime.shared(load_task_types, job.settings.prompts.dir)


def weighted_tasks(known: dict[str, TaskType], qa: QaSettings) -> list[tuple[TaskType, float]]:
    require_known([*qa.tasks, *qa.weights], known)
    chosen = [
        (task, qa.weights.get(name, 1.0)) for name, task in known.items() if name in (qa.tasks or known)
    ]
    if not any(weight for _, weight in chosen):
        raise UsageError("qa.weights leaves no task to write.")
    return chosen


def plan(video_id: str, known: dict[str, TaskType], qa: QaSettings) -> list[Brief]:
    """Systematic sampling from an offset of the video's own.

    Each video is as close to the mix as whole numbers allow, and the remainders even out across videos
    without any video knowing of another.
    """
    tasks = weighted_tasks(known, qa)
    draws = seeded(qa.seed, video_id, "plan")
    task_offset, format_offset, subtask_offset = draws.random(), draws.random(), draws.randrange(60)
    edges = [0.0, *accumulate(weight for _, weight in tasks)]
    counts = (
        math.floor(qa.per_video * end / edges[-1] + task_offset)
        - math.floor(qa.per_video * start / edges[-1] + task_offset)
        for start, end in pairwise(edges)
    )
    briefs: list[Brief] = []
    for (task, _), count in zip(tasks, counts, strict=True):
        subtasks = [*task.subtasks] or [None]
        for n in range(count):
            position = format_offset + len(briefs) * qa.mcq_share
            is_mcq = math.floor(position + qa.mcq_share) > math.floor(position)
            # The second term keeps a subtask from always meeting the same format.
            subtask = subtasks[(subtask_offset + n + n // len(subtasks)) % len(subtasks)]
            briefs.append(Brief(task=task, subtask=subtask, format="mcq" if is_mcq else "open"))
    return briefs


def plan_for(job: Job) -> list[Brief]:
    return plan(job.video_id, task_types(job), job.settings.qa)
