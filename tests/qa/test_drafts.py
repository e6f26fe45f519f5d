import re
from collections import Counter

import pytest

from cluereel.prompts.task_types import load_task_types
from cluereel.schemas.questions import Clue
from cluereel.schemas.writing import Brief, Draft
from cluereel.tasks.qa.drafts import draft_faults, tidied, to_item
from tests.factories import make_script

SCRIPT, TASKS = make_script(), load_task_types()
CLUE = Clue(id="C1", task="causal_reasoning", title="", cites=["V2", "L4"], connection="")
WRONG = ["The oven was cold.", "The flour was damp.", "The rain got in."]
EVENTS = [("S1", "a creak"), ("V2", "a jar is lifted"), ("S3", "a cough"), ("V4", "a tray is hidden")]


def brief(task="causal_reasoning", format="mcq"):
    return Brief(task=TASKS[task], format=format, clue=CLUE if TASKS[task].clue else None)


def draft(wrong=WRONG, kind="near_miss", events=(), **changes):
    fields = {
        "brief": "Q1",
        "cites": ["V2", "L4"],
        "reasoning": "He takes the blue jar, and later wants it kept quiet.",
        "question": "What does the baker want to hide?",
        "answer": "He used the wrong jar.",
        "distractors": [{"text": text, "kind": kind} for text in wrong],
        "events": [{"cite": cite, "text": text} for cite, text in events],
    }
    return tidied(SCRIPT, Draft.model_validate(fields | changes))


@pytest.mark.parametrize(
    ("flawed", "fault"),
    [
        (draft(cites=["V2", "L40"]), "L40 is not an id"),
        (draft(cites=["L1", "S4"]), "both something heard"),
        (draft(cites=["V2", "L3"]), "not neighbours"),
        (draft(wrong=WRONG[:2]), "exactly three"),
        (draft(wrong=[*WRONG[:2], "he used the WRONG jar"]), "exactly three"),
        (draft(wrong=[*WRONG[:2], "D. The rain got in."]), "start with a letter"),
        (draft(kind="silly"), "kind must be one of"),
        (draft(reasoning="So option B is right."), "by letter"),
        (draft(reasoning=" "), "must all be given"),
    ],
)
def test_a_malformed_draft_has_its_fault_named(flawed, fault):
    assert draft_faults(SCRIPT, brief(), draft()) == []
    [found] = draft_faults(SCRIPT, brief(), flawed)
    assert fault in found


def test_perception_needs_sound_and_picture_at_one_moment():
    perception = brief("fine_grained_perception", "open")
    assert draft_faults(SCRIPT, perception, draft(cites=["V2", "L2"])) == []
    assert "overlap" in draft_faults(SCRIPT, perception, draft(cites=["V2", "L3"]))[0]


def test_evidence_times_come_from_the_script_and_an_open_answer_carries_its_reasoning():
    item = to_item(SCRIPT, brief(format="open"), draft(), seed=0)
    assert [(proof.modality, proof.start_s) for proof in item.evidence] == [("visual", 15), ("audio", 47)]
    assert item.answer == f"He used the wrong jar. {draft().reasoning}"
    assert (item.conclusion, item.options) == ("He used the wrong jar.", None)


def test_the_seed_shuffles_the_options_and_leaves_the_id():
    items = [to_item(SCRIPT, brief(), draft(), seed) for seed in range(200)]
    assert all(item.options[item.answer_index] == "He used the wrong jar." for item in items)
    assert min(Counter(item.answer_index for item in items)[position] for position in range(4)) > 30
    assert len({item.id for item in items}) == 1
    assert items[0] == to_item(SCRIPT, brief(), draft(), 0)


def test_an_order_that_the_script_does_not_bear_out_is_refused():
    swapped = [EVENTS[1], EVENTS[0], *EVENTS[2:]]
    assert (
        "V2 must end before S1"
        in draft_faults(SCRIPT, brief("event_sequence_ordering"), draft(events=swapped))[0]
    )


@pytest.mark.parametrize("seed", range(10))
def test_no_single_modality_tells_the_orders_apart(seed):
    item = to_item(SCRIPT, brief("event_sequence_ordering"), draft(events=EVENTS), seed)
    orders = [[item.events[int(n) - 1] for n in re.findall(r"\d", option)] for option in item.options]
    assert orders[item.answer_index] == [text for _, text in EVENTS] != item.events
    assert len(set(item.options)) == 4
    for order in orders:
        assert order.index("a creak") < order.index("a cough")
        assert order.index("a jar is lifted") < order.index("a tray is hidden")


def test_slips_of_spelling_are_mended_but_what_the_video_shows_stays():
    reasoning = "He takes the blue jar (V2), and later wants it kept quiet [L4, V4]."
    assert draft(cites=["v2 (the jar), [L4]"], kind="Near-miss", reasoning=reasoning) == draft()
    assert draft(answer="The engine (V8) fails.").answer == "The engine (V8) fails."


def test_an_open_answer_may_speak_of_a_choice_in_the_video():
    assert draft_faults(SCRIPT, brief(format="open"), draft(reasoning="The jar was his first choice.")) == []


@pytest.mark.parametrize(("end_s", "refused"), [(15.4, False), (16.5, True)])
def test_an_overlap_that_rounding_hides_from_the_writer_leaves_the_order_certain(end_s, refused):
    script = make_script()
    script.sounds[0].end_s = end_s
    assert bool(draft_faults(script, brief("event_sequence_ordering"), draft(events=EVENTS))) == refused
