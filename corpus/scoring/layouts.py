"""The benchmarks' own layouts, unfolded into flat records of one question each."""

import json
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from ...schemas.errors import UsageError
from ...schemas.judging import LETTERS
from ...schemas.times import parse_time
from ...text.tables import heading, read_text

Row = dict[str, Any]
PROBE_LEAD_S = 5  # How long before its trigger a proactive instruction is tried too early.

# MVBench has a file for each task, and a folder under video/ for each source of footage.
_MVBENCH_FOLDERS = {
    task: folder
    for folder, tasks in {
        "star/Charades_v1_480": "action_sequence action_prediction object_interaction",
        "ssv2_video": "action_antonym",
        "Moments_in_Time_Raw/videos": "fine_grained_action",
        "FunQA_test/test": "unexpected_action",
        "clevrer/video_validation": "object_existence moving_direction moving_count moving_attribute "
        "counterfactual_inference",
        "perception/videos": "object_shuffle action_count state_change character_order",
        "sta/sta_video": "action_localization",
        "scene_qa/video": "scene_transition",
        "nturgbd": "fine_grained_pose",
        "vlnqa": "egocentric_navigation",
        "tvqa/frames_fps3_hq": "episodic_reasoning",
    }.items()
    for task in tasks.split()
}


class SetFile:
    """A question file, and the files that some benchmarks keep beside it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stem = path.stem

    @cached_property
    def egoschema_answers(self) -> Row:
        return self._beside("subset_answers.json")

    @cached_property
    def nextqa_videos(self) -> Row:
        return self._beside("map_vid_vidorID.json")

    def _beside(self, name: str) -> Row:
        path = self.path.with_name(name)
        try:
            return dict(json.loads(read_text(path))) if path.is_file() else {}
        except (ValueError, TypeError, RecursionError) as error:
            raise UsageError(f"{path} is not a JSON object: {error}") from None


def id_text(value: Any) -> str:
    """pandas writes 7 as 7.0 in a column that has an empty cell."""
    text = str(value).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def unfolded(record: Any, file: SetFile) -> Iterator[Row]:
    """Raises AttributeError, LookupError, TypeError or ValueError where a record breaks its layout."""
    if isinstance(record, list):  # StreamingBench's sequential questions.
        yield from _conversation([row for part in record for row in unfolded(part, file)])
    elif "test_info" in record:
        yield from _ovo_probes(record)
    elif "ground_truth_time_stamp" in record:
        yield from _proactive_probes(record)
    elif "breakpoint" in record:  # StreamBench.
        video = f"{record['info'].get('class_1') or '.'}/{record['info']['video_path']}"
        yield from ({**asked, "video": video, "until_s": asked["time"]} for asked in record["breakpoint"])
    elif "chain" in record or ("answers" in record and "questions" in record):
        yield from _svbench_turns(record, file.stem)
    elif turns := record.get("messages") or record.get("conversations"):
        yield from _chat(record, turns)
    elif isinstance(nested := record.get("questions") or record.get("data"), list):
        shared = {key: value for key, value in record.items() if key not in ("questions", "data", "id")}
        for asked in nested:
            yield from unfolded(shared | asked, file)
    elif isinstance(record.get("task0"), dict):
        yield from worldsense_tasks(record)
    elif "q_uid" in record or "video_idx" in record:
        yield _egoschema(record, file)
    elif keys := _nextqa_keys(tuple(record)):
        yield _nextqa(record, *keys, file)
    elif "candidates" in record and file.stem in _MVBENCH_FOLDERS:
        yield _mvbench(record, file.stem)
    else:
        yield record


def worldsense_tasks(record: Row) -> Iterator[Row]:
    video = record.get("video_id") or record["id"]
    for name, task in record.items():
        if re.fullmatch(r"task\d+", name):
            yield {
                **task,
                "id": f"{video}_{name}",
                "video": video,
                "duration_s": record.get("video_duration"),
            }


@lru_cache(maxsize=256)
def _nextqa_keys(keys: tuple[str, ...]) -> tuple[str, str] | None:
    """How this table spells `video` and `qid`, if it is laid out as NExT-QA's."""
    spelt = {heading(key): key for key in keys}
    return (spelt["video"], spelt["qid"]) if {"video", "qid", "a0"} <= spelt.keys() else None


