"""Speech is heard, and on time, in whichever track or channel it lies."""

import wave

import numpy as np
import pytest

from cluereel.media.clips import cut_clip
from cluereel.media.decode import decode
from cluereel.media.listening import choose_sound, recorded_sound
from cluereel.media.probe import probe
from cluereel.media.proxy import AUDIO_RATE_HZ, audio_samples
from cluereel.media.sound import write_sound
from cluereel.schemas.settings.media import MediaSettings
from tests.clips import run_ffmpeg
from tests.media.sounds import likeness, samples_of
from tests.shared import SAMPLE, shared

LIMITS = MediaSettings(timeout_s=120)
SECONDS = 24
# Inputs 1 to 4 of every graph below.
SOURCES = {"speech": 1, "music": 2, "hum": 3, "silence": 4}
MUSIC = "0.2*sin(2*PI*t*(220+110*mod(floor(t*2),4)))+0.1*sin(2*PI*t*110)"


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    run_ffmpeg("-f", "lavfi", "-i", f"testsrc2=s=64x36:r=5:d={SECONDS}", "-g", 5, folder / "picture.mp4")
    run_ffmpeg("-i", SAMPLE, "-t", SECONDS, "-ar", AUDIO_RATE_HZ, folder / "speech.wav")
    for name, formula in {"music": MUSIC, "hum": "0.8*sgn(sin(2*PI*t*1200))", "silence": "0"}.items():
        source = f"aevalsrc='{formula}':s={AUDIO_RATE_HZ}:d={SECONDS}"
        run_ffmpeg("-f", "lavfi", "-i", source, folder / f"{name}.wav")
    return folder


def film(parts, path, tracks, options="-c:a flac"):
    """Each track is a filter chain on the SOURCES, written as `{speech}` and so on."""
    labels = {name: f"[{number}]" for name, number in SOURCES.items()}
    graph = ";".join(f"{track.format(**labels)}[t{n}]" for n, track in enumerate(tracks))
    inputs = [word for name in SOURCES for word in ("-i", parts / f"{name}.wav")]
    maps = [word for n in range(len(tracks)) for word in ("-map", f"[t{n}]")]
    run_ffmpeg(
        *("-i", parts / "picture.mp4", *inputs, "-filter_complex", graph, "-map", "0:v", *maps),
        *("-c:v", "copy", *options.split(), path),
    )
    return path


def assert_heard(parts, video, folder, spans=((0, 12), (12, 24)), language=None, least=0.6):
    """In the proxy, and in the sound that exports get."""
    decoded = decode(video, folder, LIMITS, language)
    assert decoded.measurements.audible
    for start_s, end_s in spans:
        spoken = samples_of(parts / "speech.wav")[start_s * AUDIO_RATE_HZ : end_s * AUDIO_RATE_HZ]
        heard = audio_samples(cut_clip(decoded.proxy, "audio", start_s, end_s)[0])
        assert likeness(heard, spoken) > least and heard.std() > 1e-3
        write_sound(video, decoded.measurements.sound, folder / "span.wav", start_s, end_s, LIMITS)
        written = samples_of(folder / "span.wav")
        assert len(written) == (end_s - start_s) * AUDIO_RATE_HZ and likeness(written, heard, 0.01) > 0.85
    return decoded.measurements.sound


MERGED = "{speech}{music}amerge"


@pytest.mark.parametrize(
    ("track", "options"),
    [
        ("{speech}pan=stereo|c0=c0|c1=-1*c0", "-c:a aac"),
        ("{speech}pan=stereo|c0=c0|c1=-0.9*c0", "-c:a flac"),
        (MERGED + ",pan=stereo|c0=c0+0.5*c1|c1=-1*c0+0.5*c1", "-c:a flac"),
        (MERGED + ",pan=stereo|c0=0.5*c0+c1|c1=-0.5*c0+c1", "-c:a flac"),
        ("{speech}aeval='val(0)|val(0)*if(between(t,12,24),-1,1)':c=stereo", "-c:a flac"),
        ("{speech}pan=stereo|c1=c0", "-c:a aac"),
        ("{speech}{hum}amerge,pan=stereo|c0=0.2*c0|c1=c1", "-c:a flac"),
        ("{speech}pan=5.1|LFE=c0", "-c:a flac"),
        (MERGED + ",pan=5.1|FL=c1|FR=c1|LFE=c0", "-c:a flac"),
        ("{speech}pan=5.1|FL=c0|FR=-1*c0", "-c:a flac"),
        ("{speech}pan=quad|BL=c0|BR=-1*c0", "-c:a flac"),
        ("{speech}pan=8c|c3=c0", "-c:a pcm_s16le"),
        ("{speech}pan=16c|c13=c0", "-c:a pcm_s16le"),
        ("{speech}pan=4c|c0=c0|c1=0.5*c0,channelmap=0|1|2|3:ambisonic 1", "-c:a libopus -mapping_family 2"),
    ],
)
def test_speech_in_any_channel(parts, tmp_path, track, options):
    assert_heard(parts, film(parts, tmp_path / "a.mkv", [track], options), tmp_path)


