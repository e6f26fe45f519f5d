"""The gate, repair and top-up through the real SDK, against the stand-in."""

import contextlib
from dataclasses import replace

import pytest

from cluereel.schemas.questions import Evidence, Item, QuestionSet
from cluereel.schemas.settings.load import changed
from cluereel.tasks.check.gate import gate
from cluereel.tasks.check.refine import refine
from cluereel.tasks.filter.measure import measure
from cluereel.tasks.qa import writer
from cluereel.tasks.qa.clues import mine_clues
from tests.clips import make_clip
from tests.factories import make_script, open_job
from tests.standin import author_qa

SCRIPT = make_script()


@pytest.fixture
async def job(tmp_path, standin):
    async with open_job(tmp_path / "workspace", {"models.preset": "gemini", "qa.per_video": 10}) as job:
        yield job


def with_checks(job, **checks):
    return replace(job, settings=changed(job.settings, {"checks": checks}))


def asked(number, format="mcq"):
    """What is seen during a line. Its evidence has no ids, as a reviewer's has none."""
    line, shot = SCRIPT.lines[number], SCRIPT.shots[number]
    options = [SCRIPT.shots[(number + n) % 6].text.removeprefix("The Bearded Baker ") for n in range(4)]
    choice = {"options": options, "answer_index": 0} if format == "mcq" else {}
    return Item(
        video_id="bakery",
        task="fine_grained_perception",
        format=format,
        question=f'What does he do as he says "{line.text}"',
        answer=options[0] if choice else shot.text,
        evidence=[Evidence.of(event).model_copy(update={"id": ""}) for event in (line, shot)],
        **choice,
    )


async def drafted(job):
    one_step, two_step = writer.split_by_steps(job, SCRIPT)
    clues = await mine_clues(job, SCRIPT, two_step)
    direct = await writer.write_directly(job, SCRIPT, one_step)
    return QuestionSet(
        clues=clues, items=direct + await writer.write_from_clues(job, SCRIPT, two_step, clues)
    )


def states(items):
    return [item.state for item in items]


async def test_open_answers_are_graded_against_the_reference(job):
    wrong = asked(1, "open").model_copy(update={"answer": "He drops a crate of eggs."})
    right, failed = await gate(job, SCRIPT, [asked(0, "open"), wrong])
    assert (right.state, failed.state) == ("accepted", "rejected")
    assert "lifts a blue jar" in failed.checks[-1].reason
    assert failed.checks[-1].proof["cites"] == ["V2", "L2"] and failed.checks[-1].proof["judge"] == "write"


async def test_a_blocked_item_does_not_take_its_group_along_and_resume_retries_it(job, standin):
    items = [asked(n) for n in range(3)]
    standin.inject("blocked", times=None, when='he says "Hand me')
    checked = await gate(job, SCRIPT, items)
    assert states(checked) == ["accepted", "error", "accepted"]
    assert checked[1].checks[-1].proof == {"cause": "blocked"}
    standin.heal()
    paid = standin.totals().requests
    assert await gate(job, SCRIPT, items) == checked and standin.totals().requests == paid
    job.record.retries = 1
    assert set(states(await gate(job, SCRIPT, items))) == {"accepted"}


@pytest.mark.parametrize("said", ["I cannot help with that.", "A man is baking", "", "E", "AB"])
async def test_what_is_no_letter_is_an_error(job, standin, said):
    def spoil(reply):
        return {"answers": [{**answer, "answer": said} for answer in reply["answers"]]}

    standin.inject(spoil, times=None, when="AnswersReply")
    (checked,) = await gate(job, SCRIPT, [asked(0)])
    assert (checked.state, checked.checks[-1].check, checked.checks[-1].outcome) == (
        "error",
        "blind",
        "error",
    )


async def test_an_open_refusal_is_an_error(job, standin):
    standin.inject(lambda r: {"grades": [{**g, "grade": "refusal"} for g in r["grades"]]}, when="GradesReply")
    assert states(await gate(job, SCRIPT, [asked(0, "open")])) == ["error"]


async def test_an_item_that_a_group_reply_skips_is_asked_alone(job, standin):
    def first_only(reply):
        return {"answers": reply["answers"][:1]}

    standin.inject(first_only, times=None, when="AnswersReply")
    assert states(await gate(job, SCRIPT, [asked(0), asked(1)])) == ["accepted"] * 2
    assert standin.totals().requests == 4 * 2  # In each view, the group once and the skipped item once.


