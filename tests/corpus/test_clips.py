"""What reaches a trainer: the script's sound in step with the picture, and no row that it would cut short."""

import io
import json
import tarfile
import wave
from dataclasses import replace

import av
import numpy as np
import pyarrow.parquet as pq
import pytest

from cluereel.corpus.dataset.selection import open_dataset
from cluereel.corpus.exporters import export
from cluereel.corpus.exporters.limits import Limits
from cluereel.corpus.exporters.videos import Clip, place_clips
from cluereel.corpus.scoring.question_sets import read_question_set
from cluereel.media.decode import decode
from cluereel.schemas.errors import UsageError
from cluereel.schemas.questions import Evidence, QuestionSet
from cluereel.schemas.script import Episode
from cluereel.schemas.settings.load import load_settings
from cluereel.store.content_ids import hash_file
from cluereel.store.setups import Setup, save_setup
from cluereel.store.workspace import Workspace
from tests.clips import make_clip, run_ffmpeg
from tests.corpus.workspaces import add_video, make_item

SETTINGS = load_settings(overrides={"export.keep_all": True})
EPISODE = Episode(number=2, start_s=13, end_s=21)
QWEN = Limits("Qwen", frames=180, sound_s=300, context=32_768, frame_tokens=128, sound_tokens_per_s=25)
# A flash and a beep, both from 16 to 17 s.
FLASH = "color=black:s=96x64:r=25:d=24,geq=lum='16+219*between(T,16,16.99)':cb=128:cr=128"
BEEP = "aevalsrc='0.5*sin(4000*t)*between(t,16,17)+0.01*sin(900*t)':d=24:s=22050"
DUB = "-f lavfi -i sine=440:d=24 -map 0:v -map 1:a -map 0:a -c:v copy -disposition:a:0 default "
KINDS = {
    "plain.mp4": "-c copy",
    "late_sound.mkv": "-c:v copy -af atrim=start=5",
    "late_sound.mp4": "-c:v copy -af atrim=start=5",
    "late_sound.ts": "-c:v copy -af atrim=start=12 -c:a aac",
    "late_picture.mkv": "-vf trim=start=3 -fps_mode passthrough",
    "gap.mp4": "-c:v copy -af aselect='not(between(t,4,7))'",
    "dubbed.mp4": DUB + "-metadata:s:a:0 language=fra -metadata:s:a:1 language=eng -disposition:a:1 0",
    "inverted.mp4": "-c:v copy -af pan=stereo|c0=c0|c1=-1*c0",
    "uneven_frames.mp4": "-vf select='gt(t,14)+not(mod(n,25))' -fps_mode passthrough",
    "offset.mkv": "-c copy -output_ts_offset 100",
    "fragmented.mp4": "-c copy -movflags frag_keyframe+empty_moov+delay_moov",
    "fast.avi": "-r 60 -c:v mpeg4 -c:a pcm_s16le",
}


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    path = tmp_path_factory.mktemp("master") / "master.mp4"
    run_ffmpeg("-f", "lavfi", "-i", FLASH, "-f", "lavfi", "-i", BEEP, "-g", 100, "-pix_fmt", "yuv420p", path)
    return path


def cites(heard=(16, 17), seen=(15, 18)):
    spans = {"audio": heard, "visual": seen}
    return [Evidence(start_s=a, end_s=b, modality=sense, text="It.") for sense, (a, b) in spans.items()]


def with_video(folder, file, language="en", **fields):
    """A question on the whole video, and one on an episode."""
    workspace, video_id = Workspace.open(folder / "workspace", create=True), hash_file(file)
    measured = decode(file, folder, SETTINGS.media, language).measurements
    items = [
        make_item(video_id, n, evidence=cites(), episode=episode, family=f"F{n}")
        for n, episode in enumerate([None, EPISODE])
    ]
    record = add_video(workspace, video_id, items, file=file, measurements=measured, **fields)
    workspace.write(f"videos/{video_id}/questions.json", QuestionSet(items=items, episodes=[EPISODE]))
    return workspace, record


