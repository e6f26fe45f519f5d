"""The gate with a simulated judge in the dispatcher's place."""

import re
from dataclasses import replace
from itertools import combinations

import pytest

from benchmarks.gate import score
from cluereel.schemas.errors import Deferred, Paused, UsageError
from cluereel.schemas.judging import Shown
from cluereel.schemas.script import Line
from cluereel.schemas.settings.load import changed
from cluereel.tasks.check.gate import gate
from cluereel.tasks.check.judge import group
from cluereel.tasks.check.trials import Look, Trial
from cluereel.tasks.check.views import audio_view, blind_view, full_view, visual_view
from tests.factories import make_record, make_script, open_job
from tests.planted import planted_video
from tests.simulated_judge import SimulatedJudge

SCRIPT, ITEMS, TRUTHS = planted_video(1)
SOUND = [item for item in ITEMS if TRUTHS[item.id].fault is None]


@pytest.fixture
async def job(tmp_path):
    async with open_job(tmp_path, {"models.preset": "gemini"}, make_record(SCRIPT.video_id)) as job:
        seat(job, SimulatedJudge(error_rate=0, favourite_share=0, candour=1))
        yield job


def seat(job, judge):
    judge.learn(ITEMS, TRUTHS)
    job.runtime.dispatcher = judge
    return judge


def with_settings(job, **checks):
    return replace(job, settings=changed(job.settings, {"checks": checks}))


def rejected_by(item):
    return next((verdict for verdict in item.checks if verdict.outcome == "reject"), None)


async def test_planted_faults_are_caught_and_sound_items_kept():
    result = await score(34, SimulatedJudge())
    assert result.items[None] >= 200 and result.items.total() >= 400
    assert result.caught >= 0.9
    assert result.lost <= 0.15


async def test_each_fault_is_named_by_its_own_check(job):
    checked = {TRUTHS[item.id].fault: rejected_by(item) for item in await gate(job, SCRIPT, ITEMS)}
    assert checked.pop(None) is None
    assert {fault: verdict.check for fault, verdict in checked.items()} == {
        "blind": "blind",
        "audio": "audio_only",
        "visual": "visual_only",
        "two_right": "full",
        "wrong_key": "full",
        "length": "length",
    }
    assert "is right too" in checked["two_right"].reason
    assert [cite[0] for cite in checked["audio"].proof["cites"]] == ["L", "L"]


async def test_single_views_hold_nothing_of_the_other_sense(job):
    script = make_script()
    script.lines.append(Line(id="L7", start_s=88, end_s=89, text="Good night.", speaker="Woman In Red"))

    def prompt(view):
        return job.prompts.render("check/answer", view=view, questions=[Shown(number=1, question="Why?")])

    heard = [event.text for event in (*script.lines, *script.sounds)]
    seen = [shot.text for shot in script.shots]
    both = [script.summary, script.entities[0].description]
    audio, visual, blind = prompt(audio_view(script)), prompt(visual_view(script)), prompt(blind_view())
    assert all(text in audio for text in heard) and all(text in visual for text in seen)
    assert not any(text in audio for text in (*seen, *both, "Bearded", "Woman In Red"))
    assert not any(text in visual for text in (*heard, *both, "Speaker", "Woman In Red"))
    assert not any(text in blind for text in (*heard, *seen, *both, "Bearded"))
    assert not re.search(r"\b[VE]\d", audio) and not re.search(r"\b[LS]\d|\d\.\ds", visual)
    assert "Speaker 1 says: We open" in audio and "Speaker 2 says: Good night." in audio
    assert all(text in prompt(full_view(script)) for text in (*heard, *seen, "Bearded Baker says"))


async def test_a_hit_is_confirmed_with_the_key_in_every_position(job):
    item = next(item for item in ITEMS if TRUTHS[item.id].fault == "blind")
    await gate(job, SCRIPT, [item])
    blind = [
        r.facts["questions"][0] for r in job.runtime.dispatcher.requests if r.facts["view"].senses == "none"
    ]
    assert sorted(shown.options.index(item.answer) for shown in blind) == [0, 1, 2, 3]


