"""The odd videos that ../shared/cases describes."""

import os
import subprocess

import numpy as np
import pytest

from cluereel.media.clips import cut_clip
from cluereel.media.decode import decode
from cluereel.media.ffmpeg import executable
from cluereel.media.proxy import AUDIO_RATE_HZ, audio_samples, read_frames
from cluereel.media.sound import write_sound
from cluereel.schemas.settings.media import MediaSettings
from tests.media.sounds import likeness, samples_of
from tests.shared import SAMPLE, shared

LIMITS = MediaSettings(timeout_s=120)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reported")
    (folder / "ffmpeg").symlink_to(executable())
    path = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", shared("cases/make-videos"), SAMPLE], cwd=folder, env=path, check=True, timeout=300)
    return folder


@pytest.mark.parametrize(
    ("name", "language", "track", "start_s", "spoken_from_s"),
    [
        ("phase_inverted.mp4", "en", 1, 0, 0),
        ("late_sound.ts", "en", 1, 12, 12),
        ("late_sound.mkv", "en", 1, 5, 6),
        ("dubbed.mp4", "en", 2, 0, 0),
        ("dubbed.mp4", None, 2, 0, 0),
    ],
)
def test_speech_is_heard_in_step(videos, tmp_path, name, language, track, start_s, spoken_from_s):
    decoded = decode(videos / name, tmp_path, LIMITS, language)
    (used,) = decoded.measurements.sound.tracks
    assert decoded.measurements.audible
    assert (used.index, used.start_s) == (track, pytest.approx(start_s, abs=0.25))

    span = (spoken_from_s, spoken_from_s + 10)
    spoken = audio_samples(SAMPLE.read_bytes())[span[0] * AUDIO_RATE_HZ :]
    write_sound(videos / name, decoded.measurements.sound, tmp_path / "a.wav", *span, LIMITS)
    for heard in (audio_samples(cut_clip(decoded.proxy, "audio", *span)[0]), samples_of(tmp_path / "a.wav")):
        assert likeness(heard, spoken) > 0.8


def test_size_ramp(videos, tmp_path):
    measured = decode(videos / "size_ramp.mp4", tmp_path, LIMITS).measurements
    assert (measured.width, measured.height) == (1280, 720)


def test_hdr_red(videos, tmp_path):
    frame = next(read_frames(decode(videos / "hdr_red.mp4", tmp_path, LIMITS).proxy))
    assert np.mean(frame, axis=(0, 1)) == pytest.approx((240, 0, 0), abs=20)
