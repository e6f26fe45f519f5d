"""Long videos: how they are cut, and that everything after works on the episode."""

import json
import random
from itertools import pairwise

import pytest

from cluereel.schemas.script import Action, Entity, Line, Script, Shot, Span
from cluereel.schemas.settings.qa import QaSettings
from cluereel.schemas.times import clock
from cluereel.store.workspace import Workspace
from cluereel.tasks.episodes import plan_episodes, shared_out
from tests.clips import make_clip
from tests.factories import make_script
from tests.review.rig import serving

SHORT = ["--set", "qa.max_episode_s=60"]


def scenes(duration_s, cuts_s, lines=()):
    edges = [0, *cuts_s, duration_s]
    shots = [Shot(id=f"V{a}", start_s=a, end_s=b, text="", after_cut=a > 0) for a, b in pairwise(edges)]
    said = [Line(id=f"L{a}", start_s=a, end_s=b, text="") for a, b in lines]
    return Script(video_id="v", duration_s=duration_s, shots=shots, lines=said)


def starts(script, **settings):
    return [episode.start_s for episode in plan_episodes(script, QaSettings(**settings))]


def test_episodes_begin_at_cuts_and_in_pauses():
    assert starts(scenes(400, [30, 99.6, 170, 262.2, 390])) == [0, 100, 263]
    assert starts(scenes(240, [120, 140], [(118, 125)])) == [0, 140]
    assert starts(scenes(240, [100], [(97, 101.5)])) == [0, 102]
    assert starts(scenes(180.04, [90])) == starts(scenes(7200, [90]), episodes=False) == []


@pytest.mark.parametrize("seed", range(20))
def test_any_video_is_tiled_by_episodes_of_one_to_three_minutes(seed):
    draws = random.Random(seed)
    duration_s = round(180.3 + draws.random() ** 3 * 3000, 3)
    cuts_s = sorted(draws.uniform(1, duration_s - 1) for _ in range(draws.choice([0, 3, 200])))
    episodes = plan_episodes(scenes(duration_s, cuts_s, [(0, duration_s)] * (seed % 2)), QaSettings())
    assert (episodes[0].start_s, episodes[-1].end_s) == (0, duration_s)
    assert all(one.end_s == other.start_s == int(one.end_s) for one, other in pairwise(episodes))
    assert all(60 <= episode.duration_s <= 180.25 for episode in episodes)


@pytest.mark.parametrize(("wanted", "used"), [(1, 1), (20, 4), (200, 40)])
def test_a_set_number_is_shared_by_episodes_all_over_the_video(wanted, used):
    shares = shared_out([61, 180, 120] * 20, QaSettings(per_video=wanted))
    counts = [qa.per_video for qa in shares.values()]
    assert (sum(counts), len(counts)) == (wanted, used) and min(counts) >= 1 and max(shares) >= 30


def test_a_parts_script_tells_nothing_that_its_clip_lacks():
    script = make_script()
    script.entities.append(Entity(id="E2", name="Cat", kind="animal", description="Elsewhere."))
    script.shots[1].actions = [
        Action(id="A1", start_s=15.5, end_s=17.5, text="Early."),
        Action(id="A2", start_s=24.5, end_s=25.5, text="Late."),
    ]
    script.shots[1].text += " Early. Late."
    before = script.model_copy(deep=True)
    part = script.part(Span(start_s=20, end_s=60))
    assert script == before
    assert (part.duration_s, part.summary, [entity.id for entity in part.entities]) == (40, "", ["E1"])
    assert [(line.id, line.start_s) for line in part.lines] == [("L3", 12), ("L4", 27)]
    assert part.shots[0].text.endswith("shelf. Late.") and part.events()["A2"].start_s == 4.5
    assert [(s.number, s.start_s, s.end_s) for s in part.segments] == [(1, 0, 10), (2, 10, 25), (3, 25, 40)]


@pytest.fixture
def film(tmp_path):
    return make_clip(tmp_path / "film.mp4", 130, size=(64, 36), fps=2, scene_s=8)


def exported(cluereel, tmp_path):
    cluereel("export", "--out", "out", "--keep-all")
    return [json.loads(row) for row in (tmp_path / "out/qa.jsonl").read_text().splitlines()]


