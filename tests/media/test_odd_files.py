"""Each odd file either keeps its true times, or gets a message that names the cause."""

import http.server
import shutil
import threading

import numpy as np
import pytest

from cluereel.media.clips import cut_clip
from cluereel.media.decode import decode
from cluereel.media.proxy import AUDIO_RATE_HZ, audio_samples, read_frames, video_frames
from cluereel.schemas.errors import VideoError
from cluereel.schemas.settings.media import MediaSettings
from tests.clips import make_clip, run_ffmpeg
from tests.shared import shared

LIMITS = MediaSettings(timeout_s=120)
BEEP_S = 3.5
H264 = "-c:v libx264 -preset ultrafast"


@pytest.fixture(scope="module")
def clock(tmp_path_factory):
    """Six seconds that get brighter just before each second and turn red after four, with one beep."""
    path = tmp_path_factory.mktemp("clock") / "clock.mkv"
    # Tinted, because the hue of a pure grey is whatever an encoder's noise makes it.
    picture = "color=s=128x72:r=10:d=6,geq=lum='100+15*floor(T+0.3)':cb=116:cr='128+60*gte(T,4)'"
    sound = f"aevalsrc='0.5*sin(4000*t)*between(t,{BEEP_S},{BEEP_S + 0.4})':s=48000:d=6"
    run_ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", sound, *H264.split(), "-c:a", "flac", path)
    return path


def convert(source, target, options):
    run_ffmpeg("-i", source, *options.split(), target)
    return target


def seconds_shown(proxy):
    return [round((frame.to_ndarray()[: frame.height].mean() - 100) / 15) for frame in video_frames(proxy)]


def beep_s(proxy, start_s=0, end_s=60):
    samples = audio_samples(cut_clip(proxy, "audio", start_s, end_s)[0])
    return np.argmax(np.abs(samples) > 0.1) / AUDIO_RATE_HZ


def fault(path, folder, limits=LIMITS):
    with pytest.raises(VideoError) as raised:
        decode(path, folder, limits)
    return raised.value


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("vp9.webm", "-c:v libvpx-vp9 -deadline realtime -c:a libopus"),
        ("av1.mkv", "-c:v libaom-av1 -usage realtime -cpu-used 8 -c:a libvorbis"),
        ("hevc_10bit.mov", "-c:v libx265 -preset ultrafast -x265-params log-level=0 -pix_fmt yuv420p10le"),
        ("b_frames.mp4", "-c:v libx264 -bf 3"),
        ("mp3.avi", "-c:v mpeg4 -c:a libmp3lame"),
        ("surround.mp4", f"{H264} -ac 6 -c:a ac3"),
        ("broadcast.ts", f"{H264} -output_ts_offset 500"),
        ("late_origin.mkv", f"{H264} -output_ts_offset 40"),
        ("no_duration.webm", "-c:v libvpx -deadline realtime -c:a libopus -live 1"),
        ("fragmented.mp4", f"{H264} -c:a aac -movflags frag_keyframe+delay_moov"),
        ("variable.mp4", f"{H264} -vf select='gt(t,3)+not(mod(n,4))' -fps_mode vfr"),
        ("late_sound.mkv", f"{H264} -af atrim=start=2"),
        ("late_sound.mp4", f"{H264} -af atrim=start=2"),
        ("gap_in_sound.mkv", f"{H264} -af aselect='not(between(t,1,2.5))' -c:a pcm_s16le"),
        ("short_sound.mp4", f"{H264} -af atrim=end=4.2"),
    ],
)
def test_times_stay_true(clock, tmp_path, name, options):
    decoded = decode(convert(clock, tmp_path / name, options), tmp_path, LIMITS)

    assert decoded.measurements.duration_s == pytest.approx(6, abs=0.15)
    assert seconds_shown(decoded.proxy)[:6] == [0, 1, 2, 3, 4, 5]
    assert beep_s(decoded.proxy) == pytest.approx(BEEP_S, abs=0.06)
    assert any(abs(cut_s - 4) < 0.15 for cut_s in decoded.measurements.cuts_s)
    assert len(audio_samples(cut_clip(decoded.proxy, "audio", 5, 6)[0])) >= 0.9 * AUDIO_RATE_HZ


