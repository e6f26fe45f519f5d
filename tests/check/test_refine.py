"""The gate, repair and top-up through the real SDK, against the stand-in."""

import contextlib
from collections import Counter
from dataclasses import replace

import pytest

from cluereel.schemas.questions import Evidence, Item, QuestionSet
from cluereel.schemas.settings.load import changed
from cluereel.tasks.check.gate import gate
from cluereel.tasks.check.refine import refine
from cluereel.tasks.filter.measure import measure
from tests.clips import make_clip
from tests.factories import make_script, open_job, write_drafts
from tests.standin import author_check

SCRIPT = make_script()


@pytest.fixture
async def job(tmp_path, standin, monkeypatch):
    monkeypatch.setattr("cluereel.tasks.qa.plan.YIELD", 0.25)  # The stand-in declines no brief.
    async with open_job(tmp_path / "workspace", {"models.preset": "gemini", "qa.per_video": 10}) as job:
        yield job


def with_checks(job, **checks):
    return replace(job, settings=changed(job.settings, {"checks": checks}))


def with_qa(job, **qa):
    return replace(job, settings=changed(job.settings, {"qa": qa}))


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


def states(items):
    return [item.state for item in items]


async def test_open_answers_are_graded_against_the_reference(job):
    wrong = asked(1, "open").model_copy(update={"answer": "He drops a crate of eggs."})
    right, failed = await gate(job, SCRIPT, [asked(0, "open"), wrong])
    assert (right.state, failed.state) == ("accepted", "rejected")
    [verdict] = [verdict for verdict in failed.checks if verdict.outcome == "reject"]
    assert "lifts a blue jar" in verdict.reason and verdict.proof["judge"] == "write"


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


@pytest.mark.parametrize(
    ("format", "odds"),
    [("mcq", []), ("mcq", [50, 50]), ("mcq", [0] * 4), ("mcq", [-5, 5, 5, 95]), ("open", [])],
)
async def test_a_judge_that_gives_no_answer_clears_nothing(job, standin, format, odds):
    def spoil(reply):
        return {"answers": [{**answer, "odds": odds, "answer": ""} for answer in reply["answers"]]}

    standin.inject(spoil, times=None, when="AnswersReply")
    (checked,) = await gate(job, SCRIPT, [asked(0, format)])
    assert checked.state != "accepted"
    assert {"audio_only", "visual_only"} <= {v.check for v in checked.checks if v.outcome == "error"}


@pytest.mark.parametrize(("cue_id", "state"), [("L1", "rejected"), (None, "accepted")])
async def test_half_an_answer_from_one_sense_rejects_only_a_question_that_points_at_a_moment(
    job, standin, cue_id, state
):
    def half(reply):
        return {"grades": [g | {"grade": g["grade"].replace("wrong", "partial")} for g in reply["grades"]]}

    standin.inject(half, times=None, when="GradesReply")
    item = asked(0, "open").model_copy(update={"family": "f", "cue_id": cue_id})
    assert states(await gate(job, SCRIPT, [item])) == [state]


async def test_an_open_refusal_is_an_error(job, standin):
    standin.inject(lambda r: {"grades": [{**g, "grade": "refusal"} for g in r["grades"]]}, when="GradesReply")
    assert states(await gate(job, SCRIPT, [asked(0, "open")])) == ["error"]


async def test_an_item_that_a_group_reply_skips_is_asked_alone(job, standin):
    def first_only(reply):
        return {"answers": reply["answers"][:1]}

    standin.inject(first_only, times=None, when="AnswersReply")
    assert states(await gate(job, SCRIPT, [asked(0), asked(1)])) == ["accepted"] * 2
    assert standin.totals().requests == 4 * 2  # In each view, the group once and the skipped item once.


async def test_odds_may_be_shares_or_percentages(job, standin):
    standin.inject(
        lambda reply: {"answers": [{**a, "odds": [o / 100 for o in a["odds"]]} for a in reply["answers"]]},
        times=None,
        when="AnswersReply",
    )
    [checked] = await gate(job, SCRIPT, [asked(0)])
    assert (checked.state, checked.checks[-1].value) == ("accepted", 0.88)


