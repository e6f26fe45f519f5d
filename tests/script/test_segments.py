import math
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from cluereel.schemas.script import Span
from cluereel.tasks.script.segments import plan_shots, segment
from cluereel.tasks.script.windows import windows


@st.composite
def videos(draw):
    duration_s = draw(st.integers(3, 2000)) / 10
    times = st.integers(0, int(duration_s * 10) - 1).map(lambda tenths: tenths / 10)
    lines = [
        Span(start_s=start, end_s=min(duration_s, start + length))
        for start, length in draw(st.lists(st.tuples(times, st.floats(0.2, 40)), max_size=25))
    ]
    return duration_s, lines, draw(st.lists(times, max_size=40))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(videos())
def test_segments_tile_the_video_and_split_no_line_and_shots_hold_no_cut(video):
    duration_s, lines, cuts_s = video
    segments = segment(duration_s, lines, cuts_s, 15)
    shots = [shot for part in plan_shots(segments, cuts_s, 8) for shot in part]
    assert (segments[0].start_s, segments[-1].end_s) == (0, duration_s)
    assert all(first.end_s == second.start_s for first, second in pairwise(segments))
    assert all(part.duration_s >= min(0.999, duration_s) for part in segments)
    assert not any(shot.start_s < cut_s < shot.end_s for shot in shots for cut_s in cuts_s)
    frames = [n for shot in shots for n in range(math.ceil(shot.start_s), math.ceil(shot.end_s))]
    assert frames == list(range(math.ceil(duration_s)))
    assert not any(line.start_s < part.start_s < line.end_s for line in lines for part in segments)
    assert all(shot.duration_s <= 8.02 for shot in shots)
    assert [shot.id for shot in shots] == [f"V{n + 1}" for n in range(len(shots))]


def test_a_video_without_speech_or_cuts_gets_even_segments():
    assert [part.end_s for part in segment(60, [], [], 15)] == [15, 30, 45, 60]


def test_boundaries_move_to_nearby_cuts():
    assert [part.end_s for part in segment(45, [], [5.0, 13.2, 31.7], 15)] == [13.2, 31.7, 45]


def test_a_cut_inside_a_line_is_a_shot_boundary_but_no_segment_boundary():
    segments = segment(30, [Span(start_s=13, end_s=16)], [15.0], 15)
    assert [part.end_s for part in segments] == [16, 30]
    assert [shot.start_s for part in plan_shots(segments, [15.0], 8) for shot in part if shot.after_cut] == [
        15
    ]


def test_windows_are_even_and_a_video_near_the_limit_stays_whole():
    assert [window.end_s for window in windows(1500.5, 600)] == [500, 1000, 1500.5]
    assert len(windows(610, 600)) == 1
