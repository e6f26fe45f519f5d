import io

import av
import numpy as np
import pytest

from cluereel.media.clips import cut_clip
from cluereel.media.decode import decode, proxy_size
from cluereel.media.proxy import AUDIO_RATE_HZ, audio_samples, read_frames, with_clock
from cluereel.schemas.errors import VideoError
from cluereel.schemas.settings.media import MediaSettings
from tests.clips import make_clip, run_ffmpeg


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("clips") / "a.mp4", 10, size=(320, 180))


@pytest.fixture(scope="module")
def proxy(video):
    return decode(video, video.parent, MediaSettings()).proxy


@pytest.mark.parametrize(
    ("kind", "tracks", "mime_type"),
    [
        ("both", ["video", "audio"], "video/mp4"),
        ("visual", ["video"], "video/mp4"),
        ("audio", ["audio"], "audio/m4a"),
    ],
)
def test_a_clip_holds_only_its_senses_and_starts_at_zero(proxy, kind, tracks, mime_type):
    data, found_type = cut_clip(proxy, kind, 3, 7.5)
    with av.open(io.BytesIO(data)) as clip:
        assert [stream.type for stream in clip.streams] == tracks
        assert (clip.start_time, clip.duration / av.time_base, found_type) == (0, 4.5, mime_type)


def test_any_second_can_begin_a_clip(proxy):
    whole = [frame.tobytes() for frame in read_frames(proxy)]
    assert len(set(whole)) == 10
    for start in range(10):
        clip, _ = cut_clip(proxy, "both", start, start + 2)
        assert [frame.tobytes() for frame in read_frames(clip)] == whole[start : start + 2]
    assert [frame.tobytes() for frame in read_frames(proxy, [7.9, 2, 99])] == [whole[7], whole[2], whole[9]]


def test_sound_is_cut_to_the_sample(proxy):
    whole = audio_samples(cut_clip(proxy, "audio", 0, 10)[0])
    part = audio_samples(cut_clip(proxy, "audio", 4.25, 6)[0])[:AUDIO_RATE_HZ]
    assert np.corrcoef(part, whole[round(4.25 * AUDIO_RATE_HZ) :][:AUDIO_RATE_HZ])[0, 1] > 0.99


def test_a_clip_past_the_end_is_an_error(proxy):
    with pytest.raises(VideoError, match="nothing from 20 s"):
        cut_clip(proxy, "visual", 20, 25)


def test_the_same_video_gives_the_same_bytes(video, proxy, tmp_path):
    again = decode(video, tmp_path, MediaSettings()).proxy
    assert again.read_bytes() == proxy.read_bytes()
    assert cut_clip(again, "both", 1, 5) == cut_clip(proxy, "both", 1, 5)


def test_even_noise_uploads_under_5_mb_for_two_minutes(tmp_path):
    noise = "color=gray:s=214x120:r=1:d=120,noise=alls=60:allf=t,scale=854:480"
    sources = ["-f", "lavfi", "-i", noise, "-f", "lavfi", "-i", "anoisesrc=r=16000:d=120"]
    run_ffmpeg(*sources, "-preset", "ultrafast", "-c:a", "flac", video := tmp_path / "a.mkv")
    proxy = decode(video, tmp_path, MediaSettings()).proxy
    spans = [("both", 0, 120), ("audio", 0, 120), *(("visual", n, n + 15) for n in range(0, 120, 15))]
    assert sum(len(cut_clip(proxy, *span)[0]) for span in spans) < 5e6


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((1920, 1080), (854, 480)),
        ((1080, 1920), (480, 854)),
        ((1920, 800), (992, 414)),
        ((321, 181), (320, 180)),
    ],
)
def test_proxy_size(size, expected):
    assert proxy_size(*size) == expected


def test_the_clock_changes_only_the_top_left(proxy, tmp_path):
    (clocked := tmp_path / "clocked.mp4").write_bytes(with_clock(proxy, 60))
    before, after = (
        np.array([frame.convert("L") for frame in read_frames(p)], int) for p in (proxy, clocked)
    )
    assert before.shape == after.shape
    assert np.abs(before - after)[:, 30:].mean() < 3
    assert np.abs(after[0, :18, :40] - after[1, :18, :40]).max() > 150
    assert cut_clip(clocked, "audio", 2, 4) == cut_clip(proxy, "audio", 2, 4)
