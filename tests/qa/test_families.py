import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluereel.prompts.task_types import load_task_types
from cluereel.schemas.questions import Clue
from cluereel.schemas.script import Action, Line, Span
from cluereel.schemas.settings.qa import QaSettings
from cluereel.schemas.writing import Brief, Family
from cluereel.tasks.qa.families import as_multiple_choice, family_faults, items_of, tidied, with_reserves
from cluereel.tasks.qa.timing import linked, occurrences
from tests.factories import make_script

SCRIPT, TASKS = make_script(), load_task_types()
CLUE = Clue(id="C1", task="causal_reasoning", title="", cites=["V2", "L4"], connection="")
MEMBERS = [
    ("L1", '"never"', "V1", "Kneading dough."),
    ("L2", '"keep"', "V2", "Lifting a blue jar."),
    ("L3", '"meant"', "V3", "Tasting from a spoon."),
    ("L4", '"needs"', "V4", "Hiding a tray."),
]


def brief(task="fine_grained_perception"):
    return Brief(task=TASKS[task], clue=CLUE if TASKS[task].clue else None)


def family(first=None, members=MEMBERS, events=(), **changes):
    """`first` changes the first member."""
    written = [
        {
            "cue_id": id,
            "cue": cue,
            "at": [at],
            "elsewhere": [],
            "answer": answer,
            "reasoning": "It is seen then.",
        }
        for id, cue, at, answer in members
    ]
    written[0] |= first or {}
    fields = {
        "brief": "Q1",
        "link": "while",
        "question": "What is he doing as he says {cue}?",
        "members": written,
    }
    fields["events"] = [{"cite": cite, "text": text} for cite, text in events]
    return tidied(
        SCRIPT,
        brief("event_sequence_ordering") if events else brief(),
        Family.model_validate(fields | changes),
    )


def items(written, task="fine_grained_perception", script=SCRIPT, **qa):
    assert family_faults(script, brief(task), written) == []
    return items_of(script, brief(task), written, QaSettings(**qa))


def test_each_answer_is_the_key_for_one_cue_among_the_same_options():
    members = items(family())
    forms = [as_multiple_choice(item, 0) for item in members]
    assert {item.family for item in (*members, *forms)} == {members[0].family}
    assert {frozenset(form.options) for form in forms} == {frozenset(answer for *_, answer in MEMBERS)}
    assert [form.options[form.answer_index] for form in forms] == [answer for *_, answer in MEMBERS]
    assert members[1].question == 'What is he doing as he says "keep"?'
    assert members[1].answer == "Lifting a blue jar. It is seen then."
    assert [(proof.modality, proof.start_s) for proof in members[1].evidence] == [
        ("visual", 15),
        ("audio", 17),
    ]


def test_a_family_of_three_has_no_multiple_choice_form():
    members = items(family(members=MEMBERS[:3]))
    assert not members[0].distractors


def test_the_seed_shuffles_the_options_and_leaves_the_id():
    members = items(family())
    forms = [as_multiple_choice(members[0], seed) for seed in range(40)]
    assert {form.answer_index for form in forms} == {0, 1, 2, 3} and len({form.id for form in forms}) == 1


@pytest.mark.parametrize(
    ("flawed", "fault"),
    [
        (family({"at": ["V40"]}), "V40 is not an id"),
        (family({"cue": '"Keep"'}), "different cue"),
        (family({"answer": "lifting a blue jar"}), "differs from the others"),
        (family(members=MEMBERS[:1]), "Give 4 members"),
        (family(question="What is he doing?"), "must hold {cue}"),
        (family(link="after"), 'needs the link "while"'),
    ],
)
def test_a_malformed_family_has_its_fault_named(flawed, fault):
    [found] = family_faults(SCRIPT, brief(), flawed)
    assert fault in found


@pytest.mark.parametrize(
    ("first", "check", "reason"),
    [
        ({"at": ["S1"]}, "evidence", "different senses"),
        ({"cue": '"on Tuesdays"'}, "evidence", "does not quote L1"),
        ({"cue": '"ever"'}, "evidence", "does not quote L1"),
        ({"cue": "“the”"}, "evidence", "more than once"),
        ({"at": ["V6"]}, "timing", "V6 is not surely during L1"),
    ],
)
def test_a_member_whose_evidence_does_not_hold_is_rejected_alone(first, check, reason):
    flawed, *others = items(family(first))
    assert (flawed.state, flawed.checks[0].check) == ("rejected", check) and reason in flawed.checks[0].reason
    assert {item.state for item in others} == {"draft"}


