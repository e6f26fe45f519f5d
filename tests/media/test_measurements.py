"""Cuts, motion and signatures."""

import pytest
from scenedetect import AdaptiveDetector, detect

from cluereel.media.decode import decode
from cluereel.media.scenes import scene_lengths_s
from cluereel.schemas.settings.filters import FilterSettings
from cluereel.schemas.settings.media import MediaSettings
from tests.clips import make_clip, run_ffmpeg
from tests.shared import shared

FAST = ["-c:v", "libx264", "-preset", "ultrafast"]


@pytest.fixture
def look(tmp_path):
    """Decodes a video, after passing it through ffmpeg if options are given."""

    def look(video, *options):
        if options:
            run_ffmpeg("-i", video, *FAST, *options, video := tmp_path / "changed.mkv")
        return decode(video, tmp_path, MediaSettings())

    return look


def test_cuts_agree_with_stock_pyscenedetect(look):
    video = shared("videos/w3c_keyboard_clean.mp4")
    stock_s = [start.get_seconds() for start, _ in detect(str(video), AdaptiveDetector())[1:]]
    assert len(stock_s) > 3
    assert look(video).measurements.cuts_s == pytest.approx(stock_s, abs=0.05)


@pytest.mark.parametrize(
    ("cuts_s", "lengths_s"), [([], [10]), ([1, 5], [5, 5]), ([4, 4.5, 5, 9], [4, 6]), ([0.5, 1, 1.5], [10])]
)
def test_short_scenes_are_merged(cuts_s, lengths_s):
    assert scene_lengths_s(cuts_s, 10, merge_below_s=2) == lengths_s


@pytest.mark.parametrize(
    ("change", "moving"),
    [
        ("null", True),
        ("fps=1/2,fps=10", False),  # A new slide every two seconds.
        ("trim=end_frame=1,tpad=stop_duration=12:stop_mode=clone,noise=alls=12:allf=t", False),
        ("trim=end=2,tpad=stop_duration=10:stop_mode=clone", False),
    ],
)
def test_slides_and_frozen_pictures_do_not_move(look, tmp_path, change, moving):
    motion = look(make_clip(tmp_path / "a.mp4", 12, size=(320, 180)), "-vf", change).measurements.motion
    assert (motion >= FilterSettings().min_motion) == moving


def test_a_talking_head_moves(look):
    assert look(shared("videos/accented_selfie.mp4")).measurements.motion > 2 * FilterSettings().min_motion
