from collections import Counter

import pytest

from cluereel.prompts.task_types import load_task_types
from cluereel.schemas.errors import UsageError
from cluereel.schemas.settings.qa import QaSettings
from cluereel.tasks.qa.plan import plan, questions_wanted

TASKS = load_task_types()
TOTAL_WEIGHT = sum(task.weight for task in TASKS.values())


def test_there_are_three_one_step_and_seven_two_step_tasks():
    assert Counter(task.clue is None for task in TASKS.values()) == {True: 3, False: 7}


@pytest.mark.parametrize("video_id", ["a", "b", "c", "d"])
def test_families_follow_the_weights_in_the_task_files_and_take_subtasks_in_turn(video_id):
    briefs = plan(video_id, TASKS, QaSettings(), round(4 * TOTAL_WEIGHT), segments=8)
    assert Counter(brief.task.name for brief in briefs) == {n: 4 * task.weight for n, task in TASKS.items()}
    assert len({brief.subtask for brief in briefs} - {None}) == 4


def test_remainders_even_out_across_videos():
    planned = Counter(b.task.name for n in range(1500) for b in plan(str(n), TASKS, QaSettings(), 7, 8))
    assert planned.total() == 1500 * 7
    for name, task in TASKS.items():
        assert planned[name] == pytest.approx(1500 * 7 * task.weight / TOTAL_WEIGHT, rel=0.06)


def test_a_short_video_spends_all_its_families_on_one_step_tasks():
    briefs = plan("a", TASKS, QaSettings(), 6, segments=2)
    assert len(briefs) == 6 and not any(brief.task.clue for brief in briefs)


def test_the_number_of_questions_follows_the_length_unless_it_is_set():
    assert [questions_wanted(seconds, QaSettings()) for seconds in (30, 120, 180)] == [4, 16, 24]
    assert questions_wanted(180, QaSettings(per_video=7)) == 7


def test_tasks_and_weights_are_settings():
    qa = QaSettings(tasks=["comparison", "summarization"], weights={"comparison": 3})
    assert Counter(b.task.name for b in plan("a", TASKS, qa, 8, 8)) == {"comparison": 6, "summarization": 2}


def test_a_misspelt_task_suggests_the_right_one():
    with pytest.raises(UsageError, match="Did you mean 'comparison'"):
        plan("a", TASKS, QaSettings(tasks=["comparisn"]), 8, 8)
