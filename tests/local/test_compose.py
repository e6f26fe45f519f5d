"""Composed questions are right by construction, whatever the timeline."""

from hypothesis import given, settings
from hypothesis import strategies as st

from cluereel.schemas.script import Line, Script, Segment, Shot
from cluereel.schemas.settings.load import load_settings
from cluereel.tasks.qa.compose import compose_questions

SEEN = ["red barn", "green tractor", "white swan", "rusty bridge", "tall cactus", "pink cake", "grey wolf"]
SAID = ["Bring my other coat", "Who moved those keys", "Dinner starts at eight", "Nobody told us anything"]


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
def test_each_answer_fits_its_own_cue_and_no_other(seen, starts_s):
    script = script_of(seen, starts_s)
    items = compose_questions(script, load_settings(overrides={"qa.per_video": 20}))
    assert all(item.state == "draft" for item in items)
    for item in (item for item in items if not item.events):

        def fits(answer, told=item.question):
            [line] = [line for line in script.lines if line.text[:-1] in told + answer]
            shots = [shot for shot in script.shots if shot.text[2:-1] in told + answer]
            return all(shot.overlap_s(line) > 0 for shot in (shots[:1] if "first cut" in told else shots))

        answers = [other.conclusion for other in items if other.family == item.family]
        assert [answer for answer in answers if fits(answer)] == [item.conclusion]


def test_a_picture_that_comes_twice_is_never_a_cue():
    script = script_of(["red barn", "white swan"] * 3 + ["red barn"], [1, 3, 5, 1])
    items = compose_questions(script, load_settings())
    assert items and all("video shows" not in item.question for item in items)
