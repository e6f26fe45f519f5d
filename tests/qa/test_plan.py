from collections import Counter

import pytest

from cluereel.prompts.task_types import load_task_types
from cluereel.schemas.errors import UsageError
from cluereel.schemas.settings.qa import QaSettings
from cluereel.tasks.qa.plan import plan

TASKS = load_task_types()


def test_there_are_three_one_step_and_seven_two_step_tasks():
    assert Counter(task.clue is None for task in TASKS.values()) == {True: 3, False: 7}


@pytest.mark.parametrize("video_id", ["a", "b", "c", "d"])
def test_each_video_gets_two_of_each_task_and_seven_open_to_three(video_id):
    briefs = plan(video_id, TASKS, QaSettings())
    assert Counter(brief.task.name for brief in briefs) == dict.fromkeys(TASKS, 2)
    assert Counter(brief.format for brief in briefs) == {"open": 14, "mcq": 6}
    assert len({brief.subtask for brief in briefs} - {None}) == 4


def test_remainders_even_out_across_videos():
    briefs = [brief for n in range(1500) for brief in plan(str(n), TASKS, QaSettings(per_video=7))]
    assert len(briefs) == 1500 * 7
    for name in TASKS:
        formats = [brief.format for brief in briefs if brief.task.name == name]
        assert len(formats) == pytest.approx(1050, rel=0.06)
        assert formats.count("mcq") / len(formats) == pytest.approx(0.3, abs=0.04)


def test_tasks_and_weights_are_settings():
    qa = QaSettings(
        per_video=8, mcq_share=1, tasks=["comparison", "summarization"], weights={"comparison": 3}
    )
    assert Counter((brief.task.name, brief.format) for brief in plan("a", TASKS, qa)) == {
        ("comparison", "mcq"): 6,
        ("summarization", "mcq"): 2,
    }


def test_a_misspelt_task_suggests_the_right_one():
    with pytest.raises(UsageError, match="Did you mean 'comparison'"):
        plan("a", TASKS, QaSettings(tasks=["comparisn"]))
