"""Data sets of questions about videos."""

from pathlib import Path
from typing import Any

from ...schemas.questions import split_named
from ...schemas.script import Span
from ...schemas.timeline import Happening, Kind, LabelledQuestion, Timeline
from .reading import Faults, Videos, load_json, seconds, span, text

EGO4D_FPS = 30
MICROSECONDS = 1_000_000
# STAR's type is only the prefix of a question's id. The last two ask about what comes after the clip.
_STAR_TASKS = {
    "interaction": "episodic_memory",
    "sequence": "action_sequence",
    "prediction": "future_prediction",
    "feasibility": "future_prediction",
}


def qaego4d(path: Path, faults: Faults) -> Videos:
    """The original, whose times are frames, and the multiple-choice layout, whose times are seconds."""

    def video(record: Any) -> tuple[str, Timeline]:
        if "conversations" not in record:
            moment = span(record["moment_start_frame"], record["moment_end_frame"], per_second=EGO4D_FPS)
            asked = _question(record["question"], record["answer"], None, [moment])
            return text(record["video_id"]), Timeline(questions=[asked])
        duration_s = seconds(record["duration"])

        def question(entry: Any) -> LabelledQuestion:
            windows = [span(start, end, duration_s) for start, end in entry.get("temporal_windows") or []]
            return _question(entry["question"], entry["answer"], entry["choices"], windows)

        questions = faults.each("conversation", record["conversations"], question)
        return text(record["video_id"]), Timeline(duration_s=duration_s, questions=questions)

    return iter(faults.each("record", load_json(path), video))


def openeqa(path: Path, faults: Faults) -> Videos:
    """A benchmark, which has no training split."""

    def question(record: Any) -> tuple[str, Timeline]:
        asked = _question(record["question"], record["answer"], None, [])
        return text(record["episode_history"]), Timeline(questions=[asked], split="test")

    return iter(faults.each("record", load_json(path), question))


def star(path: Path, faults: Faults) -> Videos:
    def question(record: Any) -> tuple[str, Timeline]:
        kind = text(record["question_id"]).partition("_")[0]
        if kind.lower() not in _STAR_TASKS:
            raise ValueError(f"{kind[:40]!r} is not one of STAR's question types")
        choices = [entry["choice"] for entry in record["choices"]]
        clip = span(record["start"], record["end"])
        asked = _question(record["question"], record["answer"], choices, [clip])
        asked.task = _STAR_TASKS[kind.lower()]
        return text(record["video_id"]), Timeline(questions=[asked])

    return iter(faults.each("record", load_json(path), question))


def perception_test(path: Path, faults: Faults) -> Videos:
    """Its questions are about a whole video, so they are asked at its end."""

    def video(record: Any) -> Timeline:
        metadata = record["metadata"]
        if not metadata["frame_rate"] > 0:
            raise ValueError("its frame_rate is not above 0")
        duration_s = seconds(metadata["num_frames"], metadata["frame_rate"])

        def localised(key: str, kind: Kind) -> list[Happening]:
            def event(entry: Any) -> Happening:
                start, end = entry["timestamps"]
                times = span(start, end, duration_s, MICROSECONDS)
                return Happening(kind=kind, text=text(entry["label"]), **times)

            return faults.each(key, record.get(key) or [], event)

        def question(entry: Any) -> LabelledQuestion:
            if entry["answer_id"] not in range(len(options := entry["options"])):
                raise ValueError("its answer_id names no option")
            return _question(entry["question"], options[entry["answer_id"]], options, [span(0, duration_s)])

        return Timeline(
            duration_s=duration_s,
            split=split_named(str(metadata.get("split"))),
            events=localised("action_localisation", "action") + localised("sound_localisation", "sound"),
            questions=faults.each("mc_question", record.get("mc_question") or [], question),
        )

    return faults.named(load_json(path), video)


def _question(question: Any, answer: Any, choices: Any, spans: list[dict[str, Any]]) -> LabelledQuestion:
    options = None if choices is None else [text(choice) for choice in choices]
    if options is not None and (options.count(text(answer)) != 1 or len(options) < 2):
        raise ValueError("its answer should be exactly one of two or more choices")
    return LabelledQuestion(
        question=text(question), answer=text(answer), options=options, spans=[Span(**s) for s in spans]
    )