@pytest.mark.parametrize("form", ["{}) That one", "Option {}", "**{}**"])
async def test_a_judge_may_spell_its_letter_and_its_ids_loosely(job, standin, form):
    def loosely(reply):
        [said] = reply["answers"]
        cites = ["-".join(said["cites"]).lower() + ": the moment"]
        return {"answers": [{**said, "answer": form.format(said["answer"]), "cites": cites}]}

    standin.inject(loosely, times=None, when="AnswersReply")
    assert states(await gate(job, SCRIPT, [asked(0)])) == ["accepted"]
    assert standin.totals().requests == 4


async def test_the_video_itself_can_contradict_the_script(job, standin, tmp_path):
    clip = tmp_path / "clip.mp4"
    make_clip(clip, seconds=6, seed=1)
    await measure(job, lambda: contextlib.nullcontext(clip))
    job.record.split = "test"

    def sees_otherwise(reply):
        return {"answers": [{**a, "answer": "", "guess": True} for a in reply["answers"]]}

    (sound,) = await gate(job, SCRIPT, [asked(0)])
    assert [v.check for v in sound.checks[-3:]] == ["media_audio", "media_visual", "media_full"]
    sent = {(seen.has_audio, seen.has_video) for call in standin.requests for seen in call.media}
    assert sent == {(True, False), (False, True), (True, True)}
    assert not any("<video>" in call.prompt for call in standin.requests if call.media)

    standin.inject(sees_otherwise, times=None, when="the times (MM:SS)")
    result = await refine(
        with_checks(job, top_up_rounds=0), SCRIPT, QuestionSet(items=[sound, asked(1, "open")])
    )
    funnel = result.funnel()
    assert (funnel.media_checked, funnel.media_disagreed, funnel.repairs) == (2, 1, 0)
    assert funnel.rejections == {"media_full": 1}


async def test_failed_drafts_are_repaired_with_the_judges_reasons(job, standin, monkeypatch):
    monkeypatch.setitem(author_qa.FLAWED, "share", 0.5)
    drafts = await drafted(job)
    result = await refine(job, SCRIPT, drafts)
    failed = [item for item in result.items[: len(drafts.items)] if item.state == "rejected"]
    repairs = [item for item in result.items if item.repair_of]
    assert failed and {item.repair_of for item in repairs} == {item.id for item in failed}
    assert any(item.state == "accepted" and item.checks[-1].check == "full" for item in repairs)
    briefs = "".join(call.prompt for call in standin.requests if call.title == "DraftsReply")
    assert all(item.checks[-1].reason in briefs for item in failed if item.checks[-1].check == "full")

    paid = standin.totals().requests
    assert await refine(job, SCRIPT, drafts) == result
    stricter = await refine(
        with_checks(job, max_length_ratio=1, min_length_ratio=1, max_oddness=0), SCRIPT, drafts
    )
    assert standin.totals().requests == paid
    thresholds = {v.threshold for item in stricter.items for v in item.checks if v.check == "odd_one_out"}
    assert thresholds - {None} == {0}


async def test_rounds_are_bounded_and_a_shortfall_is_topped_up(job, standin):
    drafts = await drafted(job)

    def never_sure(reply):
        return {"answers": [{**answer, "guess": True} for answer in reply["answers"]]}

    standin.inject(never_sure, times=None, when="AnswersReply")
    result = await refine(with_checks(job, repair_rounds=2), SCRIPT, drafts)
    assert not result.accepted()
    assert len(drafts.items) < result.funnel().repairs <= 2 * len(drafts.items)
    used = {item.clue_id for item in drafts.items}
    topped_up = [item for item in result.items[len(drafts.items) :] if not item.repair_of]
    assert topped_up and not any(item.clue_id in used for item in topped_up)


async def test_a_blocked_repair_keeps_what_was_accepted(job, standin):
    wrong = asked(1, "open").model_copy(update={"answer": "He drops a crate of eggs."})
    standin.inject("blocked", times=None, when="DraftsReply")
    result = await refine(job, SCRIPT, QuestionSet(items=[asked(0), wrong]))
    assert states(result.items) == ["accepted", "rejected"]
    assert "skipped" in job.record.notes[0]
