"""Decides which families a video is asked for."""

import math
from itertools import accumulate, pairwise

from ...prompts.task_types import load_task_types, require_known
from ...schemas.digest import seeded
from ...schemas.errors import UsageError
from ...schemas.settings import Settings
from ...schemas.settings.qa import QaSettings
from ...schemas.writing import FAMILY_SIZE, Brief, TaskType
from ..job import Job

# The share of planned questions that passes where a video has much going on. Most get less (docs/figures.md).
YIELD = 0.15
FILLED = 0.65  # The share of a family's places that the writer fills.
MOST_QUESTIONS = 200
# With fewer, all segments are neighbours, and no clue can reach across them.
SEGMENTS_FOR_CLUES = 3


def task_types(job: Job) -> dict[str, TaskType]:
    return job.runtime.shared(load_task_types, job.settings.prompts.dir)


def weighted_tasks(known: dict[str, TaskType], qa: QaSettings) -> list[tuple[TaskType, float]]:
    require_known([*qa.tasks, *qa.weights], known)
    chosen = [
        (task, task.weight * qa.weights.get(name, 1.0))
        for name, task in known.items()
        if name in (qa.tasks or known)
    ]
    if not any(weight for _, weight in chosen):
        raise UsageError("qa.weights leaves no task to write.")
    return chosen


def questions_wanted(duration_s: float, qa: QaSettings) -> int:
    return qa.per_video or min(MOST_QUESTIONS, math.ceil(qa.per_minute * duration_s / 60))


def families_needed(questions: int, settings: Settings) -> int:
    kept = FAMILY_SIZE * (YIELD if settings.checks.enabled else FILLED)
    return math.ceil(questions / min(kept, settings.qa.per_family))


def plan(
    video_id: str, known: dict[str, TaskType], qa: QaSettings, families: int, segments: int, round: int = 0
) -> list[Brief]:
    """Systematic sampling from an offset of the video's own.

    Each video is as close to the mix as whole numbers allow, and the remainders even out across videos
    without any video knowing of another.
    """
    has_clues = segments >= SEGMENTS_FOR_CLUES or not qa.clue_guided
    tasks = [(task, weight) for task, weight in weighted_tasks(known, qa) if has_clues or not task.clue]
    edges = [0.0, *accumulate(weight for _, weight in tasks)]
    if not edges[-1]:
        return []
    draws = seeded(qa.seed, video_id, "plan", round)
    task_offset, subtask_offset = draws.random(), draws.randrange(60)
    counts = (
        math.floor(families * end / edges[-1] + task_offset)
        - math.floor(families * start / edges[-1] + task_offset)
        for start, end in pairwise(edges)
    )
    return [
        Brief(task=task, subtask=subtasks[(subtask_offset + n) % len(subtasks)])
        for (task, _), count in zip(tasks, counts, strict=True)
        for subtasks in [[*task.subtasks] or [None]]
        for n in range(count)
    ]