def placed(workspace, folder, limits=(), settings=SETTINGS):
    folder.mkdir()
    with open_dataset(workspace, settings) as dataset:
        place_clips(dataset, folder, limits, wav=True)
        return list(dataset.questions), dataset.summary("")


def onset_s(samples, rate_hz):
    return np.argmax(np.abs(samples) > np.abs(samples).max() / 2) / rate_hz


def as_loaded(video):
    """When the flash and the beep come for a loader that counts frames and samples, and the length."""
    with av.open(video) as clip:
        [picture], [sound] = clip.streams.video, clip.streams.audio
        frames = list(clip.decode(picture, sound))
        light = np.array([f.to_ndarray(format="gray").mean() for f in frames if isinstance(f, av.VideoFrame)])
        heard = np.concatenate([f.to_ndarray().mean(0) for f in frames if isinstance(f, av.AudioFrame)])
        assert picture.frames == len(light) and not frames[-1].side_data.get("DISPLAYMATRIX")
        length_s = float(picture.duration * picture.time_base)
        return onset_s(light, len(light) / length_s), onset_s(heard, sound.rate), length_s


@pytest.mark.parametrize("kind", KINDS)
def test_sound_and_picture_are_in_step_whatever_the_original(master, tmp_path, kind):
    run_ffmpeg("-i", master, *KINDS[kind].split(), tmp_path / kind)
    workspace, record = with_video(tmp_path, tmp_path / kind)
    entries, _ = placed(workspace, out := tmp_path / "out")
    assert len(entries) == 2
    for entry in entries:
        due_s, length_s = (3, 8) if entry.episode else (16, 24)
        clip = Clip.of(entry)
        assert as_loaded(out / clip.video) == pytest.approx((due_s, due_s, length_s), abs=0.15)
        with wave.open(str(out / clip.sound)) as wav:
            samples = np.frombuffer(wav.readframes(wav.getnframes()), "<i2")
        assert (onset_s(samples, 16000), len(samples) / 16000) == pytest.approx((due_s, length_s), abs=0.15)
    assert (hash_file(out / Clip.cut(record.id).video) == record.id) == (kind == "plain.mp4")


def test_a_turned_video_is_exported_upright(master, tmp_path):
    run_ffmpeg("-display_rotation", 90, "-i", master, "-c", "copy", tmp_path / "phone.mp4")
    entries, _ = placed(with_video(tmp_path, tmp_path / "phone.mp4")[0], tmp_path / "out")
    for entry in entries:
        with av.open(tmp_path / "out" / Clip.of(entry).video) as clip:
            frame = next(clip.decode(video=0))
        assert (frame.width, frame.height, frame.rotation) == (64, 96, 0)


def test_an_older_record_gets_the_track_of_the_language_that_it_was_run_with(master, tmp_path):
    tagged = DUB + "-metadata:s:a:0 language=eng -metadata:s:a:1 language=fra"
    run_ffmpeg("-i", master, *tagged.split(), tmp_path / "dubbed.mp4")
    workspace, record = with_video(tmp_path, tmp_path / "dubbed.mp4", "fr", fingerprint="old")
    save_setup(workspace, "old", Setup(settings={"filter.language": "fr"}, models={}, prompts={}))
    record.measurements.sound = None
    workspace.save_record(record)
    placed(workspace, tmp_path / "out")
    assert as_loaded(tmp_path / "out" / Clip.cut(record.id).video)[1] == pytest.approx(16, abs=0.15)


