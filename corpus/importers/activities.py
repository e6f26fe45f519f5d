"""Data sets of timed steps, actions and captions."""

import re
from pathlib import Path
from typing import Any

from ...schemas.questions import split_named
from ...schemas.script import Span
from ...schemas.timeline import Happening, Timeline
from ...text.tables import read_text
from .reading import Faults, Videos, class_words, load_json, seconds, span, text

_NARRATION_TAG = re.compile(r"#(?:c|o|summary)\b", re.IGNORECASE)
_UNSURE = re.compile(r"# ?unsure\b", re.IGNORECASE)


def coin(path: Path, faults: Faults) -> Videos:
    def video(record: Any) -> Timeline:
        duration_s = seconds(record["duration"])

        def step(label: Any) -> Happening:
            start, end = label["segment"]
            name = text(label["label"])  # From a closed list, so two wordings are two steps.
            return Happening(kind="step", text=name, category=name, **span(start, end, duration_s))

        steps = faults.each("annotation", record["annotation"], step)
        split = split_named(str(record.get("subset")))
        return Timeline(duration_s=duration_s, goal=text(record["class"]), events=steps, split=split)

    return faults.named(load_json(path)["database"], video)


def goalstep(path: Path, faults: Faults) -> Videos:
    document = load_json(path)

    def video(record: Any) -> tuple[str, Timeline]:
        duration_s = seconds(record["end_time"])

        def step(segment: Any, substep: bool = False) -> list[Happening]:
            own = Happening(
                kind="step",
                text=text(segment["step_description"]),
                category=segment.get("step_category"),
                substep=substep,
                resumed=segment.get("is_continued") or False,
                **span(segment["start_time"], segment["end_time"], duration_s),
            )
            parts = faults.each("segment", segment.get("segments") or [], lambda part: step(part, True))
            return [own, *(event for events in parts for event in events)]

        steps = [event for events in faults.each("segment", record["segments"], step) for event in events]
        split = split_named(str(document.get("split")))
        goal = text(record["goal_description"]) if record.get("goal_description") else ""
        return text(record["video_uid"]), Timeline(
            duration_s=duration_s, goal=goal, events=steps, split=split
        )

    return iter(faults.each("video", document["videos"], video))


def ego4d_narrations(path: Path, faults: Faults) -> Videos:
    """Both `narration.json` and `all_narrations_redacted.json`. What a narrator doubted is left out."""

    def narration(entry: Any) -> Happening | None:
        redacted = "time" in entry
        time_s = entry["time" if redacted else "timestamp_sec"]
        words = text(entry["text" if redacted else "narration_text"])
        if _UNSURE.search(words):
            return None
        track = text(entry["_annotation_uid" if redacted else "annotation_uid"])
        told = text(_NARRATION_TAG.sub("", words))
        return Happening(kind="narration", text=told, track=track, **span(time_s, time_s))

    def video(record: Any) -> Timeline:
        passes = {name: record[name] for name in ("narration_pass_1", "narration_pass_2") if record.get(name)}
        if not passes and "status" not in record:
            passes = {"": record}
        told = (
            faults.each(f"{name} narration".strip(), p["narrations"], narration) for name, p in passes.items()
        )
        return Timeline(events=[event for events in told for event in events if event])

    document = load_json(path)
    return faults.named(document.get("videos", document) if isinstance(document, dict) else document, video)


def thumos14(path: Path, faults: Faults) -> Videos:
    """The class is in the file's name. `Ambiguous` lists spans to ignore."""
    category = re.sub(r"_(val|test)\w*$", "", path.stem, flags=re.IGNORECASE)

    def action(line: str) -> tuple[str, Timeline]:
        if len(fields := line.split()) != 3:
            raise ValueError("expected a video's name, a start and an end")
        times = span(fields[1], fields[2])
        if category.lower() == "ambiguous":
            return fields[0], Timeline(doubtful=[Span(**times)])
        event = Happening(kind="action", text=class_words(category), category=category, **times)
        return fields[0], Timeline(events=[event])

    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip():
            yield from faults.one(f"line {number}", action, line)


def activitynet(path: Path, faults: Faults) -> Videos:
    def video(record: Any) -> Timeline:
        duration_s, times, sentences = seconds(record["duration"]), record["timestamps"], record["sentences"]
        if len(times) != len(sentences):
            raise ValueError(f"it has {len(times)} timestamps but {len(sentences)} sentences")

        def caption(pair: Any) -> Happening:
            (start, end), sentence = pair
            return Happening(kind="caption", text=text(sentence), **span(start, end, duration_s))

        captions = faults.each("sentence", list(zip(times, sentences, strict=True)), caption)
        return Timeline(duration_s=duration_s, events=captions)

    return faults.named(load_json(path), video)
