"""The gate with a simulated judge in the dispatcher's place."""

import re
from dataclasses import replace
from itertools import combinations

import pytest

from benchmarks.gate import score
from cluereel.schemas.errors import Deferred, Paused, UsageError
from cluereel.schemas.judging import Shown
from cluereel.schemas.questions import Evidence
from cluereel.schemas.script import Line
from cluereel.schemas.settings.load import changed
from cluereel.tasks.check.gate import gate
from cluereel.tasks.check.grouping import group
from cluereel.tasks.check.verdicts import odds_limit
from cluereel.tasks.check.views import ViewCheck, audio_view, blind_view, full_view, visual_view
from tests.factories import make_record, make_script, open_job
from tests.planted import planted_video
from tests.simulated_judge import SimulatedJudge

SCRIPT, ITEMS, TRUTHS = planted_video(1)
SOUND = [item for item in ITEMS if TRUTHS[item.id].fault is None]


@pytest.fixture
async def job(tmp_path):
    async with open_job(tmp_path, {"models.preset": "gemini"}, make_record(SCRIPT.video_id)) as job:
        seat(job, SimulatedJudge(error_rate=0))
        yield job


def seat(job, judge):
    judge.learn(ITEMS, TRUTHS)
    job.runtime.dispatcher = judge
    return judge


def with_settings(job, **checks):
    return replace(job, settings=changed(job.settings, {"checks": checks}))


def rejected_by(item):
    return next((verdict for verdict in item.checks if verdict.outcome == "reject"), None)


@pytest.mark.parametrize("format", ["mcq", "open"])
async def test_planted_faults_are_caught_and_sound_items_kept(format):
    result = await score(34, SimulatedJudge(), format=format)
    assert result.items[None] >= 200 and result.items.total() >= 330
    assert result.caught >= 0.85
    assert result.lost <= 0.15


async def test_each_fault_is_named_by_its_own_check(job):
    checked = {TRUTHS[item.id].fault: rejected_by(item) for item in await gate(job, SCRIPT, ITEMS)}
    assert checked.pop(None) is None
    assert {fault: verdict.check for fault, verdict in checked.items()} == {
        "blind": "audio_only",  # The judge with one sense comes first, and reads the wording too.
        "audio": "audio_only",
        "visual": "visual_only",
        "two_right": "full",
        "wrong_key": "full",
        "length": "length",
    }
    assert 0.4 < checked["two_right"].value < 0.6


async def test_single_views_hold_nothing_of_the_other_sense(job):
    script = make_script()
    script.lines.append(Line(id="L7", start_s=88, end_s=89, text="Good night.", speaker="Woman In Red"))

    def prompt(view):
        return job.prompts.render(
            "check/answer", view=view, questions=[Shown(number=1, question="Why?")], must_answer=True
        )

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


@pytest.mark.parametrize("format", ["mcq", "open"])
async def test_a_right_answer_rejects_an_item_although_the_judge_calls_it_a_guess(job, format):
    script, items, truths = planted_video(2, format)
    job.runtime.dispatcher.learn(items, truths)
    leaky = [item for item in items if truths[item.id].fault in ("blind", "audio", "visual")]
    checked = await gate(replace(job, record=make_record(script.video_id)), script, leaky)
    assert len(checked) == 3 and all("Only a guess" in rejected_by(item).reason for item in checked)


@pytest.mark.parametrize(("options", "limit"), [(2, 0.6), (4, 0.4), (5, 0.36)])
def test_the_limit_on_odds_follows_the_number_of_options(job, options, limit):
    assert odds_limit(options, with_settings(job, max_odds=0.4).settings.checks) == limit


async def test_staggered_views_skip_what_is_already_rejected(job):
    leaky = next(item for item in ITEMS if TRUTHS[item.id].fault == "audio")
    await gate(with_settings(job, staggered=True), SCRIPT, [leaky])
    assert [request.facts["view"].senses for request in job.runtime.dispatcher.requests] == ["audio"]


async def test_only_what_has_passed_each_sense_is_put_to_the_other_views(job):
    checked = await gate(job, SCRIPT, ITEMS)
    stopped = [i for i in checked if rejected_by(i) and rejected_by(i).check in ("audio_only", "visual_only")]
    assert stopped and not {v.check for item in stopped for v in item.checks} & {"blind", "full"}