def _nextqa(record: Row, video_key: str, qid_key: str, file: SetFile) -> Row:
    """Its qid counts within a video."""
    if record[video_key] is None or record[qid_key] is None:
        return record
    video, qid = id_text(record[video_key]), id_text(record[qid_key])
    return {**record, qid_key: f"{video}_{qid}", video_key: file.nextqa_videos.get(video, video)}


def _egoschema(record: Row, file: SetFile) -> Row:
    """Each question has a video of its own, with the same id. Keys are public for a subset only."""
    uid = record.get("q_uid") or record["video_idx"]
    row = {**record, "id": uid, "video": uid, "numbered_from": 0}
    if uid in file.egoschema_answers and "answer" not in row:
        row["answer"] = file.egoschema_answers[uid]
    if str(row.get("answer")).isdecimal():
        row["answer_index"] = row.pop("answer")
    return row


def _mvbench(record: Row, task: str) -> Row:
    """Its answer is always the option's text, which may be a letter or a number."""
    video = f"{_MVBENCH_FOLDERS[task]}/{record['video']}"
    window = {"start_s": record.get("start"), "until_s": record.get("end")}
    return {**record, **window, "answer_text": record["answer"], "task": task, "video": video}


def _conversation(rows: list[Row]) -> Iterator[Row]:
    """Later turns refer to earlier ones, which are shown with their right answers."""
    history: list[Row] = []
    for row in rows:
        yield {**row, "details": {"history": list(history)}}
        options, answer = row.get("options"), row["answer"]
        history.append(
            {"question": row["question"], "answer": options[LETTERS.index(answer)] if options else answer}
        )


def _ovo_probes(record: Row) -> Iterator[Row]:
    for n, probe in enumerate(record["test_info"], 1):
        if "count" in probe:
            question = f"How many times has this happened so far: {record['activity']}? Give a number."
        elif "step" in probe:
            question = f"Is this step under way now: {probe['step']}? Say Yes or No."
        else:
            question = (
                f"Has the video so far shown enough to answer this? “{record['question']}” Say Yes or No."
            )
        answer = probe["count"] if "count" in probe else "Yes" if probe["type"] else "No"
        place = {"task": record["task"], "video": record["video"], "until_s": probe["realtime"]}
        yield {"id": f"{record['id']}/{n}", "question": question, "answer": answer, **place}


def _proactive_probes(record: Row) -> Iterator[Row]:
    question = f"You were told: “{record['question']}” Has that moment come? Say Yes or No."
    trigger_s = parse_time(record["ground_truth_time_stamp"])
    early_s = max(parse_time(record["time_stamp"]), trigger_s - PROBE_LEAD_S)
    if early_s < trigger_s:
        yield {**record, "question": question, "answer": "No", "until_s": early_s}
    yield {**record, "question": question, "answer": "Yes", "until_s": trigger_s}


def _svbench_turns(record: Row, video: str) -> Iterator[Row]:
    chain = record.get("chain", record)
    count = len(chain["questions"])
    ends = (
        [record["qac_timestamps_end"]] * count if "chain" in record else [t[1] for t in record["timestamps"]]
    )
    turns = zip(chain["questions"], chain["answers"], ends, strict=True)
    return _conversation(
        [{"question": q, "answer": a, "video": video, "until_s": end} for q, a, end in turns]
    )


def _chat(record: Row, turns: list[Row]) -> Iterator[Row]:
    """Training rows, in which the options are lettered lines of the user's turn."""
    if "question" in turns[0]:  # QAEgo4D.
        yield from (record | turn for turn in turns)
        return
    asked, answer = (turn.get("content") or turn["value"] for turn in turns[-2:])
    lines = re.sub("<video>|<audio>", "", asked).strip().split("\n")
    options = [line for line in lines if re.match(r"[A-J]\. ", line)] if answer in tuple(LETTERS) else []
    question = "\n".join(line for line in lines if line not in options)
    video = record.get("video") or record["videos"][0]
    yield {**record, "question": question, "options": options, "answer": answer, "video": video}