async def test_sound_items_cost_a_candid_judge_one_request_a_view(job):
    assert {item.state for item in await gate(job, SCRIPT, SOUND)} == {"accepted"}
    asked = [(request.facts["view"].senses, request.role) for request in job.runtime.dispatcher.requests]
    assert asked == [(senses, "judge") for senses in ("none", "audio", "visual", "both")]


async def test_the_strong_model_rescues_a_hard_question_and_judges_all_test_items(job):
    class Weak(SimulatedJudge):
        async def send(self, request):
            self.error_rate = request.role == "judge"
            return await super().send(request)

    judge = seat(job, Weak(candour=1))
    checked = await gate(job, SCRIPT, SOUND)
    assert {(item.state, item.checks[-1].proof["judge"]) for item in checked} == {("accepted", "write")}
    judge.requests.clear()
    job.record.split = "test"
    await gate(job, SCRIPT, SOUND)
    assert {request.role for request in judge.requests} == {"write"}


async def test_new_thresholds_and_groups_ask_nothing_again(job):
    judge = seat(job, SimulatedJudge())
    first = await gate(job, SCRIPT, ITEMS)
    judge.requests.clear()
    assert await gate(with_settings(job, items_per_request=3), SCRIPT, ITEMS[::-1]) == first[::-1]
    stricter = await gate(with_settings(job, hits_to_reject=1), SCRIPT, ITEMS)
    assert sum(item.state == "accepted" for item in stricter) < sum(
        item.state == "accepted" for item in first
    )
    assert not judge.requests


@pytest.mark.parametrize("stop", [Paused("budget", "x"), Deferred("batch", "x"), UsageError("x")])
async def test_a_stopped_gate_resumes_with_the_requests_of_a_clean_run(job, stop):
    class Stopping(SimulatedJudge):
        async def send(self, request):
            if len(self.requests) >= 4:
                raise stop
            return await super().send(request)

    clean = seat(job, SimulatedJudge())
    expected = await gate(job, SCRIPT, ITEMS)
    job.workspace.remove(job.path("judged"))
    stopped = seat(job, Stopping())
    with pytest.raises(type(stop)):
        await gate(job, SCRIPT, ITEMS)
    resumed = seat(job, SimulatedJudge())
    assert await gate(job, SCRIPT, ITEMS) == expected
    assert {r.key for r in stopped.requests + resumed.requests} == {r.key for r in clean.requests}


async def test_a_repeat_is_rejected_without_a_request(job):
    twin = SOUND[0].model_copy(update={"question": f"So, {SOUND[0].question}", "id": ""})
    (checked,) = await gate(job, SCRIPT, [twin], earlier=SOUND)
    assert rejected_by(checked).proof == {"of": SOUND[0].id}
    assert not job.runtime.dispatcher.requests


async def test_checks_can_be_turned_off(job):
    checked = await gate(with_settings(job, enabled=False), SCRIPT, ITEMS)
    assert all(item.state == "accepted" and not item.checks for item in checked)
    assert not job.runtime.dispatcher.requests


async def test_callers_bring_their_own_trials_and_rules(job):
    early = full_view(SCRIPT.model_copy(update={"lines": []}))
    trials = [Trial("too_early", early, must="fail"), Trial("in_time", full_view(SCRIPT), must="succeed")]
    (checked,) = await gate(job, None, SOUND[:1], trials=lambda _: trials, rules=[])
    assert [(v.check, v.outcome) for v in checked.checks[1:]] == [("too_early", "pass"), ("in_time", "pass")]


@pytest.mark.parametrize("marked_by_reviewer", [False, True])
def test_items_with_common_evidence_never_share_a_request(marked_by_reviewer):
    # These videos use the same ids and times, so their items clash as one video's would.
    items = [item for number in range(4) for item in planted_video(number)[1]]
    for proof in (proof for item in items[::2] for proof in item.evidence if marked_by_reviewer):
        proof.id = ""
    trial = Trial("blind", blind_view(), must="fail")
    looks = [Look(item, trial, "judge", 1) for item in items]
    groups = group(looks, 10)
    assert groups == group(looks[::-1], 10)
    assert sum(map(len, groups)) == len(items) and max(map(len, groups)) == 10
    pairs = [pair for members in groups for pair in combinations(members, 2)]
    assert all(a.item.evidence[0].start_s != b.item.evidence[0].start_s for a, b in pairs)
