"""Which videos share footage."""

import random

import pytest

from cluereel.media.decode import decode
from cluereel.media.lookup import HashIndex, anchors
from cluereel.media.overlap import overlaps
from cluereel.schemas.measurements import Signature
from cluereel.schemas.settings.media import MediaSettings
from tests.clips import make_clip, run_ffmpeg
from tests.shared import shared

FAST = ["-c:v", "libx264", "-preset", "ultrafast"]
STILL = ["-vf", "trim=end_frame=1,tpad=stop_duration=20:stop_mode=clone"]


@pytest.fixture
def look(tmp_path):
    """A video's signature, after passing it through ffmpeg if options are given."""

    def look(video, *options):
        if options:
            run_ffmpeg("-i", video, *options, *FAST, video := tmp_path / "changed.mkv")
        return decode(video, tmp_path, MediaSettings()).signature

    return look


def found(signature, **stored):
    index = HashIndex()
    for name, other in stored.items():
        index.add([(name, anchors(other))])
    return {overlap.video_id: overlap for overlap in overlaps(signature, index, stored.get)}


def test_a_copy_is_a_duplicate_and_an_excerpt_only_shares_footage(look):
    original = look(video := shared("videos/bunny_silent_track.mp4"))
    copy = look(video, "-vf", "scale=180:120,fps=12,eq=brightness=0.05", "-crf", 36)
    assert found(copy, a=original)["a"].is_copy
    excerpt = found(look(video, "-ss", 1.13, "-t", 8), a=original)["a"]
    assert excerpt.of_shorter > 0.9 and not excerpt.is_copy
    assert not found(look(shared("videos/nasa_webb_multistream.mp4")), a=original)


@pytest.mark.parametrize(
    "change",
    [
        "hflip",
        "pad=160:284:-1:-1",
        "hflip,scale=120:68,pad=160:120:10:30:white",
        "split[a][b];[a]scale=4:8,scale=160:284,gblur=12[a];[a][b]overlay=0:98",
    ],
)
def test_an_excerpt_is_found_whichever_came_first(look, tmp_path, change):
    whole = look(video := make_clip(tmp_path / "a.mp4", 40, seed=1))
    other = look(make_clip(tmp_path / "b.mp4", 12, seed=2))
    excerpt = look(video, "-ss", 17.4, "-t", 10, "-vf", change, "-an")
    assert set(found(excerpt, whole=whole, other=other)) == {"whole"}
    assert set(found(whole, excerpt=excerpt, other=other)) == {"excerpt"}


def test_one_border_does_not_join_two_scenes(look):
    frame = ("-an", "-vf", "scale=240:100,pad=iw+60:ih+40:15:25:0xE0E0F0")
    first = look(shared("videos/tears_of_steel_av1_noaudio.webm"), "-ss", 0.83, "-t", 15, *frame)
    assert not found(
        look(shared("videos/tears_of_steel_battle.webm"), "-ss", 47.03, "-t", 10, *frame), a=first
    )


def test_a_compilation_keeps_every_match_but_a_short_opening_is_none():
    bits = random.Random(0).getrandbits
    first, second, third, own = ([bits(64) for _ in range(240)] for _ in range(4))
    stored = {
        name: Signature(hashes=h) for name, h in (("first", first), ("second", second), ("third", third))
    }
    matches = found(Signature(hashes=third[:20] + first[50:90] + own + second[100:180]), **stored)
    assert {name: overlap.seconds for name, overlap in matches.items()} == pytest.approx(
        {"first": 10, "second": 20}, abs=0.6
    )


def test_one_fixed_picture_matches_only_with_the_same_sound(look, tmp_path):
    first, other = (make_clip(tmp_path / f"{seed}.mp4", 20, seed) for seed in (1, 2))
    original = look(first, *STILL)
    assert found(look(first, *STILL, "-ss", 7.1, "-t", 10), a=original)
    assert not found(look(first, "-i", other, "-map", "0:v", "-map", "1:a", *STILL), a=original)


def test_the_index_finds_one_among_many_videos_added_one_by_one():
    bits = random.Random(0).getrandbits
    videos = {str(n): Signature(hashes=[bits(64) for _ in range(100)]) for n in range(500)}
    noisy = [value ^ (bits(64) & bits(64) & bits(64) & bits(64)) for value in videos["7"].hashes]
    assert set(found(Signature(hashes=noisy), **videos)) == {"7"}
