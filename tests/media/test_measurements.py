"""Cuts, motion and signatures."""

import random

import pytest
from scenedetect import AdaptiveDetector, detect

from cluereel.media.decode import decode
from cluereel.media.lookup import HashIndex, anchors
from cluereel.media.scenes import scene_lengths_s
from cluereel.media.signature import MIN_SHARED, shared_share
from cluereel.schemas.measurements import Signature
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


def same_footage(first, second):
    index = HashIndex()
    index.add("first", anchors(first.signature))
    found = index.candidates(second.signature) == ["first"]
    return found and shared_share(second.signature, first.signature) >= MIN_SHARED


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


def test_copies_of_real_footage_match_and_excerpts_do_not(look):
    video = shared("videos/bunny_silent_track.mp4")
    original = look(video)
    assert same_footage(original, look(video, "-vf", "scale=180:120,fps=12,eq=brightness=0.05", "-crf", 36))
    assert same_footage(original, look(video, "-ss", 1.13, "-t", 11.6))
    assert not same_footage(original, look(video, "-t", 8))
    assert not same_footage(original, look(shared("videos/nasa_webb_multistream.mp4")))


def test_one_fixed_picture_matches_only_with_the_same_sound(look, tmp_path):
    first, other = (make_clip(tmp_path / f"{seed}.mp4", 20, seed) for seed in (1, 2))
    still = ["-vf", "trim=end_frame=1,tpad=stop_duration=20:stop_mode=clone"]
    original = look(first, *still)
    assert same_footage(original, look(first, *still, "-ss", 2))
    run_ffmpeg(
        "-i", first, "-i", other, "-map", "0:v", "-map", "1:a", "-c", "copy", dubbed := tmp_path / "b.mp4"
    )
    assert not same_footage(original, look(dubbed, *still))


def test_the_index_finds_one_among_many_videos():
    bits = random.Random(0).getrandbits
    videos = [Signature(hashes=[bits(64) for _ in range(100)]) for _ in range(2000)]
    index = HashIndex()
    for number, video in enumerate(videos):
        index.add(str(number), anchors(video))
    noisy = Signature(
        hashes=[value ^ (bits(64) & bits(64) & bits(64) & bits(64)) for value in videos[7].hashes]
    )
    assert index.candidates(noisy) == ["7"]
