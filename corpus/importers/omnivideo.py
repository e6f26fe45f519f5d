"""OmniVideo-100K's `script.jsonl`, as scripts of ours."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from ...schemas.script import UNKNOWN_SPEAKER, Entity, Event, Line, Script, Segment, Shot, Sound
from .reading import Faults, seconds, span, text

Told = TypeVar("Told", bound=Event)
MAX_LINE_BYTES = 16_000_000


def scripts(path: Path, faults: Faults) -> Iterator[tuple[str, Script]]:
    """Line by line, since the released file is large."""
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
            if len(line) == MAX_LINE_BYTES:
                raise ValueError(f"line {number} is longer than {MAX_LINE_BYTES // 10**6} MB")
            if line.strip():
                yield from faults.one(f"line {number}", lambda raw: _script(json.loads(raw), faults), line)


def _script(record: Any, faults: Faults) -> tuple[str, Script]:
    parts = record["segments"]
    segments = [Segment(number=n, **span(p["start_time"], p["end_time"])) for n, p in enumerate(parts, 1)]
    if not segments:
        raise ValueError("it has no segments")
    duration_s = max(seconds(record.get("duration") or 0), *(segment.end_s for segment in segments))
    entities = faults.each("entity", record.get("main_entities") or [], _entity)
    for number, entity in enumerate(entities, 1):
        entity.id = f"E{number}"
    ids = {entity.name: entity.id for entity in entities}

    def times(entry: Any) -> dict[str, Any]:
        # A time in whole seconds may stand for any part of that second.
        fields = span(entry["start_time"], entry["end_time"], duration_s)
        return {**fields, "end_s": max(fields["end_s"], min(fields["start_s"] + 1, duration_s))}

    def line(entry: Any) -> Line:
        speaker = text(entry.get("speaker") or UNKNOWN_SPEAKER)
        speaker = UNKNOWN_SPEAKER if speaker.upper() == "UNKNOWN" else speaker
        return Line(
            id="", text=text(entry["text"]), speaker=speaker, speaker_id=ids.get(speaker), **times(entry)
        )

    def sound(entry: Any) -> Sound:
        return Sound(id="", text=text(entry["sound"]), **times(entry))

    def shot(entry: Any) -> Shot:
        seen = text(entry["text"])
        return Shot(id="", text=seen, entity_ids=[ids[name] for name in ids if name in seen], **times(entry))

    def gathered(key: str) -> list[Any]:
        return [entry for part in parts for entry in part.get(key) or []]

    script = Script(
        video_id="",
        duration_s=duration_s,
        language=record.get("language"),
        summary=text(record["video_summary"]) if record.get("video_summary") else "",
        entities=entities,
        segments=segments,
        lines=_numbered("L", faults.each("transcription", gathered("transcription"), line)),
        # Segments hold sounds cut at their boundaries; the top-level list holds them whole.
        sounds=_numbered(
            "S", faults.each("non_speech", record.get("non_speech") or gathered("non_speech"), sound)
        ),
        shots=_numbered("V", faults.each("visual", gathered("visual"), shot)),
    )
    return text(record["id"]), script


def _entity(entry: Any) -> Entity:
    kind: Any = text(entry["label"]).lower().replace("people", "person").removesuffix("s")
    return Entity(id="", name=text(entry["entity"]), kind=kind, description=text(entry["description"]))


def _numbered(prefix: str, events: list[Told]) -> list[Told]:
    ordered = sorted(events, key=lambda event: event.start_s)
    return [event.model_copy(update={"id": f"{prefix}{n}"}) for n, event in enumerate(ordered, 1)]
