import pytest

from cluereel.schemas.questions import Evidence, Item
from cluereel.schemas.settings.checks import CheckSettings
from cluereel.tasks.check.rules import all_rules

HEARD = Evidence(id="L1", start_s=0, end_s=2, modality="audio", text="The V8 leaves at 10:30.")
SEEN = Evidence(id="V1", start_s=0, end_s=9, modality="visual", text="A cook lifts a jar.")
OPTIONS = ["A blue glass jar", "A wooden spoon", "A roll of tape", "An iron tray"]


def rejections(question="What does the cook hold as he speaks?", options=OPTIONS, settings=None, **fields):
    defaults = {"answer": options[0], "answer_index": 0, "format": "mcq"} if options else {"format": "open"}
    fields = {"evidence": [HEARD, SEEN], **defaults, **fields}
    item = Item(video_id="v", task="t", question=question, options=options, **fields)
    verdicts = [rule(item, settings or CheckSettings()) for rule in all_rules()]
    return [verdict.check for verdict in verdicts if verdict.outcome == "reject"]


@pytest.mark.parametrize(
    "question",
    [
        "What does he hold at 01:23?",
        "What does he hold at 45 seconds?",
        "What does he hold at the 45-second mark?",
        "What does he hold during L3?",
        "What does he hold in segment 4?",
        "According to the script, what does he hold?",
        "What does he hold in the visual description?",
    ],
)
def test_talk_of_times_ids_and_the_script_is_rejected(question):
    assert rejections(question) == ["text"]


@pytest.mark.parametrize(
    "question",
    [
        "What does he hold when he says that the V8 leaves at 10:30?",
        "What does he hold in the second shot of the kitchen?",
        "What does he hold after waiting 5 seconds?",
    ],
)
def test_what_belongs_to_the_video_may_be_named(question):
    assert rejections(question) == []


@pytest.mark.parametrize(
    ("options", "check"),
    [
        (["A jar", "a  jar.", "A cup", "A pan"], "options"),
        (["A blue glass jar", "A wooden spoon", "A roll of tape", "None of the above"], "options"),
        (["A blue glass jar from the very top shelf", *OPTIONS[1:]], "length"),
        (["Jar", "A long wooden spoon", "A thick roll of tape", "A dented iron tray"], "length"),
        (["The cook speaks", *OPTIONS[1:]], "wording"),
        (
            ["A blue jar", "A small wooden spoon", "A large wooden spoon", "A bent wooden spoon"],
            "odd_one_out",
        ),
        (["Nothing at all", *OPTIONS[1:]], "odd_one_out"),
        (["Two jars", "3 jars", "4 spoons", "5 trays"], "odd_one_out"),
    ],
)
def test_options_that_give_the_answer_away(options, check):
    assert rejections(options=options) == [check]


def test_short_options_and_orders_are_no_giveaway():
    assert rejections(options=["Turquoise", "Red", "Tan", "Blue"]) == []
    orders = ["(2) → (1) → (3)", "(1) → (3) → (2)", "(3) → (2) → (1)", "(3) → (1) → (2)"]
    assert rejections("Order these.\n(1) a\n(2) b\n(3) c", orders, events=["a", "b", "c"]) == []


def test_a_key_outside_the_options_is_rejected():
    assert "options" in rejections(answer_index=7)
    assert "options" in rejections(answer="A red glass jar")


def test_an_open_answer_must_add_to_its_question():
    why = "He is seen lifting it."
    question = "Which blue jar does he hold?"
    assert rejections(question, None, answer=f"The blue jar. {why}", reasoning=why) == ["wording"]
    assert rejections(question, None, answer=f"The tall one. {why}", reasoning=why) == []


def test_evidence_must_hold_both_modalities():
    assert rejections(evidence=[SEEN]) == ["evidence"]


def test_thresholds_come_from_settings():
    options = ["A blue glass jar from the very top shelf", *OPTIONS[1:]]
    assert rejections(options=options, settings=CheckSettings(max_length_ratio=3)) == []


def test_the_explanation_of_a_multiple_choice_item_is_exported_so_it_is_checked_too():
    assert rejections(reasoning="L3 is spoken at 00:32.") == ["text"]