def test_a_picture_that_starts_late_and_ends_early_is_held(clock, tmp_path):
    video = convert(clock, tmp_path / "a.mkv", f"{H264} -vf trim=start=1:end=4 -c:a copy")
    assert seconds_shown(decode(video, tmp_path, LIMITS).proxy) == [1, 1, 2, 3, 3, 3]


def test_a_broadcast_may_change_size_and_sound_format(clock, tmp_path):
    first = convert(clock, tmp_path / "1.ts", f"{H264} -c:a ac3 -ac 2")
    second = convert(clock, tmp_path / "2.ts", f"{H264} -s 192x108 -c:a ac3 -ac 6 -output_ts_offset 6.02")
    (joined := tmp_path / "joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    decoded = decode(joined, tmp_path, LIMITS)

    assert decoded.measurements.duration_s == pytest.approx(12, abs=0.3)
    assert seconds_shown(decoded.proxy)[:6] == [0, 1, 2, 3, 4, 5]
    assert beep_s(decoded.proxy, 6) == pytest.approx(BEEP_S, abs=0.2)


def test_timestamps_that_jump_back_are_refused(clock, tmp_path):
    video = convert(clock, tmp_path / "a.ts", H264)
    video.write_bytes(video.read_bytes() * 2)
    assert "timestamps jump at 00:06" in fault(video, tmp_path).message


@pytest.mark.parametrize(
    ("before", "after", "size"),
    [("-display_rotation 90", "-c copy", (72, 128)), ("", f"{H264} -vf setsar=3/2", (192, 72))],
)
def test_size_is_as_displayed(clock, tmp_path, before, after, size):
    run_ffmpeg(*before.split(), "-i", clock, *after.split(), video := tmp_path / "a.mp4")
    decoded = decode(video, tmp_path, LIMITS)
    assert (decoded.measurements.width, decoded.measurements.height) == size
    assert next(read_frames(decoded.proxy)).size == size


def test_cover_art_is_not_the_picture(clock, tmp_path):
    cover = convert(clock, tmp_path / "cover.png", "-frames:v 1 -s 640x640")
    options = f"-i {cover} -map 1 -map 0 -c copy -disposition:v:0 attached_pic"
    assert decode(convert(clock, tmp_path / "a.mp4", options), tmp_path, LIMITS).measurements.width == 128
    song = convert(clock, tmp_path / "song.mp3", f"-i {cover} -map 0:a -map 1 -c:v copy")
    assert fault(song, tmp_path).cause == "no_video"


@pytest.mark.parametrize(("language", "index"), [("de", 1), ("en", 2), (None, 1)])
def test_the_track_in_the_wanted_language_is_used(clock, tmp_path, language, index):
    tags = "-metadata:s:a:0 language=ger -metadata:s:a:1 language=eng"
    video = convert(clock, tmp_path / "a.mkv", f"-map 0 -map 0:a -c:v copy {tags}")
    assert [track.index for track in decode(video, tmp_path, LIMITS, language).measurements.sound.tracks] == [
        index
    ]


@pytest.mark.parametrize(
    "options",
    [
        "-vf select='not(mod(n,200))' -fps_mode vfr",
        "-vf trim=end=3",
        "-vf trim=start=50",
        "-af atrim=start=50",
        "-af atrim=end=3",
        "-af atrim=end=0",
        "-s 2x2 -pix_fmt yuvj420p",
        "-s 33x19 -c:v png",
    ],
)
def test_tracks_that_lie_far_apart_do_not_stall_the_pass(tmp_path, options):
    source = make_clip(tmp_path / "source.mp4", 60, size=(32, 20))
    video = convert(source, tmp_path / "a.mkv", f"{H264} -c:a flac {options}")
    decoded = decode(video, tmp_path, MediaSettings(timeout_s=45))
    assert len(seconds_shown(decoded.proxy)) in (60, 61)
    assert len(decoded.signature.loudness_db) == pytest.approx(240, abs=1)


def test_no_sound_track(clock, tmp_path):
    decoded = decode(convert(clock, tmp_path / "a.mp4", "-an -c copy"), tmp_path, LIMITS)
    assert not decoded.measurements.has_audio
    assert cut_clip(decoded.proxy, "both", 0, 2)[1] == "video/mp4"
    with pytest.raises(VideoError, match="no sound"):
        cut_clip(decoded.proxy, "audio", 0, 2)


@pytest.mark.parametrize(
    "name", ["-i a.mp4", "concat:a|b.mp4", "видео 视频 'x'; [1] %03d.mp4", "caf\udce9.mp4"]
)
def test_a_name_is_only_a_name(clock, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    path = shutil.copy(clock, tmp_path / name).relative_to(tmp_path)
    assert decode(path, tmp_path, LIMITS).measurements.duration_s == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><title>Sign in</title>", "web page"),
        (b"hello" * 99, "not a video"),
    ],
)
def test_what_is_not_a_video_is_named(tmp_path, content, words):
    (path := tmp_path / "a.mp4").write_bytes(content)
    assert words in fault(path, tmp_path).message


