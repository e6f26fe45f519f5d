import json
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluereel.corpus.dialogues import sample_dialogues
from cluereel.corpus.exporters import export
from cluereel.prompts.phrases import load_phrases
from cluereel.prompts.stream_library import load_queries
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.streaming import Dialogues, Track
from cluereel.store.workspace import Workspace
from cluereel.tasks.stream.responses import for_listener, label_dialogues
from tests.shared import shared
from tests.stream.support import imported, steps, streamed

CHANGES = st.lists(st.integers(0, 600).map(lambda n: n / 10), min_size=1, max_size=8, unique=True).map(sorted)


def test_the_library_has_fifty_different_queries_for_each_tense():
    by_tense = [
        [q for group in groups for q in group.queries] for groups in load_queries().by_tense().values()
    ]
    assert [len(queries) for queries in by_tense] == [50, 50, 50]
    assert len({query for queries in by_tense for query in queries}) == 150


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(CHANGES, min_size=1, max_size=4), st.integers(0, 1000))
def test_samples_keep_the_three_insertion_rules(changes, seed):
    stored = {f"q{n}": [(t, f"q{n} from {t}") for t in times] for n, times in enumerate(changes)}
    tracks = [
        Track(tense="past", queries=[query], responses=responses) for query, responses in stored.items()
    ]
    samples = list(sample_dialogues(Dialogues(duration_s=61, tracks=tracks), "v", 5, seed))
    assert len(samples) == 5
    for turns in samples:
        queries = [(turn["time"], turn["content"]) for turn in turns if turn["role"] == "user"]
        assert 1 <= len(queries) <= 3 and queries[0][0] > 0
        expected = []
        for (asked_s, query), (next_s, _) in pairwise([*queries, (99, "")]):
            in_force = [text for time_s, text in stored[query] if time_s <= asked_s][-1]
            expected += [("user", query, asked_s), ("assistant", in_force, asked_s)]
            expected += [
                ("assistant", text, time_s) for time_s, text in stored[query] if asked_s < time_s < next_s
            ]
        assert [(turn["role"], turn["content"], turn["time"]) for turn in turns] == expected
        assert all(first["time"] <= second["time"] for first, second in pairwise(turns))


def test_a_dialogue_ends_where_a_response_is_missing():
    track = Track(tense="future", queries=["q"], responses=[(0, "a"), (5, None), (9, "b")])
    samples = list(sample_dialogues(Dialogues(duration_s=12, tracks=[track]), "v", 50))
    said = [[turn["content"] for turn in turns if turn.get("prediction")] for turns in samples]
    assert {frozenset(texts) for texts in said} == {frozenset("a"), frozenset("b")}


def test_samples_follow_the_seed():
    dialogues = label_dialogues(
        steps((5, 10, "cut bread"), (20, 30, "toast it")), load_queries(), load_phrases()
    )
    first, more, other = (
        list(sample_dialogues(dialogues, "v", n, seed)) for n, seed in [(30, 0), (60, 0), (30, 1)]
    )
    assert first == more[:30] and first != other
    assert {sum(turn["role"] == "user" for turn in turns) for turns in first} == {1, 2, 3}


def test_responses_are_made_at_each_change_of_their_state():
    dialogues = label_dialogues(
        steps((5, 10, "Cut bread."), (20, 30, "toast it")), load_queries(), load_phrases()
    )
    responses = {track.queries[0]: track.responses for track in dialogues.tracks}
    assert responses["What have I done so far?"] == [
        (0, "Nothing is complete so far."),
        (10, "So far: cut bread."),
        (30, "So far: cut bread; then toast it."),
    ]
    assert [time_s for time_s, _ in responses["What am I doing right now?"]] == [0, 5, 10, 20, 30]
    assert responses["What should I do next?"] == [
        (5, "Next, most likely: toast it."),
        (20, "I expect no further step."),
    ]


@pytest.mark.parametrize(
    ("narration", "listened"),
    [
        ("C opens the door", "You open the door"),
        ("C carries a tray and places it on his lap.", "You carry a tray and place it on your lap."),
        ("C washes plates and cups", "You wash plates and cups"),
        ("C gently presses the dough with her hand", "You gently press the dough with your hand"),
        ("C is tying a knot", "You are tying a knot"),
        ("C ties the bag", "You tie the bag"),
        ("C closes the box", "You close the box"),
        ("C gives man X his cup", "You give man X his cup"),
        ("The woman Y hands C a knife", "The woman Y hands you a knife"),
    ],
)
def test_narration_for_a_listener(narration, listened):
    assert for_listener(narration) == listened


@pytest.mark.parametrize(
    ("format", "relative"),
    [("coin", "coin/COIN.json"), ("ego4d-goalstep", "ego4d_goalstep/goalstep_valid.json")],
)
async def test_real_labels_give_dialogues_without_a_key(tmp_path, format, relative):
    _, timelines = imported(tmp_path, format, shared(f"annotations/{relative}"))
    await streamed(tmp_path, "videollm-online")
    settings = load_settings(overrides={"stream.samples": 20})
    export(Workspace.open(tmp_path / "workspace"), settings, "videollm-online", tmp_path / "out")
    records = [
        r for file in (tmp_path / "out").glob("*/dialogues.json") for r in json.loads(file.read_text())
    ]
    assert Counter(record["video_uid"] for record in records) == dict.fromkeys(timelines, 20)
    confirmed = 0
    for record in records:
        for turn in record["conversation"]:
            if turn["content"].startswith("Right now: "):
                events = timelines[record["video_uid"]].events
                under_way = [
                    e.text.lower().rstrip(".") for e in events if e.start_s <= turn["time"] < e.end_s
                ]
                assert set(turn["content"][11:-1].lower().split("; ")) <= set(under_way)
                confirmed += 1
    assert confirmed > 100


async def test_bare_class_labels_are_refused(tmp_path):
    imported(tmp_path, "thumos14", shared("annotations/thumos14/GolfSwing_val.txt"))
    imported(tmp_path, "csv", "video,start,end,text\na,1,5,Diving\na,7,9,HighJump\n", "labels.csv")
    summary, _ = await streamed(tmp_path, "videollm-online")
    assert summary.recipes["videollm-online"].refusals == {
        "bare class labels are too thin, and invite invention": summary.videos
    }
    assert not list(tmp_path.glob("workspace/videos/*/dialogues.json"))