@pytest.mark.slow
def test_writing_judging_review_and_eval_all_see_one_episode(
    film, standin, prefect_server, cluereel, tmp_path
):
    cluereel("run", film, *SHORT, "--set", "split.test_share=1", "--set", "qa.mcq_share=0.5")
    workspace = Workspace.open(tmp_path / "workspace")
    [record] = workspace.records()
    script, episodes = workspace.script(record.id), workspace.questions(record.id).episodes
    rows, events = exported(cluereel, tmp_path), script.events()
    assert {row["episode"] for row in rows} == {1, 2, 3}
    for row in rows:
        for proof in row["evidence"]:
            assert row["episode_start_s"] <= proof["start_s"] < proof["end_s"] <= row["episode_end_s"]
            assert proof["start_s"] == pytest.approx(events[proof["id"]].start_s, abs=0.5)

    def assert_episodes_only(calls):
        assert calls
        for call in calls:
            heard = [line for line in script.lines if line.text in call.prompt]
            assert any(all(map(episode.holds, heard)) for episode in episodes)
            for media in call.media:
                assert any(abs(media.duration_s - episode.duration_s) < 0.3 for episode in episodes)

    calls = [c for c in standin.requests if c.title in ("CluesReply", "FamiliesReply", "AnswersReply")]
    assert_episodes_only(calls)
    assert any(call.media for call in calls)

    paid = len(standin.requests)
    cluereel("recheck")
    assert (len(standin.requests), len(exported(cluereel, tmp_path))) == (paid, len(rows))
    cluereel("recheck", "--set", "models.write.name=gemini-3.1-pro-preview")
    assert_episodes_only(standin.requests[paid:])

    for question_set in (["--split", "all"], ["out/qa.jsonl"]):
        cluereel("eval", *question_set)
    asked = [call for call in standin.requests if call.title == "EvalReply"]
    assert_episodes_only(asked)
    assert not any('"now"' in call.prompt for call in asked)

    paid = len(standin.requests)
    with serving(workspace) as app:
        pages = (
            app.get(f"videos/{record.id}/items/{i['lineage']}", reviewer="first")
            for i in app.get(f"videos/{record.id}")["items"]
            if i["state"] == "accepted"
        )
        page = next(page for page in pages if page["item"]["episode"]["number"] == 2)
        edited = app.edit(page, question=page["item"]["question"] + " Say which.")
        assert edited["item"]["episode"] == page["item"]["episode"]
        assert_episodes_only(standin.requests[paid:])
        spans = [{"start_s": s, "end_s": s + 2, "modality": "audio", "text": "Hm."} for s in (1, 120)]
        form = {"task": "comparison", "question": "Which?", "answer": "That."}
        assert "one episode" in app.write(record.id, 422, **form, evidence=spans)
        assert app.write(record.id, **form, evidence=spans[1:])["item"]["episode"]["number"] == 3


@pytest.mark.slow
def test_a_set_number_and_whole_videos_are_choices(film, standin, prefect_server, cluereel, tmp_path):
    cluereel("run", film, *SHORT, "--set", "qa.per_video=10", "--set", "checks.enabled=false")
    rows = exported(cluereel, tmp_path)
    assert (len(rows), {row["episode"] for row in rows}) == (10, {1, 3})
    whole = ["--set", "qa.episodes=false", "-w", "whole"]
    cluereel("run", film, *SHORT, *whole, "--set", "checks.enabled=false")
    cluereel("export", "--out", "out", "-w", "whole")
    assert '"episode":1' not in (text := (tmp_path / "out/qa.jsonl").read_text()) and '"episode":null' in text


@pytest.mark.slow
def test_an_imported_script_is_cut_and_a_blocked_episode_costs_no_other(
    standin, prefect_server, cluereel, tmp_path
):
    def timed(start_s, end_s, **fields):
        return {"start_time": clock(start_s), "end_time": clock(end_s), **fields}

    segments = [
        timed(
            s,
            s + 6,
            transcription=[timed(s + 1, s + 5, text=f"Hand me jar {s} from shelf {s} now, please.")],
            visual=[timed(s, s + 6, text=f"A cook lifts lid{s} and pan{s} over stove{s} slowly.")],
        )
        for s in range(0, 360, 6)
    ]
    (tmp_path / "script.jsonl").write_text(json.dumps({"id": "long", "segments": segments}))
    cluereel("import", "omnivideo", "script.jsonl")
    standin.inject("blocked", times=None, when="lid0 ")
    cluereel("resume", "--set", "checks.enabled=false")
    [video] = cluereel("status", "--json")["videos"]
    assert video["state"] == "done" and "Episode 1 has no questions" in video["notes"][0]
    assert {row["episode"] for row in exported(cluereel, tmp_path)} == {2, 3}
