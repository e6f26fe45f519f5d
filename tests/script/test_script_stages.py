"""The script stages through the real SDK, with the stand-in spoiling chosen replies."""

from contextlib import asynccontextmanager
from functools import partial
from itertools import pairwise

import pytest

from cluereel.schemas.errors import VideoError
from cluereel.schemas.replies import TimedText
from cluereel.schemas.settings import Settings
from cluereel.schemas.video import VideoRecord
from cluereel.tasks.collect.fetch import fetch
from cluereel.tasks.collect.sources.resolve import resolve_sources
from cluereel.tasks.filter.measure import measure
from cluereel.tasks.script.entities import list_entities
from cluereel.tasks.script.listening import log_sounds, order_faults, timing_faults, transcribe
from cluereel.tasks.script.segments import plan_shots, segment
from cluereel.tasks.script.speakers import link_speakers
from cluereel.tasks.script.summary import summarise
from cluereel.tasks.script.visuals import describe_shots
from tests.clips import make_clip
from tests.factories import make_script, open_job


@asynccontextmanager
async def measured(folder, seconds=12, audio=True, **overrides):
    clip = make_clip(folder / "clip.mp4", seconds, audio=audio, fps=2)
    record = VideoRecord(source=next(resolve_sources([str(clip)], None, Settings())))
    async with open_job(folder / "workspace", {"models.preset": "gemini", **overrides}, record) as job:
        await measure(job, partial(fetch, job))
        yield job


def spoil(field, **changes):
    return lambda reply: {**reply, field: [{**reply[field][0], **changes}, *reply[field][1:]]}


@pytest.mark.parametrize(
    ("start", "end", "text", "fault"),
    [
        ("00:05", "00:40", "a", "past the end"),
        ("00:05", "00:04", "a", "before its start"),
        ("soon", "00:06", "a", "not a time"),
        ("00:05", "00:06", " ", "no text"),
    ],
)
def test_timing_faults_are_named(start, end, text, fault):
    entries = [TimedText(start="00:03", end="00:04", text="fine"), TimedText(start=start, end=end, text=text)]
    [found] = timing_faults(entries, 30)
    assert found.startswith("Entry 2") and fault in found


async def test_times_past_the_end_are_asked_again_with_the_fault_named(standin, tmp_path):
    standin.inject(spoil("lines", end="09:59"), when="TranscriptReply")
    async with measured(tmp_path) as job:
        transcript = await transcribe(job)
        assert await transcribe(job) == transcript
    assert max(line.end_s for line in transcript.lines) <= 12
    first, second = standin.requests
    assert "09:59" in second.prompt and "past the end" in second.prompt
    assert second.prompt.startswith(first.prompt)


async def test_asking_again_is_bounded_until_a_resume_grants_more(standin, tmp_path):
    standin.inject("not_json", times=None, when="SoundsReply")
    async with measured(tmp_path) as job:
        for _ in range(2):
            with pytest.raises(VideoError, match="no valid reply to script/sounds"):
                await log_sounds(job)
        assert standin.totals().requests == 3
        standin.heal()
        job.record.retries = 1
        assert await log_sounds(job)


async def test_a_blocked_prompt_is_tried_twice(standin, tmp_path):
    standin.inject("blocked", times=None)
    async with measured(tmp_path) as job:
        with pytest.raises(VideoError, match="PROHIBITED_CONTENT") as failure:
            await list_entities(job)
    assert (failure.value.cause, standin.totals().requests) == ("blocked", 2)


async def test_a_reply_that_was_cut_off_gets_more_room(standin, tmp_path):
    standin.inject("cut_off")
    async with measured(tmp_path) as job:
        assert await list_entities(job)
    first, second = standin.requests
    assert second.max_output_tokens == 2 * first.max_output_tokens


async def test_unknown_entities_are_refused_in_every_stage(standin, tmp_path):
    standin.inject(spoil("links", entity="E99"), when="SpeakersReply")
    standin.inject(lambda reply: {**reply, "entities": ["E99"]}, when="SummaryReply")
    standin.inject(spoil("shots", entities=["E99"]), when="VisualsReply")
    async with measured(tmp_path) as job:
        entities, lines = await list_entities(job), (await transcribe(job)).lines
        linked = await link_speakers(job, lines, entities)
        await summarise(job, make_script().model_copy(update={"entities": entities}))
        shots = await describe_shots(job, plan_shots(segment(12, lines, [], 15), [], 8), entities)
    assert sum("E99" in call.prompt for call in standin.requests) == 3
    known = {entity.id for entity in entities}
    assert all(shot.entity_ids and set(shot.entity_ids) <= known for shot in shots)
    assert {line.speaker_id for line in linked} <= {*known, None}


async def test_linking_speakers_cannot_alter_words_or_times(standin, tmp_path):
    standin.inject(
        spoil("links", text="other words", start_s=9, entity=None, label="Caller"), when="Speakers"
    )
    async with measured(tmp_path) as job:
        lines = (await transcribe(job)).lines
        linked = await link_speakers(job, lines, [])
    assert [(x.id, x.text, x.start_s, x.end_s) for x in linked] == [
        (x.id, x.text, x.start_s, x.end_s) for x in lines
    ]
    assert (linked[0].speaker, linked[0].speaker_id) == ("Caller", None)


async def test_silence_is_not_sent_to_a_model(standin, tmp_path):
    async with measured(tmp_path, audio=False) as job:
        assert (await transcribe(job)).lines == await log_sounds(job) == []
    assert standin.totals().requests == 0


