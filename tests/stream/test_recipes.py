"""The written recipes against the stand-in, whose judge knows only what its view holds."""

import re

import pytest

from cluereel.prompts.stream_library import load_recipe
from cluereel.schemas.errors import UsageError
from cluereel.schemas.questions import Turn
from cluereel.schemas.settings.stream import RECIPE_NAMES
from cluereel.schemas.timeline import Timeline
from cluereel.store.workspace import Workspace
from cluereel.tasks.stream.briefs import scene_clips
from cluereel.tasks.stream.recipes import make
from tests.clips import make_clip
from tests.factories import make_script, open_job
from tests.shared import shared
from tests.stream.support import imported, streamed

GEMINI = {"models.preset": "gemini"}


async def made(folder, recipes, script=None, **overrides):
    settings = {
        "stream.recipes": recipes,
        **GEMINI,
        **{k.replace("__", "."): v for k, v in overrides.items()},
    }
    async with open_job(folder, settings) as job:
        result = await make(job, script or make_script())
        await job.save("streaming.json", result.questions)
    return result


def spoil(standin, title, change):
    """Applies `change` to each entry of every reply with this title."""

    def spoiled(reply):
        for entry in next(iter(reply.values())):
            change(entry)
        return reply

    standin.inject(spoiled, times=None, when=title)


def passed(item):
    return {verdict.check for verdict in item.checks if verdict.outcome == "pass"}


@pytest.mark.parametrize("recipe", RECIPE_NAMES)
async def test_every_task_is_written_and_tried_as_its_timing_demands(tmp_path, standin, recipe):
    tasks = {name: task for name, task in load_recipe(recipe).tasks.items() if task.ask}
    count = len(tasks) * (5 if recipe == "rtv-bench" else 1)
    accepted = (await made(tmp_path, recipe, stream__per_video=count)).questions.accepted()
    assert {item.task for item in accepted} == set(tasks)
    for item in accepted:
        timing = tasks[item.task].timing
        assert max(proof.end_s for proof in item.evidence) <= (item.response_s or item.query_s)
        assert {"no_peeking", "privacy", "screen", "blind", "cut"} <= passed(item)
        assert (item.response_s is not None) == (timing == "forward")
        if timing in ("forward", "unknowable"):
            assert "too_early" in passed(item)
        if timing == "unknowable":
            assert item.options[item.answer_index] == "Unable to answer"
            assert item.details.revealed_s > item.query_s
        if timing == "prediction" and item.details.level in (None, 2):
            assert item.details.prediction and "outcome" in passed(item)
            assert min(proof.start_s for proof in item.details.outcome) >= item.query_s
        if tasks[item.task].senses == "both":
            assert {"audio_only", "visual_only"} <= passed(item)

    for call in (call for call in standin.requests if call.title == "AnswersReply"):
        assert "spoils a batch" not in call.prompt and "grey apron" not in call.prompt
        if reached := re.search(r"has reached (\d+):([\d.]+\d)", call.prompt):
            ends_s = map(float, re.findall(r"^\[\w+\] [\d.]+-([\d.]+)s", call.prompt, re.M))
            assert max(ends_s, default=0) <= int(reached[1]) * 60 + float(reached[2])


async def test_a_writer_that_cites_early_evidence_for_a_late_answer_is_caught(tmp_path, standin):
    late = []

    def cite_the_start(draft):
        if draft["cites"] != ["V1"]:
            late.append(draft["question"])
            draft.update(cites=["V1"], asked_after="V1")

    spoil(standin, "StreamDraftsReply", cite_the_start)
    items = (await made(tmp_path, "streambench")).questions.items
    caught = [item for item in items if item.question in late]
    assert len(caught) > 3 and {item.state for item in caught} == {"rejected"}
    assert any(v.check == "cut" and v.outcome == "reject" for item in caught for v in item.checks)
    assert any(item.repair_of for item in items)


async def test_a_trigger_that_is_named_too_late_is_caught(tmp_path, standin):
    spoil(standin, "StreamDraftsReply", lambda draft: draft.update(cites=[*draft["cites"], "V6"]))
    items = (await made(tmp_path, "ovo-bench", stream__per_video=30, prompts__attempts=1)).questions.items
    delayed = [item for item in items if item.task == "clue_reveal" and len(item.evidence) == 2]
    causes = {verdict.check for item in delayed for verdict in item.checks if verdict.outcome == "reject"}
    assert causes == {"too_early"} and {item.state for item in delayed} == {"rejected"}


async def test_a_changing_question_shares_its_options_and_knows_when_each_first_holds(tmp_path, standin):
    accepted = (await made(tmp_path, "rtv-bench", stream__per_video=5)).questions.accepted()
    changing = [item for item in accepted if item.details.level == 2]
    assert [item.details.level for item in accepted] == [0, 1, 2, 2, 2]
    assert len({(item.question, *item.options) for item in changing}) == 1
    assert len({item.answer_index for item in changing}) == 3
    assert changing[0].details.first_valid_s == {item.answer: item.query_s for item in changing}


async def test_a_video_in_which_nothing_changes_gets_no_changing_question(tmp_path, standin):
    script = make_script()
    for shot in script.shots:
        shot.text = "A man talks to the camera."
    assert "changes fewer" in (await made(tmp_path, "rtv-bench", script)).refusals["rtv-bench"]
    assert not standin.requests


