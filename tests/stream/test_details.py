"""Streaming details are stored, exported and hashed as release 0.1.0 did it."""

import json

from cluereel.schemas.decisions import content_hash
from cluereel.schemas.questions import Item

STORED = {
    "video_id": "v",
    "task": "t",
    "format": "open",
    "question": "Q?",
    "answer": "A",
    "recipe": "svbench",
    "query_s": 9.0,
    "details": {
        "group": "svbench 1",
        "turn": 0,
        "refers_back": True,
        "level": 0,
        "subject": "Event",
        "clip": {"start_s": 0.0, "end_s": 9.0},
        "label": 0,
        "prediction": True,
        "outcome": [{"start_s": 9.0, "end_s": 12.5, "id": "V2", "modality": "visual", "text": "It falls."}],
        "step": "pour",
        "activity": "pour",
        "keep_order": True,
        "history": [{"question": "Who?", "answer": "She."}],
        "link": {"to": "v_t_1", "kind": "People"},
        "needs_times": True,
        "localised": True,
        "unknowable": True,
        "revealed_s": 12.5,
        "first_valid_s": {"A": 9.0},
        "mine": [1],
    },
}


def test_the_json_and_what_reviews_hang_on_stay_the_same():
    item = Item.model_validate(STORED)
    assert json.dumps(item.model_dump(mode="json")["details"]) == json.dumps(STORED["details"])
    assert content_hash(item) == "9835dd32dd11dbc1207411b2"  # As that release computes it.


def test_only_what_is_set_is_written():
    bare = Item.model_validate(STORED | {"details": {}})
    assert bare.model_dump()["details"] == {}
    assert bare.with_details(history=[], turn=0).model_dump()["details"] == {"turn": 0, "history": []}