async def test_an_open_question_that_a_second_try_answers_is_rejected(job):
    class Lucky(SimulatedJudge):
        def _answer(self, request, view, shown):
            answer = super()._answer(request, view, shown)
            if view.note and view.senses == "visual":
                answer["answer"] = self.truths[request.video_id, shown.question].right[0]
            return answer

    script, items, truths = planted_video(2, "open")
    seat(job, Lucky(error_rate=0)).learn(items, truths)
    sound = [item for item in items if truths[item.id].fault is None]
    checked = await gate(replace(job, record=make_record(script.video_id)), script, sound)
    assert {rejected_by(item).check for item in checked} == {"visual_again"}


@pytest.mark.parametrize(("view", "own", "hidden"), [(audio_view, "L1", "V1"), (visual_view, "V1", "L1")])
def test_a_judge_with_one_sense_learns_nothing_from_the_other_questions(view, own, hidden):
    evidence = [Evidence.of(make_script().events()[id]) for id in ("L1", "V1")]
    check = ViewCheck("one_sense", view(make_script()), must="fail")

    def member(family, cue_id, **fields):
        return SOUND[0].model_copy(
            update={"family": family, "cue_id": cue_id, "evidence": evidence, **fields}
        )

    asking = [member("a", own, options=None)] * 2
    telling = [member("b", hidden, options=None)] * 2 + [member("c", own)] * 2
    assert group(asking + telling, check, 10) == [[0, 1], [2, 4], [3, 5]]
    assert group(asking + telling, replace(check, must="succeed"), 10) == [[0, 1, 2, 3, 4, 5]]


async def test_sound_items_cost_one_request_a_view(job):
    assert {item.state for item in await gate(job, SCRIPT, SOUND)} == {"accepted"}
    asked = [(request.facts["view"].senses, request.role) for request in job.runtime.dispatcher.requests]
    assert sorted(asked) == [(senses, "judge") for senses in ("audio", "both", "none", "visual")]


async def test_the_strong_model_rescues_a_hard_question_and_judges_all_test_items(job):
    class Weak(SimulatedJudge):
        async def send(self, request):
            self.error_rate = request.role == "judge"
            return await super().send(request)

    judge = seat(job, Weak())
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
    stricter = await gate(with_settings(job, max_odds=0.25), SCRIPT, ITEMS)
    assert sum(item.state == "accepted" for item in stricter) < sum(
        item.state == "accepted" for item in first
    )
    assert not judge.requests


@pytest.mark.parametrize("stop", [Paused("budget", "x"), Deferred("batch", "x"), UsageError("x")])
async def test_a_stopped_gate_resumes_with_the_requests_of_a_clean_run(job, stop):
    class Stopping(SimulatedJudge):
        async def send(self, request):
            if len(self.requests) >= 2:
                raise stop
            return await super().send(request)

    clean = seat(job, SimulatedJudge())
    expected = await gate(job, SCRIPT, ITEMS)
    job.workspace.remove(job.path("judgements"))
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


async def test_callers_bring_their_own_views_and_rules(job):
    early = full_view(SCRIPT.model_copy(update={"lines": []}))
    views = [
        ViewCheck("too_early", early, must="fail"),
        ViewCheck("in_time", full_view(SCRIPT), must="succeed"),
    ]
    (checked,) = await gate(job, None, SOUND[:1], views=lambda _: views, rules=[])
    assert [(v.check, v.outcome) for v in checked.checks[1:]] == [("too_early", "pass"), ("in_time", "pass")]


@pytest.mark.parametrize("marked_by_reviewer", [False, True])
def test_items_with_common_evidence_never_share_a_request(marked_by_reviewer):
    # These videos use the same ids and times, so their items clash as one video's would.
    items = [item for number in range(4) for item in planted_video(number)[1]]
    for proof in (proof for item in items[::2] for proof in item.evidence if marked_by_reviewer):
        proof.id = ""
    check = ViewCheck("blind", blind_view(), must="fail")
    groups = group(items, check, 10)
    assert sum(map(len, groups)) == len(items) and max(map(len, groups)) == 10
    pairs = [pair for members in groups for pair in combinations(members, 2)]
    assert all(items[a].evidence[0].start_s != items[b].evidence[0].start_s for a, b in pairs)