def test_short_scenes_are_merged():
    timeline = Timeline.of(make_script()).model_copy(update={"cuts_s": [3, 6, 20, 24, 50, 88]})
    assert [(c.start_s, c.end_s) for c in scene_clips(timeline, 10)] == [(0, 20), (20, 50), (50, 90)]


async def test_chains_lose_only_the_turns_that_lean_on_a_rejected_one(tmp_path, standin):
    def change(draft):
        draft["refers_back"] = draft["number"] == 2
        if draft["number"] in (1, 4):
            draft["answer"] = "Call 415-555-0132"

    spoil(standin, "StreamDraftsReply", change)
    items = (await made(tmp_path, "svbench", stream__max_clips=3)).questions.items
    causes = [next((v.check for v in item.checks if v.outcome == "reject"), None) for item in items]
    assert causes[:6] == ["privacy", "history", None, "privacy", None, None]
    assert items[5].details.history == [Turn(question=items[4].question, answer=items[4].answer)]
    links = [(item, item.details.link.to) for item in items if item.details.link]
    accepted = {item.id: item for item in items if item.state == "accepted"}
    assert links and all(accepted[to].query_s == item.details.clip.start_s for item, to in links)


async def test_the_judge_screens_for_what_patterns_cannot_find(tmp_path, standin):
    spoil(standin, "ScreenedReply", lambda entry: entry.update(fault="sensitive", reason="Names a patient."))
    questions = (await made(tmp_path, "streambench")).questions
    assert not questions.accepted() and questions.funnel().rejections["sensitive"] > 5
    assert "AnswersReply" not in standin.totals().by_title


async def test_no_run_erases_another_and_a_repeat_is_free(tmp_path, standin):
    first = (await made(tmp_path, "streambench,ovo-bench")).questions.items
    requests = standin.totals().requests
    assert (await made(tmp_path, "ovo-bench")).questions.items == first
    assert (await made(tmp_path, "ovo-bench", stream__labels_only=True)).questions.items == first
    assert standin.totals().requests == requests


async def test_without_a_writer_the_recipe_says_so(tmp_path):
    with pytest.raises(UsageError, match="svbench cannot be made without a model that writes"):
        await made(tmp_path, "svbench", models__preset="local")


async def test_untimed_questions_are_found_coarsely_then_finely_and_confirmed_on_the_clip(tmp_path, standin):
    (tmp_path / "videos").mkdir()
    make_clip(tmp_path / "videos" / "open-eqa-hm3d-demo.mp4", seconds=40)
    labels = shared("annotations/openeqa/open-eqa-demo-data.json")
    imported(tmp_path, "openeqa", labels, videos=str(tmp_path / "videos"))
    _, items = await streamed(tmp_path, "ovo-bench", GEMINI)
    (items,) = items.values()
    assert len(items) == 3
    for item in items:
        assert {"blind", "clip"} <= passed(item) and item.state == "accepted" and len(item.options) == 4
        assert item.query_s == item.evidence[0].end_s
    coarse, *fine = (call.media[0].duration_s for call in standin.requests if call.title == "LocatedReply")
    confirming = [call.media[0] for call in standin.requests if call.title == "AnswersReply" and call.media]
    assert coarse == pytest.approx(40, abs=1) and len(fine) == 3 and max(fine) <= 24
    assert confirming and all(clip.duration_s <= 3 for clip in confirming)
    _, again = await streamed(tmp_path, "ovo-bench", {"stream.labels_only": True})
    assert list(again.values()) == [items]


async def test_a_budget_pauses_the_pass_and_a_bad_video_does_not_stop_it(tmp_path, standin):
    rows = (
        f"{name},{n}0,{n}5,{name} pours the tea into cup {n}" for name in ("ann", "bob") for n in (1, 2, 3)
    )
    imported(tmp_path, "csv", "\n".join(["video,start,end,text", *rows]), "labels.csv")
    summary, _ = await streamed(tmp_path, "streambench", GEMINI | {"spend.budget_usd": 0.0001})
    assert summary.exit_status == 3 and len(summary.paused) == 2

    standin.inject("blocked", times=None, when="ann pours")
    summary, items = await streamed(tmp_path, "streambench", GEMINI)
    assert list(summary.failed) == ["csv-ann"] and summary.exit_status == 1 and items["bob"]
    standin.heal()
    summary, items = await streamed(tmp_path, "streambench", GEMINI)
    assert summary.exit_status == 0 and items["ann"]
    assert {record.state for record in Workspace.open(tmp_path / "workspace").records()} == {"done"}


async def test_loose_ids_and_a_query_that_is_not_repeated_lose_no_draft(tmp_path, standin):
    expected = (await made(tmp_path / "tidy", "videollm-online")).questions.accepted()

    def loosely(draft):
        cites = [f"[{id.lower()}]" for id in draft["cites"]]
        draft.update(cites=cites, outcome=draft["outcome"] or ["none"], question="")

    spoil(standin, "StreamDraftsReply", loosely)
    assert (await made(tmp_path / "loose", "videollm-online")).questions.accepted() == expected != []