def test_a_missing_file_and_a_folder(tmp_path):
    assert "does not exist" in fault(tmp_path / "a.mp4", tmp_path).message
    assert "not a file" in fault(tmp_path, tmp_path).message


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", ""),
        ("a.mp4", "-movflags faststart"),
        ("a.mov", "-movflags faststart -timecode 01:00:00:00"),
        ("a.mkv", ""),
        ("a.flv", ""),
        ("a.avi", ""),
    ],
)
def test_a_truncated_file_is_refused(tmp_path, name, options):
    video = convert(make_clip(tmp_path / "whole.mp4", 12), tmp_path / name, f"-c copy {options}")
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    assert fault(video, tmp_path).cause == "truncated"


def test_playlists_cannot_reach_other_files_or_hosts(clock, tmp_path):
    asked = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    convert(clock, tmp_path / "private.ts", H264)
    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{}\n#EXT-X-ENDLIST\n"
        for name, content in [
            ("a.mp4", "ffconcat version 1.0\nfile private.ts\n"),
            ("b.m3u8", playlist.format("private.ts")),
            ("c.m3u8", playlist.format(f"http://127.0.0.1:{server.server_port}/a.ts")),
        ]:
            (tmp_path / name).write_text(content)
            assert "playlist" in fault(tmp_path / name, tmp_path).message
        server.shutdown()
    assert asked == []


@pytest.mark.parametrize(
    ("setting", "value"),
    [("max_duration_s", 5), ("max_pixels", 5000), ("max_file_gb", 1e-6), ("timeout_s", 0.001)],
)
def test_each_limit_names_its_setting(clock, tmp_path, setting, value):
    assert f"media.{setting}" in fault(clock, tmp_path, MediaSettings(**{setting: value})).message


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bunny_rotated_5_1.mp4", {"width": 1080, "height": 1920, "has_audio": True}),
        ("bunny_silent_track.mp4", {"has_audio": True, "silent": True}),
        ("nasa_webb_multistream.mp4", {"width": 480, "audio_tracks": 2, "duration_s": 13.056}),
        ("screen_recording_vfr.mp4", {"duration_s": 8.726, "has_audio": False}),
    ],
)
def test_real_odd_files(tmp_path, name, expected):
    measured = decode(shared(f"videos/{name}"), tmp_path, LIMITS).measurements
    assert measured.model_dump(include=set(expected)) == expected