async def test_the_video_itself_can_contradict_the_script(job, standin, tmp_path):
    clip = tmp_path / "clip.mp4"
    make_clip(clip, seconds=6, seed=1)
    await measure(job, lambda: contextlib.nullcontext(clip))
    job.record.split = "test"

    def sees_otherwise(reply):
        return {"answers": [{**a, "answer": "Nothing of the kind."} for a in reply["answers"]]}

    (sound,) = await gate(job, SCRIPT, [asked(0)])
    assert [v.check for v in sound.checks[-3:]] == ["media_audio", "media_visual", "media_full"]
    sent = {(seen.has_audio, seen.has_video) for call in standin.requests for seen in call.media}
    assert sent == {(True, False), (False, True), (True, True)}
    assert not any("<video>" in call.prompt for call in standin.requests if call.media)

    await gate(with_checks(job, test_media_share=0), SCRIPT, [asked(1, "open")])  # The script's verdicts.
    standin.inject(sees_otherwise, times=None, when="have seen and heard")
    funnel = QuestionSet(items=await gate(job, SCRIPT, [sound, asked(1, "open")])).funnel()
    assert (funnel.media_checked, funnel.media_disagreed, funnel.rejections) == (2, 1, {"media_full": 1})


async def test_families_that_one_sense_gives_away_are_repaired_within_their_task(job, standin, monkeypatch):
    monkeypatch.setitem(author_check.LEAKS, "open", 1)
    job = with_qa(job, per_video=4, tasks=["comparison", "context_understanding"])
    drafts, job = await write_drafts(job, SCRIPT), with_qa(job, per_video=8)
    result = await refine(with_checks(job, top_up_rounds=0), SCRIPT, drafts)
    failed = {item.id: item for item in result.items if item.state == "rejected"}
    repairs = [item for item in result.items if item.repair_of]
    assert any(item.state == "accepted" for item in repairs)
    assert all(
        (failed[r.repair_of].task, failed[r.repair_of].clue_id) == (r.task, r.clue_id) for r in repairs
    )
    prompt = [call.prompt for call in standin.requests if call.title == "FamiliesReply"][-1]
    assert all(failed[item.repair_of].question.replace("\n", " ") in prompt for item in repairs)
    assert "It was answered from the" in prompt

    paid = standin.totals().requests
    assert await refine(with_checks(job, top_up_rounds=0), SCRIPT, drafts) == result
    assert standin.totals().requests == paid


async def test_a_new_threshold_gives_what_a_new_workspace_would(job, tmp_path, monkeypatch):
    monkeypatch.setitem(author_check.LEAKS, "open", 1)
    monkeypatch.setitem(author_check.LEAKS, "mcq", 0)
    drafts, strict = (
        await write_drafts(job, SCRIPT),
        {"max_length_ratio": 1, "min_length_ratio": 1, "max_odds": 0.25},
    )
    first = await refine(job, SCRIPT, drafts)
    again = await refine(with_checks(job, **strict), SCRIPT, drafts)
    async with open_job(tmp_path / "new", {"models.preset": "gemini", "qa.per_video": 10}) as new:
        assert first != again == await refine(with_checks(new, **strict), SCRIPT, drafts)


@pytest.mark.parametrize(
    ("share", "formats"), [(0, {"open": 4}), (0.25, {"open": 3, "mcq": 1}), (1, {"mcq": 4})]
)
async def test_each_question_is_kept_in_one_format_and_the_surplus_is_stored(
    job, monkeypatch, share, formats
):
    monkeypatch.setattr(author_check, "LEAKS", {"open": 0, "mcq": 0})
    drafts = await write_drafts(job, SCRIPT)
    result = await refine(with_qa(job, mcq_share=share, per_video=4), SCRIPT, drafts)
    kept = result.accepted()
    assert Counter(item.format for item in kept) == formats
    assert len({item.question for item in kept}) == 4 and result.spare
    assert max(Counter(item.family for item in kept).values()) <= 3
    assert all(
        {"blind", "audio_only", "visual_only", "full"} <= {v.check for v in item.checks} for item in kept
    )


