"""Answers are confirmed by brute force from the raw files, with none of the product's code."""

import json
import re
from collections import Counter, defaultdict

import pytest

from cluereel.prompts.phrases import load_phrases
from cluereel.schemas.settings.stream import StreamSettings
from cluereel.tasks.stream.probes import Probes
from tests.shared import shared
from tests.stream.support import imported, steps, streamed


def coin_labels(path):
    videos = json.loads(path.read_text())["database"]
    return {
        name: [(*step["segment"], step["label"]) for step in v["annotation"]] for name, v in videos.items()
    }


def goalstep_labels(path):
    return {
        video["video_uid"]: [
            (label["start_time"], min(label["end_time"], video["end_time"]), label["step_description"])
            for step in video["segments"]
            for label in (step, *step["segments"])
        ]
        for video in json.loads(path.read_text())["videos"]
    }


def thumos_labels(folder):
    labels = defaultdict(list)
    for file in folder.glob("[!A]*.txt"):
        for name, start, end in map(str.split, file.read_text().splitlines()):
            labels[name].append((float(start), float(end), file.stem.removesuffix("_val")))
    return labels


def letters(text):
    return re.sub(r"[^a-z]", "", text.lower())


@pytest.mark.parametrize(
    ("format", "relative", "read"),
    [
        ("coin", "coin/COIN.json", coin_labels),
        ("ego4d-goalstep", "ego4d_goalstep/goalstep_valid.json", goalstep_labels),
        ("thumos14", "thumos14", thumos_labels),
    ],
)
async def test_answers_follow_from_the_real_labels(tmp_path, format, relative, read):
    path = shared(f"annotations/{relative}")
    imported(tmp_path, format, path)
    summary, items = await streamed(tmp_path, "ovo-bench")
    labels, confirmed = read(path), Counter()
    for name, item in ((name, item) for name, own in items.items() for item in own):
        named = letters(re.search(r'"(.*)"', item.question)[1])
        spans = [(start, end) for start, end, text in labels[name] if letters(text) == named]
        now = item.query_s
        assert spans and item.state == "accepted" and max(proof.end_s for proof in item.evidence) <= now
        if item.task == "step_recognition":
            assert item.answer == ("Yes" if any(start <= now <= end for start, end in spans) else "No")
        elif item.task == "repetition_count":
            assert (
                int(item.answer)
                == sum(end <= now for _, end in spans)
                == sum(start <= now for start, _ in spans)
            )
        else:
            ((_, ended),) = spans
            later = [(start, letters(text)) for start, _, text in labels[name] if ended <= start <= now]
            if item.task == "action_sequence":
                assert (min(later)[0], letters(item.answer)) in later
            else:
                assert not later and item.answer == "Unable to answer"
        assert item.options is None or item.options[item.answer_index] == item.answer
        confirmed[item.answer if item.task == "step_recognition" else item.task] += 1
    assert min(confirmed["Yes"], confirmed["No"]) > 50 and confirmed["repetition_count"] > 5
    assert summary.requests == 0


def counts(timeline):
    items = Probes("v", timeline, StreamSettings(), load_phrases()).all()
    return [(item.query_s, item.answer) for item in items if item.task == "repetition_count"]


def test_counts_are_probed_before_between_and_after():
    timeline = steps((10, 20, "golf swing"), (30, 40, "golf swing"), kind="action")
    assert counts(timeline) == [(8, "0"), (21, "1"), (41, "2")]
    timeline.doubtful = [timeline.events[0].model_copy(update={"start_s": 25, "end_s": 27})]
    assert counts(timeline) == [(8, "0"), (21, "1")]


def test_nothing_is_counted_where_labels_can_be_read_two_ways():
    twice = [(10, 20, "operate phone"), (30, 40, "Operate phone.")]
    assert counts(steps(*twice))
    assert not counts(steps(*twice, (50, 60, "operate the phone")))
    assert not counts(steps(*twice, (35, 60, "operate phone")))
    resumed = steps(*twice)
    resumed.events[1].resumed = True
    assert not counts(resumed)


async def test_labelled_questions_are_asked_after_their_evidence_or_wait_for_a_time(tmp_path):
    path = shared("annotations/qaego4d/test_mc.json")
    imported(tmp_path, "qaego4d", path)
    imported(tmp_path, "openeqa", shared("annotations/openeqa/open-eqa-demo-data.json"))
    _, items = await streamed(tmp_path, "ovo-bench")
    for video in json.loads(path.read_text()):
        wanted = [
            (c["answer"], min(c["temporal_windows"][0][1], video["duration"])) for c in video["conversations"]
        ]
        assert [
            (item.options[item.answer_index], item.query_s) for item in items[video["video_id"]]
        ] == wanted
    waiting = items["assets/open-eqa-hm3d-demo"]
    assert {(item.state, item.query_s, item.details.needs_times) for item in waiting} == {
        ("draft", None, True)
    }