def test_channels_that_have_no_layout(parts, tmp_path):
    channels = np.zeros((SECONDS * AUDIO_RATE_HZ, 11), "<i2")
    channels[:, 9] = samples_of(parts / "speech.wav") * 32767
    with wave.open(str(tmp_path / "a.wav"), "wb") as wav:
        wav.setparams((11, 2, AUDIO_RATE_HZ, 0, "NONE", ""))
        wav.writeframes(channels.tobytes())
    run_ffmpeg("-i", parts / "picture.mp4", "-i", tmp_path / "a.wav", "-c", "copy", tmp_path / "a.mkv")
    assert_heard(parts, tmp_path / "a.mkv", tmp_path)


DUBBED = "-c:a aac -metadata:s:a:0 language=fra -metadata:s:a:1 language=eng"
FIRST_HALF, SECOND_HALF = (f"{{speech}}volume='{side}(t,12)':eval=frame" for side in ("lt", "gte"))


@pytest.mark.parametrize(
    ("tracks", "options", "language", "indexes"),
    [
        (["{silence}anull", "{speech}anull"], "-c:a aac", None, [2]),
        (["{music}anull", "{silence}anull", "{speech}anull"], "-c:a aac", "en", [3]),
        (["{hum}anull", "{speech}anull"], DUBBED, None, [2]),
        (["{hum}anull", "{speech}anull"], DUBBED, "en", [2]),
        (["{speech}anull", "{silence}anull"], DUBBED, "en", [1]),
        (["{silence}anull", "{speech}pan=stereo|c0=c0|c1=-1*c0"], "-c:a aac", None, [2]),
        ([FIRST_HALF, SECOND_HALF], "-c:a aac", None, [1, 2]),
        (["{speech}anull", "{speech}adelay=150"], "-c:a aac", None, [1]),
    ],
)
def test_speech_in_any_track(parts, tmp_path, tracks, options, language, indexes):
    sound = assert_heard(parts, film(parts, tmp_path / "a.mp4", tracks, options), tmp_path, language=language)
    assert [track.index for track in sound.tracks] == indexes


@pytest.mark.parametrize(
    ("tracks", "options", "index"),
    [
        (["{silence}anull", "{music}anull"], "-c:a flac", 2),
        (["{music}anull", "{speech}anull"], "-c:a flac -disposition:a:1 comment", 1),
        ([FIRST_HALF, SECOND_HALF], DUBBED, 1),
    ],
    ids=["only music", "commentary", "another language"],
)
def test_tracks_that_are_not_mixed_in(parts, tmp_path, tracks, options, index):
    sound = decode(film(parts, tmp_path / "a.mkv", tracks, options), tmp_path, LIMITS).measurements.sound
    assert [track.index for track in sound.tracks] == [index]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.ts", "-c:a aac"),
        ("a.ts", "-c:a ac3 -ar 48000 -ac 6 -output_ts_offset 900"),
        ("a.m2ts", "-c:a ac3 -ar 48000"),
        ("a.mpg", "-c:v mpeg2video -r 25 -c:a mp2 -ar 48000"),
        ("a.flv", "-c:a aac"),
        (
            "a.flv",
            "-c:a aac -vf scale=320:180,noise=alls=99:allf=t -c:v libx264 -preset ultrafast -qp 0 -r 10",
        ),
        ("a.mkv", "-c:a aac"),
        ("a.mp4", "-c:a aac"),
    ],
)
def test_sound_that_starts_late(parts, tmp_path, name, options):
    video = film(parts, tmp_path / name, ["{speech}atrim=start=14"], options)
    sound = assert_heard(parts, video, tmp_path, [(14, 20), (19, 24)])
    assert sound.tracks[0].start_s == pytest.approx(14, abs=0.1)
    write_sound(video, sound, tmp_path / "whole.wav", 0, 30, LIMITS)
    whole = samples_of(tmp_path / "whole.wav")
    assert not whole[: 13 * AUDIO_RATE_HZ].any() and len(whole) == 30 * AUDIO_RATE_HZ


def test_a_broadcast_whose_sound_is_away_for_long(parts, tmp_path):
    video = film(parts, tmp_path / "a.ts", ["{speech}aselect='not(between(t,5,17))'"], "-c:a aac")
    assert_heard(parts, video, tmp_path, [(0, 5), (17, 24)])


def test_a_record_without_its_mix_means_the_first_track(parts, tmp_path):
    video = film(parts, tmp_path / "a.mp4", ["{hum}anull", "{speech}anull"], DUBBED)
    older = decode(video, tmp_path, LIMITS).measurements.model_copy(update={"sound": None})
    assert [recorded_sound(video, older, LIMITS, code).tracks[0].index for code in (None, "en")] == [1, 2]


@pytest.mark.parametrize(
    "name",
    [
        "sintel_trailer_720p.mp4",
        "tears_of_steel_battle.webm",
        "bunny_rotated_5_1.mp4",
        "nasa_webb_multistream.mp4",
    ],
)
def test_real_films_keep_their_usual_downmix(name):
    facts = probe(path := shared(f"videos/{name}"), LIMITS)
    (track,) = choose_sound(path, facts, LIMITS).tracks
    assert (track.index, track.weights) == (facts.audio_index, None)