def test_an_answer_that_also_fits_another_cue_is_not_its_wrong_option():
    assert [len(item.distractors) for item in items(family({"at": ["V1", "V2", "V6"]}))] == [3, 0, 3, 3]


@pytest.mark.parametrize(("other_cue", "held"), [('"enough"', 1), ('"the"', 0), ("", 0)])
def test_a_second_cue_is_held_in_reserve_if_its_evidence_holds(other_cue, held):
    made = with_reserves(SCRIPT, brief(), family({"other_cue": other_cue}), QaSettings())
    assert made[:4] == items(family()) and len(made) == 4 + held
    for reserve in made[4:]:
        assert (reserve.state, reserve.repair_of, reserve.family) == ("reserve", made[0].id, made[0].family)
        assert (reserve.question, reserve.answer) == ('What is he doing as he says "enough"?', made[0].answer)


def test_a_two_step_question_reaches_across_segments():
    near, far = (items(family({"elsewhere": [id]}), "causal_reasoning")[0] for id in ("V2", "V3"))
    assert (near.state, far.state) == ("rejected", "draft")


@pytest.mark.parametrize(
    ("link", "start_s", "accepted"),
    [("while", 8, True), ("while", 10.1, False), ("after", 12.1, True), ("after", 11.9, False),
     ("after", 14.5, False), ("before", 4.9, True), ("before", 5.5, False), ("before", 12.1, False)],
)  # fmt: skip
def test_a_link_needs_more_than_the_timing_margin(link, start_s, accepted):
    action = Action(id="A1", start_s=start_s, end_s=start_s + 3, text="")
    assert linked(SCRIPT.sounds[0], action, link, 1.0) == accepted  # The sound runs from 9 to 11 s.


spans = st.tuples(st.floats(0, 10), st.floats(0.2, 6)).map(lambda t: Span(start_s=t[0], end_s=t[0] + t[1]))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(spans, spans, st.sampled_from(["while", "before", "after"]), st.floats(-1, 1))
def test_an_accepted_link_survives_any_error_within_the_margin(cue, moment, link, error_s):
    start_s, end_s = moment.start_s + error_s, moment.end_s + error_s
    holds = {
        "while": start_s < cue.end_s and cue.start_s < end_s,
        "before": end_s < cue.start_s,
        "after": start_s > cue.end_s,
    }
    assert not linked(cue, moment, link, 1.0 + 1e-9) or holds[link]


def test_the_first_cut_after_a_word_is_the_one_that_ends_its_shot():
    cuts = [(id, cue, f"{at} V{int(at[1]) + 1}", answer) for id, cue, at, answer in MEMBERS]
    written = family({"at": ["V5", "V6"]}, members=cuts, link="after")
    assert [item.state for item in items(written, "scene_transformation_detection")] == [
        "rejected",
        *["draft"] * 3,
    ]


def test_a_word_is_found_in_a_language_without_spaces():
    line = Line(id="L1", start_s=0, end_s=4, text="我们其实不想出门。")
    assert occurrences(line, "其实") == [Span(start_s=1, end_s=2)]


def ordering(cues=("S1", "S2", "S3", "S4")):
    script = make_script()
    for n, shot in enumerate(script.shots[:3]):
        shot.actions = [Action(id=f"A{n + 1}", start_s=shot.end_s - 2, end_s=shot.end_s, text="")]
    events = [("A1", "flour spills"), ("A3", "a spoon falls")]
    members = [(id, script.events()[id].text, "", "") for id in cues]
    written = family(members=members, events=events, question="In what order do these happen?")
    return items(written, "event_sequence_ordering", script)


def test_orders_differ_only_in_which_side_of_its_event_each_cue_falls():
    sides = []
    for item in ordering():
        form = as_multiple_choice(item, 0)
        orders = [[item.events[int(n) - 1] for n in re.findall(r"\d", option)] for option in form.options]
        places = [(order.index("Flour spills"), order.index("A spoon falls")) for order in orders]
        assert item.state == "draft" and sorted(places) == [(0, 2), (0, 3), (1, 2), (1, 3)]
        sides.append(places[form.answer_index])
    assert sides == [(1, 3), (1, 2), (0, 3), (0, 2)]


def test_cues_on_the_same_side_give_no_options():
    assert not ordering(("S1", "S2", "S4", "S5"))[0].distractors


def test_slips_of_spelling_are_mended_but_what_the_video_shows_stays():
    assert (
        family({"cue_id": "[l1]", "at": ["v1 (the table)"], "answer": "A. Kneading dough (V1)."}) == family()
    )
    assert family({"answer": "The engine (V8) fails."}).members[0].answer == "The engine (V8) fails."
