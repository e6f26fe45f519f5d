import numpy as np

from cluereel.media.transitions import find_transitions

FIRST, SECOND = np.random.default_rng(0).uniform(30, 220, (2, 9, 16)).repeat(4, 1).repeat(4, 2)


def film(*middle):
    return [*[FIRST] * 16, *middle, *[SECOND] * 16]


def test_a_fade_through_black_is_found_at_its_darkest():
    assert find_transitions(film(FIRST * 0.5, FIRST * 0, SECOND * 0.5), []) == [4.25]


def test_a_dissolve_is_found_at_its_middle():
    mixes = [FIRST * (1 - share) + SECOND * share for share in (0.25, 0.5, 0.75)]
    assert find_transitions(film(*mixes), []) == [4.25]


def test_a_known_cut_is_not_found_again():
    assert find_transitions(film(), [4.0]) == []


def test_a_pan_a_black_screen_and_nothing_have_no_transition():
    assert find_transitions([np.roll(FIRST, n, axis=1) for n in range(40)], []) == []
    assert find_transitions([FIRST * 0] * 40, []) == []
    assert find_transitions([], []) == []
