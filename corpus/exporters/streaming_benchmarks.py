"""The layouts of StreamingBench, RTV-Bench and StreamBench.

Where a layout has only whole seconds, a time is rounded up, so that all of the evidence has been shown.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...schemas.dataset import Entry
from ...schemas.digest import digest
from ...schemas.judging import LETTERS
from ..dataset.selection import Dataset
from .files import write_json_array
from .streaming_parts import Part, Video, asked_s, grouped, parts
from .turns import lettered

_OMNI_TOO = ("misleading_context", "anomaly_context")


def write_streamingbench(dataset: Dataset, folder: Path) -> None:
    for part in parts(dataset, folder, "streamingbench", lambda e: e.options or e.response_s is not None):
        files: defaultdict[str, list[Any]] = defaultdict(list)
        for video in part.videos():
            for entries in grouped(video.entries).values():
                records = [_streamingbench_record(part, video, entry) for entry in entries]
                name = _streamingbench_file(part, entries[0])
                files[name] += [records] if name == "sqa" else records
        for name, records in files.items():
            write_json_array(part.folder / f"questions_{name}.json", records)


def _streamingbench_file(part: Part, entry: Entry) -> str:
    task = part.recipe.tasks.get(entry.task)
    if entry.response_s is not None:
        return "proactive"
    if entry.task == "sequential_question":
        return "sqa"
    return "omni" if entry.task in _OMNI_TOO or (task and task.senses == "both") else "real"


def _streamingbench_record(part: Part, video: Video, entry: Entry) -> dict[str, Any]:
    query_s = asked_s(entry)
    first_s = min((proof.start_s for proof in entry.evidence), default=0)
    last_s = max((proof.end_s for proof in entry.evidence), default=query_s)
    if entry.response_s is None:
        answer = {
            "time_stamp": _hms(math.ceil(query_s)).zfill(8),
            "answer": LETTERS[entry.answer_index or 0],
            "options": lettered(entry.options or []),
        }
    else:
        answer = {
            "time_stamp": _hms(math.floor(query_s)).zfill(8),
            "ground_truth_time_stamp": _hms(math.ceil(entry.response_s)).zfill(8),
            "ground_truth_output": entry.answer,
        }
    remembers = query_s - first_s > part.dataset.settings.stream.memory_s
    ability = "episodic memory" if remembers else "working memory"
    return {
        "time": f"[{_hms(math.floor(first_s))} - {_hms(math.ceil(last_s))}]",
        "questions": [
            {
                "task_type": part.label(entry),
                "question": entry.question,
                **answer,
                "required_ability": ability,
            }
        ],
        "video_categories": video.category,
        "video_path": f"./{video.path}",
    }


def _hms(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02d}:{seconds % 60:02d}"


def write_rtv_bench(dataset: Dataset, folder: Path) -> None:
    for part in parts(dataset, folder, "rtv-bench", lambda entry: entry.options and entry.response_s is None):
        write_json_array(part.folder / "QA.json", _rtv_records(part))


def _rtv_records(part: Part) -> Iterator[dict[str, Any]]:
    for video in part.videos():
        for group, entries in grouped(video.entries).items():
            for entry in sorted(entries, key=lambda entry: entry.details.level or 0):
                index, level = entry.answer_index or 0, entry.details.level or 0
                yield {
                    "video": video.path,
                    "questionID": f"q-group-{digest(video.id, group, length=9)}-{level}-option{index}",
                    "type": f"{entry.details.subject or 'Event'}-{part.label(entry)}",
                    "field": video.category,
                    "start_time": 0,
                    "end_time": asked_s(entry),
                    "question": entry.question,
                    "options": dict(zip(LETTERS, entry.options or [], strict=False)),
                    "answer": LETTERS[index],
                }


def write_streambench(dataset: Dataset, folder: Path) -> None:
    for part in parts(dataset, folder, "streambench", lambda entry: entry.response_s is None):
        records = (_streambench_record(part, video) for video in part.videos())
        write_json_array(part.folder / "streaming_bench_v0.3.json", records)


def _streambench_record(part: Part, video: Video) -> dict[str, Any]:
    subfolder, _, name = video.path.partition("/")  # Its loader opens `class_1/video_path`.
    return {
        "info": {"video_path": name, "class_1": subfolder, "class_2": video.category},
        "breakpoint": [
            {
                "time": math.ceil(asked_s(e)),
                "question": e.question,
                "answer": e.answer,
                "class": part.label(e),
            }
            for e in video.entries
        ],
    }
