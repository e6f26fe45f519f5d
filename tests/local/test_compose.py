"""Composed questions are right by construction, whatever the timeline."""

from hypothesis import given, settings
from hypothesis import strategies as st

from cluereel.schemas.script import Line, Script, Segment, Shot
from cluereel.schemas.settings.load import load_settings
from cluereel.tasks.qa.compose import compose_questions

SEEN = ["red barn", "green tractor", "white swan", "rusty bridge", "tall cactus", "pink cake", "grey wolf"]
SAID = ["Bring my other coat", "Who moved those keys", "Dinner starts at eight", "Nobody told us anything"]
ALL_MULTIPLE_CHOICE = load_settings(overrides={"qa.mcq_share": 1})


def script_of(seen, starts_s):
    shots = [
        Shot(id=f"V{n + 1}", start_s=6 * n, end_s=6 * n + 6, text=f"A {subject}.", after_cut=n > 0)
        for n, subject in enumerate(seen)
    ]
    lines = [
        Line(id=f"L{n + 1}", start_s=10 * n + start_s, end_s=10 * n + start_s + 2.5, text=f"{SAID[n]}.")
        for n, start_s in enumerate(starts_s)
    ]
    whole = [Segment(number=1, start_s=0, end_s=42)]
    return Script(video_id="v", duration_s=42, segments=whole, shots=shots, lines=lines)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.permutations(SEEN), st.lists(st.floats(0, 7), min_size=4, max_size=4))
def test_the_right_option_and_no_other_fits_the_moment(seen, starts_s):
    script = script_of(seen, starts_s)
    for item in compose_questions(script, ALL_MULTIPLE_CHOICE):
        if item.task == "event_sequence_ordering":
            assert [proof.start_s for proof in item.evidence] == sorted(p.start_s for p in item.evidence)
            continue

        def fits(option, told=item.question):
            [line] = [line for line in script.lines if line.text[:-1] in told + option]
            shots = [shot for shot in script.shots if shot.text[2:-1] in told + option]
            return all(shot.overlap_s(line) > 0 for shot in shots)

        assert [option for option in item.options if fits(option)] == [item.answer]


def test_a_picture_that_comes_twice_is_never_a_cue():
    script = script_of(["red barn", "white swan"] * 3 + ["red barn"], [1, 3, 5, 1])
    items = compose_questions(script, load_settings())
    assert items and all("video shows" not in item.question for item in items)