@pytest.fixture(scope="module")
def dubbed(master, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dubbed")
    run_ffmpeg("-i", master, *KINDS["dubbed.mp4"].split(), folder / "dubbed.mp4")
    return with_video(folder, folder / "dubbed.mp4", split="test")[0]


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_hf_gives_the_episode_and_times_in_it(dubbed, tmp_path):
    export(dubbed, SETTINGS, "hf", tmp_path / "out")
    whole, part = pq.read_table(table := tmp_path / "out/data/test-00000.parquet").to_pylist()
    for row, due_s in ((whole, 16), (part, 3)):
        assert row["evidence"][0]["start_s"] == due_s and row["passed_old_gate"] is False
        assert as_loaded(tmp_path / "out" / row["video_path"])[:2] == pytest.approx([due_s] * 2, abs=0.15)
    asked = read_question_set(table).questions[1]
    assert (asked.clip, asked.video, asked.start_s) == (part["video_path"], part["video_id"], 13)


def test_webdataset_has_a_sample_for_each_episode(dubbed, tmp_path):
    export(dubbed, SETTINGS, "webdataset", tmp_path / "out")
    with tarfile.open(tmp_path / "out/test-00000.tar") as shard:
        *_, labels, video = (shard.extractfile(member).read() for member in shard)
    labels = json.loads(labels)
    assert (labels["episode_start_s"], labels["script"]["duration_s"]) == (13, 8)
    assert [(q["family"], q["evidence"][0]["start_s"]) for q in labels["questions"]] == [("F1", 3)]
    assert as_loaded(io.BytesIO(video)) == pytest.approx((3, 3, 8), abs=0.15)


def test_in_omnivideo_an_episode_is_a_video(dubbed, tmp_path):
    export(dubbed, SETTINGS, "omnivideo", out := tmp_path / "out")
    script, row = lines(out / "script.jsonl")[0], lines(out / "qa_files_test/comparison_mcq.jsonl")[1]
    assert (script["id"], script["duration"], script["segments"][-1]["end_time"]) == (row["id"], 8, "00:08")
    test = lines(out / "test_505.jsonl")[1]
    assert (test["start_time"], test["end_time"], test["family"], row["family"]) == (13, 21, "F1", "F1")
    for video in (row["video_path"], f"videos/{test['question_id']}.mp4"):
        assert as_loaded(out / video) == pytest.approx((3, 3, 8), abs=0.15)


@pytest.mark.parametrize(
    ("duration_s", "heard", "seen", "changes", "reason"),
    [
        (180, (170, 180), (179.5, 180), {}, None),
        (180, (1, 2), (0, 0.2), {}, None),
        (180, (1, 2), (90, 91.2), {}, None),
        (180, (1, 2), (10.3, 10.8), {}, "between_frames"),
        (1800, (299, 301), (0, 60), {}, "past_sound"),
        (1800, (1, 2), (12, 18), {}, "between_frames"),
        (1800, (1, 2), (8, 12), {}, None),
        (200, (1, 2), (0, 60), {"longest_s": 199}, "past_sound"),
        (280, (1, 2), (0, 60), {"frames": 300}, "past_context"),
    ],
)
def test_a_row_fits_if_all_its_evidence_reaches_the_model(duration_s, heard, seen, changes, reason):
    item = make_item("v", evidence=cites(heard, seen))
    assert replace(QWEN, **changes).objection(item, duration_s) == reason


def test_rows_that_do_not_fit_are_held_back_and_counted(dubbed, tmp_path):
    entries, summary = placed(dubbed, tmp_path / "a", [QWEN, replace(QWEN, sound_s=10)])
    assert ([e.episode for e in entries], summary.held_back) == ([EPISODE], {"past_sound": 1})
    assert len(list((tmp_path / "a/videos").iterdir())) == 1
    with pytest.raises(UsageError, match=r"export\.max_frames"):
        placed(dubbed, tmp_path / "b", [few := replace(QWEN, frames=2)])
    raised = load_settings(overrides={"export.max_frames": 24}).export
    assert len(placed(dubbed, tmp_path / "c", [few.under(raised)])[0]) == 2


def test_a_video_that_cannot_be_cut_costs_only_its_own_questions(master, tmp_path):
    workspace, _ = with_video(tmp_path, master)
    damaged = make_clip(tmp_path / "damaged.mp4")
    damaged.write_bytes(damaged.read_bytes()[:2000])
    add_video(workspace, "damaged", [make_item("damaged")], file=damaged)
    entries, summary = placed(workspace, tmp_path / "out")
    assert (len(entries), summary.held_back) == (2, {"no_video": 1})
    assert "could not be cut" in summary.notes[0]
