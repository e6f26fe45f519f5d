"""Workspaces of finished videos with made-up questions, for tests and benchmarks that need no model."""

import random
from itertools import product

from cluereel.prompts.task_types import load_task_types
from cluereel.schemas.measurements import Measurements
from cluereel.schemas.questions import Distractor, Evidence, Item, QuestionSet
from cluereel.schemas.verdict import Verdict
from cluereel.store.workspace import Workspace
from tests.factories import make_record, make_script

TASKS = list(load_task_types())
_WORDS = ["".join(letters) for letters in product("bdfklmprst", "aeiou", "lnrst", "aeo", ["", "n", "ck"])]
_CHECKS = ("text", "options", "length", "wording", "evidence", "blind", "audio_only", "visual_only", "full")


def phrase(draws, words):
    return " ".join(draws.choices(_WORDS, k=words))


def make_item(video_id, number=0, task="comparison", format="mcq", longest_right=0.0, **fields):
    """As large as a real item. A multiple-choice answer is always first, and at times made the longest."""
    draws = random.Random(f"{video_id} {number}")
    reasoning = phrase(draws, 45)
    made = {"question": f"Why {phrase(draws, 20)}?", "answer": f"{phrase(draws, 10)}. {reasoning}"}
    if format == "mcq":
        options = [phrase(draws, 9) for _ in range(4)]
        if draws.random() < longest_right:
            options.sort(key=len, reverse=True)
        distractors = [Distractor(text=text, kind="near_miss") for text in options[1:]]
        made |= {"answer": options[0], "options": options, "answer_index": 0, "distractors": distractors}
    made["evidence"] = [
        Evidence(id="L1", start_s=2, end_s=6, modality="audio", text=phrase(draws, 12)),
        Evidence(id="V3", start_s=30, end_s=45, modality="visual", text=phrase(draws, 60)),
        Evidence(id="V5", start_s=60, end_s=75, modality="visual", text=phrase(draws, 60)),
    ]
    made["checks"] = [Verdict(check=check, outcome="pass", value=0.5, threshold=1.0) for check in _CHECKS]
    for verdict in made["checks"][-4:]:
        verdict.reason, verdict.proof = phrase(draws, 18), {"cites": ["L1", "V3"], "answers": ["B", "C"]}
    made |= {"reasoning": reasoning, "state": "accepted"}
    return Item(video_id=video_id, task=task, format=format, **(made | fields)).identified()


def usual_items(video_id, count=20, **fields):
    """Even across tasks, and 7:3 open to multiple choice."""
    offset = sum(video_id.encode())
    return [
        make_item(video_id, n, TASKS[(n + offset) % len(TASKS)], "mcq" if n % 10 < 3 else "open", **fields)
        for n in range(count)
    ]


def add_video(workspace, video_id, items=(), streaming=(), file=None, **fields):
    measured = Measurements(duration_s=90, width=854, height=480, has_audio=True)
    record = make_record(video_id, **({"state": "done", "split": "train", "measurements": measured} | fields))
    record.source.location = str(file or record.source.location)
    record.funnel, record.streaming_funnel = (QuestionSet(items=list(i)).funnel() for i in (items, streaming))

    workspace.write(f"videos/{video_id}/script.json", make_script(video_id))
    workspace.write(f"videos/{video_id}/questions.json", QuestionSet(items=list(items)))
    if streaming:
        workspace.write(f"videos/{video_id}/streaming.json", QuestionSet(items=list(streaming)))
    workspace.save_record(record)
    return record


def fill_workspace(folder, videos, per_video=20, test_every=50):
    workspace = Workspace.open(folder, create=True)
    for n in range(videos):
        split = "test" if n % test_every == test_every - 1 else "train"
        add_video(workspace, f"v{n:05d}", usual_items(f"v{n:05d}", per_video), split=split)
    return workspace