@pytest.mark.parametrize(("share", "formats"), [(0, {"open"}), (0.3, set()), (1, set())])
async def test_an_order_that_fails_with_options_is_kept_open_only_if_none_are_wanted(job, share, formats):
    job = with_qa(job, mcq_share=share, tasks=["event_sequence_ordering"])
    drafts = await write_drafts(job, SCRIPT)
    for item in drafts.items:
        item.distractors = []
    result = await refine(with_checks(job, repair_rounds=0, top_up_rounds=0), SCRIPT, drafts)
    assert {item.format for item in result.accepted()} == formats and (formats or result.spare)


async def test_a_question_that_options_give_away_stays_open(job, monkeypatch):
    monkeypatch.setattr(author_check, "LEAKS", {"open": 0, "mcq": 1})
    job = with_qa(job, per_video=None, per_minute=0.5, mcq_share=0.9, tasks=["fine_grained_perception"])
    result = await refine(job, SCRIPT, await write_drafts(job, SCRIPT))
    given_away = {item.question for item in result.items if item.options and item.state == "rejected"}
    assert given_away & {item.question for item in result.accepted() if not item.options}
    assert not given_away & {item.question for item in result.accepted() if item.options}


async def test_one_question_of_a_moment_is_kept_and_one_order_of_a_family(job, monkeypatch):
    monkeypatch.setattr(author_check, "LEAKS", {"open": 0, "mcq": 0})
    job = with_qa(job, per_video=None, per_minute=20, mcq_share=0)
    result = await refine(job, SCRIPT, await write_drafts(job, SCRIPT))

    def moments(items):
        one_step = [item for item in items if not item.clue_id]
        return Counter(frozenset(proof.id for proof in item.evidence) for item in one_step)

    assert max(moments(result.accepted()).values(), default=1) == 1 < max(moments(result.spare).values())
    orders = [item for item in (*result.accepted(), *result.spare) if item.events]
    assert max(Counter(item.family for item in orders).values()) > 1
    assert max(Counter(item.family for item in result.accepted() if item.events).values(), default=1) == 1


@pytest.mark.parametrize(("senses", "tried"), [("with the sound off", True), ("but not seen it", False)])
async def test_a_second_cue_is_tried_where_the_picture_found_the_first(job, standin, senses, tried):
    first, second = (
        asked(0, "open").model_copy(update={"family": "f", "question": question}).identified()
        for question in ('What does he do at "The oven is never"?', 'And at "hot enough on Mondays"?')
    )
    reserve = second.model_copy(update={"state": "reserve", "repair_of": first.id})

    def right(reply):
        return {"answers": [answer | {"answer": first.answer} for answer in reply["answers"]]}

    standin.inject(right, when=senses)
    job = with_checks(with_qa(job, per_video=None, per_minute=0.5), top_up_rounds=0)
    result = await refine(job, SCRIPT, QuestionSet(items=[first, reserve]))
    assert (second.id in {item.id for item in result.items}) == tried
    assert "reserve" not in states([*result.items, *result.spare])


async def test_rounds_are_bounded(job, standin):
    drafts = await write_drafts(job, SCRIPT)
    standin.inject(
        lambda r: {"grades": [{**g, "grade": "wrong"} for g in r["grades"]]}, times=None, when="GradesReply"
    )
    result = await refine(with_checks(job, repair_rounds=2), SCRIPT, drafts)
    assert not result.accepted() and result.funnel().repairs
    assert standin.totals().by_title["FamiliesReply"] == 3


async def test_a_blocked_repair_keeps_what_was_accepted(job, standin, monkeypatch):
    monkeypatch.setitem(author_check.LEAKS, "open", 1)
    drafts = await write_drafts(job, SCRIPT)
    standin.inject("blocked", times=None, when="FamiliesReply")
    result = await refine(with_qa(job, per_video=40), SCRIPT, drafts)
    assert result.accepted() and "skipped" in job.record.notes[0]
