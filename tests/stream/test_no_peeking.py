import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluereel.prompts.loader import Prompts
from cluereel.prompts.phrases import load_phrases
from cluereel.prompts.stream_library import load_recipe
from cluereel.schemas.questions import Evidence, Item
from cluereel.schemas.script import Entity, Line, Script, Shot, Sound
from cluereel.schemas.settings.stream import StreamSettings
from cluereel.schemas.streaming import Brief, StreamDraft
from cluereel.schemas.timeline import Timeline
from cluereel.tasks.stream.drafts import Drafting
from cluereel.tasks.stream.privacy import private_detail
from cluereel.tasks.stream.timing import cut_view, no_peeking, view_checks
from tests.factories import make_script

QUERY_S = 30
TEXTS = st.text("abc ", min_size=1, max_size=6)
WHO = st.sampled_from(["E1", "E2", "E3"])


def events(least_end_s, most_end_s):
    """Whole seconds, so that ties and exact edges are common. Any of them may start before the query."""
    ends = st.integers(least_end_s, most_end_s)
    spans = ends.flatmap(lambda end: st.tuples(st.integers(0, end), st.just(end)))
    return st.lists(st.tuples(spans, st.sampled_from("LSV"), TEXTS, WHO), max_size=8)


def script_of(rows, summary):
    """Numbered by start, as real scripts are."""
    script = Script(video_id="v", duration_s=60 + len(summary), summary=summary)
    script.entities = [
        Entity(id=f"E{n}", name=f"E{n}", kind="person", description=summary) for n in (1, 2, 3)
    ]
    for n, ((start_s, end_s), kind, text, who) in enumerate(sorted(rows)):
        fields = {"id": f"{kind}{n}", "start_s": start_s, "end_s": end_s, "text": text}
        if kind == "L":
            script.lines.append(Line(**fields, speaker=who, speaker_id=who))
        elif kind == "S":
            script.sounds.append(Sound(**fields))
        else:
            script.shots.append(Shot(**fields, entity_ids=[who], after_cut=True))
    return script


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(events(0, QUERY_S), events(QUERY_S + 1, 60), TEXTS, st.sampled_from(["both", "audio", "visual"]))
def test_nothing_after_the_query_time_changes_the_cut_view(past, future, summary, senses):
    with_future = cut_view(Timeline.of(script_of(past + future, summary)), QUERY_S, senses)
    assert with_future == cut_view(Timeline.of(script_of(past, "")), QUERY_S, senses)
    assert senses != "both" or len(with_future.passages) == len(past)


def test_a_voice_is_named_only_once_its_owner_has_been_seen():
    view = cut_view(Timeline.of(make_script()), 25)
    assert [(p.id, p.speaker) for p in view.passages if p.speaker] == [
        ("L1", "Unknown"),
        ("L2", "Bearded Baker"),
    ]
    assert "blue jar" not in view.model_dump_json() and "spoils" not in view.model_dump_json()


@pytest.mark.parametrize(
    ("query_s", "response_s", "outcome"),
    [
        (10, None, "pass"),
        (9.9, None, "reject"),
        (2, 10, "pass"),
        (2, 9, "reject"),
        (12, 11, "reject"),
        (None, None, "reject"),
    ],
)
def test_evidence_must_end_by_the_time_the_answer_is_due(query_s, response_s, outcome):
    proof = Evidence(start_s=5, end_s=10, modality="visual", text="x")
    item = Item(video_id="v", task="t", format="open", question="q", answer="a", evidence=[proof])
    assert (
        no_peeking(item.model_copy(update={"query_s": query_s, "response_s": response_s})).outcome == outcome
    )


@pytest.mark.parametrize(
    ("task", "cites", "asked_after", "outcome", "fault"),
    [
        ("action_sequence", ["V2"], "V2", [], None),
        ("action_sequence", ["V2"], "L2", [], "must be over"),
        ("episodic_memory", ["V1"], "V3", [], None),
        ("episodic_memory", ["V1"], "V2", [], "20 s after"),
        ("clue_reveal", ["V1", "V3"], "V2", [], None),
        ("clue_reveal", ["V3"], "L3", [], "before its last cited event starts"),
        ("hallucination_detection", ["V1", "V3"], "V2", [], "before any cited event"),
        ("future_prediction", ["V2"], "", ["V3"], None),
        ("future_prediction", ["V2"], "", ["L2"], "outcome that starts after"),
        ("object_recognition", ["L2"], "", [], "something seen"),
        ("object_recognition", ["V9"], "", [], "V9 is not an id"),
    ],
)
def test_a_draft_must_keep_its_timing(task, cites, asked_after, outcome, fault):
    drafting = Drafting("v", "ovo-bench", Timeline.of(make_script()), StreamSettings(), load_phrases())
    words = {
        "question": "q",
        "answer": "a",
        "distractors": ["b", "c", "d"],
        "refers_back": False,
        "link": None,
    }
    draft = StreamDraft(number=1, cites=cites, asked_after=asked_after, outcome=outcome, **words)
    faults = drafting.faults(Brief(task=load_recipe("ovo-bench").tasks[task]), draft)
    assert (len(faults) == 1 and fault in faults[0]) if fault else not faults


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Call (415) 555-0132 now", "a phone number"),
        ("It says +44 20 7946 0958", "a phone number"),
        ("Write to ann@example.org", "an e-mail address"),
        ("She lives at 221B Baker Street", "a street address"),
        ("The card reads 4111 1111 1111 1111", "a card number"),
        ("It is 102-98 in 2019-2020, after 1,500,000 views", None),
        ("Add 2 Large Eggs and drive 400 m @ dawn", None),
    ],
)
def test_private_details(text, found):
    assert private_detail(text) == found


def test_a_changing_question_takes_no_rewording_of_an_answer_as_its_wrong_option():
    drafting = Drafting("v", "rtv-bench", Timeline.of(make_script()), StreamSettings(), load_phrases())
    task = load_recipe("rtv-bench").tasks["visual_perception"]
    answers, wrong = ["A blue jar", "A spoon", "A tray"], ["The spoon", "The tray", "A whisk"]
    same = {"asked_after": "", "outcome": [], "question": "q", "refers_back": False, "link": None}
    written = [
        (
            Brief(number=n, task=task, group=1, level=2),
            StreamDraft(number=n, cites=[f"V{n}"], answer=answer, distractors=wrong, **same),
        )
        for n, answer in enumerate(answers, 2)
    ]
    assert sorted(drafting.items(written)[2].options) == [*answers, "A whisk"]


def test_the_judge_of_a_question_on_the_picture_looks_for_a_second_right_option():
    item = Item(video_id="v", task="t", format="mcq", question="q", answer="a", query_s=30)
    task = load_recipe("ovo-bench").tasks["object_recognition"]
    cut = view_checks(Timeline.of(make_script()), item, task)[-1]
    assert (cut.must, cut.view.senses) == ("succeed", "visual")
    assert "both fully right" in Prompts().render(
        "check/answer", view=cut.view, questions=[], must_answer=False
    )