async def test_a_long_video_goes_in_windows_that_share_one_entity_list(standin, tmp_path):
    async with measured(tmp_path, 96, **{"script.window_s": 32}) as job:
        entities, lines = await list_entities(job), (await transcribe(job)).lines
    listings = [call for call in standin.requests if call.title == "EntitiesReply"]
    assert [round(call.media[0].duration_s) for call in listings] == [32, 32, 32]
    assert entities[0].name not in listings[0].prompt and entities[0].name in listings[2].prompt
    assert len({entity.name for entity in entities}) == len(entities)
    assert lines[-1].end_s > 88
    assert all(0 < second.start_s - first.start_s < 8 for first, second in pairwise(lines))


async def test_a_paraphrased_name_is_asked_again_but_does_not_cost_the_video(standin, tmp_path):
    standin.inject(lambda _: {"text": "Someone waves.", "entities": ["E1"]}, times=None, when="SummaryReply")
    async with measured(tmp_path) as job:
        assert await summarise(job, make_script()) == "Someone waves."
    prompts = [call.prompt for call in standin.requests if call.title == "SummaryReply"]
    assert ["never uses its exact name" in prompt for prompt in prompts] == [False, True, True]


def timed(*rows):
    return [{"start": start, "end": end, "text": text} for start, end, text in rows]


def test_only_a_line_wholly_before_the_one_above_is_out_of_order():
    lines = [TimedText(**row) for row in timed(("5", "8", "a"), ("4", "6", "b"), ("1", "2", "c"))]
    assert order_faults(lines) == ["Entry 3 ends at 2, before the entry above it starts."]


async def test_overlaps_loose_order_and_a_late_end_cost_no_second_request(standin, tmp_path):
    lines = timed(("0:03.5", 6, "Wait."), ("3", "00:05", "Go!"))
    sounds = timed(("00:08", "00:09", "A thud"), ("00:01", "00:02", "A click"), ("0", "00:14", "Piano"))
    standin.inject(lambda _: {"language": "en", "lines": lines}, when="TranscriptReply")
    standin.inject(lambda _: {"sounds": sounds}, when="SoundsReply")
    async with measured(tmp_path) as job:
        assert [(x.id, x.text) for x in (await transcribe(job)).lines] == [("L1", "Go!"), ("L2", "Wait.")]
        heard = await log_sounds(job)
    assert [sound.text for sound in heard] == ["Piano", "A click", "A thud"]
    assert heard[0].end_s == job.measured.duration_s and standin.totals().requests == 2


async def test_ids_may_be_spelled_loosely_or_given_as_names(standin, tmp_path):
    async with measured(tmp_path) as job:
        entities, lines = await list_entities(job), (await transcribe(job)).lines
        name = entities[0].name
        standin.inject(spoil("links", line="[l1]", entity=name.lower()), when="SpeakersReply")
        standin.inject(
            spoil("shots", id="Shot v1", text=f"The {name} (E1) waves.", entities=[name]), when="VisualsReply"
        )
        linked = await link_speakers(job, lines, entities)
        shots = await describe_shots(job, plan_shots(segment(12, lines, [], 15), [], 8), entities)
    assert linked[0].speaker_id == "E1" and standin.totals().requests == 4
    assert (shots[0].setting, shots[0].entity_ids) == (f"The {name} waves.", ["E1"])


async def test_a_skipped_line_or_an_unlisted_extra_does_not_cost_the_video(standin, tmp_path):
    standin.inject(lambda reply: {"links": reply["links"][1:]}, times=None, when="SpeakersReply")
    standin.inject(spoil("shots", text="A dog barks.", entities=["dog"]), times=None, when="VisualsReply")
    async with measured(tmp_path) as job:
        entities, lines = await list_entities(job), (await transcribe(job)).lines
        linked = await link_speakers(job, lines, entities)
        shots = await describe_shots(job, plan_shots(segment(12, lines, [], 15), [], 8), entities)
    assert [line.speaker == "Unknown" for line in linked] == [True, False, False, False]
    assert (shots[0].setting, shots[0].entity_ids) == ("A dog barks.", [])


async def test_actions_get_times_inside_their_shot_and_a_missed_cut_splits_it(standin, tmp_path):
    first = {
        "id": "V2",
        "text": "A pier.",
        "actions": timed(("6", "7", "A gull lands."), ("1", "2", "It rains.")),
    }
    first["actions"] += timed(("8", "8", "It shakes."), ("8", "11", "It leaves."))
    second = {
        "id": "V2",
        "cut_at": "00:10",
        "text": "A hut.",
        "actions": timed(("10", "11", "A door opens.")),
    }
    entries = [{"id": "V1", "text": "A road."}, first, second]
    standin.inject(lambda _: {"shots": [entry | {"entities": []} for entry in entries]}, when="VisualsReply")
    async with measured(tmp_path) as job:
        shots = await describe_shots(job, plan_shots(segment(12, [], [5.7], 15), [5.7], 8), [])
    assert [(s.id, s.start_s, s.end_s, s.after_cut) for s in shots] == [
        ("V1", 0, 5.7, False),
        ("V2", 5.7, 9.5, True),
        ("V3", 9.5, 12, True),
    ]
    assert [(a.id, a.start_s, a.end_s) for shot in shots for a in shot.actions] == [
        ("A1", 5.7, 7.5),
        ("A2", 7.5, 8.5),
        ("A3", 7.5, 9.5),
        ("A4", 9.5, 11.5),
    ]
    assert shots[1].setting == "A pier. It rains." and shots[1].text.endswith("It shakes. It leaves.")
