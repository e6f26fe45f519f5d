"""OVO-Bench's layout, in which the probes of one step list, count or clue share a record."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...prompts.phrases import load_phrases
from ...schemas.dataset import Entry
from ...schemas.timeline import Labels, Timeline
from ...store import paths
from ..dataset.selection import Dataset
from .files import write_json_array
from .streaming_parts import Part, Video, asked_s, grouped, parts

PROBES_AFTER_CLUE_S = (0, 5, 15)


def write(dataset: Dataset, folder: Path) -> None:
    def fits(entry: Entry) -> object:
        return entry.options or entry.response_s is not None or entry.details.activity

    for part in parts(dataset, folder, "ovo-bench", fits):
        records = (record for video in part.videos() for record in _records(part, video))
        write_json_array(part.folder / "ovo_bench_new.json", ({"id": n, **r} for n, r in enumerate(records)))


def _records(part: Part, video: Video) -> Iterator[dict[str, Any]]:
    for entries in grouped(video.entries).values():
        first = entries[0]
        if first.details.step:
            yes = load_phrases(first.language, part.dataset.settings.prompts.dir).yes
            task, fields = "SSR", _steps(entries, _timeline(part, video), yes)
        elif first.details.activity:
            task, fields = "REC", _repetitions(entries)
        elif first.response_s is not None:
            task, fields = "CRR", _clue(first, first.response_s, _timeline(part, video).duration_s)
        else:
            asked = {"realtime": asked_s(first), "question": first.question, "answer": first.answer}
            task, fields = part.label(first), {**asked, "options": first.options, "gt": first.answer_index}
        yield {"task": task, "video": video.path, **fields}


def _timeline(part: Part, video: Video) -> Timeline:
    workspace = part.dataset.workspace
    if labels := workspace.read(paths.video(video.id, paths.LABELS), Labels):
        return labels.timeline()
    return Timeline.of(script) if (script := workspace.script(video.id)) else Timeline(duration_s=math.inf)


def _steps(probes: list[Entry], timeline: Timeline, yes: str) -> dict[str, Any]:
    steps = timeline.of_kind("step", "action")
    return {
        "tutorial": timeline.goal,
        "all_steps": [step.text for step in steps],
        "start_time": [step.start_s for step in steps],
        "end_time": [step.end_s for step in steps],
        "test_info": [
            {"realtime": asked_s(probe), "step": probe.details.step, "type": int(probe.answer == yes)}
            for probe in probes
        ],
    }


def _repetitions(probes: list[Entry]) -> dict[str, Any]:
    done = [] if probes[-1].answer == "0" else probes[-1].evidence
    return {
        "activity": probes[0].details.activity,
        "start_times": [proof.start_s for proof in done],
        "end_times": [proof.end_s for proof in done],
        "test_info": [
            {"realtime": asked_s(probe), "count": int(probe.answer)}
            for probe in probes
            if probe.answer.isdecimal()
        ],
    }


def _clue(entry: Entry, clue_s: float, duration_s: float) -> dict[str, Any]:
    """No probe falls inside the revealing event, where nobody can say whether the clue has come."""
    ask_s = asked_s(entry)
    begins_s = (
        max(ask_s, max(entry.evidence, key=lambda proof: proof.end_s).start_s) if entry.evidence else ask_s
    )
    early = {ask_s, round((ask_s + begins_s) / 2, 2)}
    late = {min(clue_s + delay_s, max(clue_s, duration_s)) for delay_s in PROBES_AFTER_CLUE_S}
    return {
        "question": entry.question,
        "answer": entry.answer,
        "ask_time": ask_s,
        "clue_time": clue_s,
        "test_info": [{"realtime": time_s, "type": int(time_s in late)} for time_s in sorted(early | late)],
    }
