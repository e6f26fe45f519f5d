"""Labels that belong to no data set: a table, or subtitles."""

import re
from pathlib import Path
from typing import Any

from ...schemas.questions import split_named
from ...schemas.timeline import Happening, Kind, Timeline
from ...text.subtitles import Cue, read_cues
from ...text.tables import first_spelling, read_rows, read_text
from .reading import Faults, Videos, span, text

_COLUMNS = {
    "video": ("video_id", "video_name", "video_uid", "file", "filename", "clip"),
    "start": ("start_s", "start_time", "start_sec", "start_seconds", "begin", "from"),
    "end": ("end_s", "end_time", "end_sec", "end_seconds", "stop", "to"),
    "text": ("label", "caption", "description", "step", "sentence"),
    "split": (),
}
_LANGUAGE_SUFFIX = re.compile(
    r"(\.(descriptions|captions|subtitles))?(\.[a-z]{2}([-_][A-Za-z\d]{2,4}){0,2})?(\.(sdh|cc|forced))?$"
)


def table(path: Path, faults: Faults) -> Videos:
    name_of = first_spelling()

    def step(row: dict[str, Any]) -> tuple[str, Timeline]:
        event = Happening(kind="step", text=text(row["text"]), **span(row["start"], row["end"]))
        if not (split := split_named(str(row.get("split")))) and "split" in row:
            raise ValueError(f"its split is {text(row['split'])[:40]!r}, not train, test or val")
        return name_of(text(row["video"])), Timeline(events=[event], split=split)

    for line, row in read_rows(path, _COLUMNS, on_fault=lambda line, why: faults.note(f"line {line}", why)):
        yield from faults.one(f"line {line}", step, row)


def kind_of(path: Path) -> Kind:
    """A `.descriptions` track tells what is seen."""
    return "caption" if ".descriptions" in path.suffixes else "speech"


def subtitles(path: Path, faults: Faults) -> Videos:
    """The video's name is the file's, without a language."""
    kind = kind_of(path)

    def event(cue: Cue) -> Happening:
        return Happening(kind=kind, text=text(cue.text), speaker=cue.speaker, **span(cue.start_s, cue.end_s))

    cues = read_cues(read_text(path), on_fault=lambda line, why: faults.note(f"line {line}", why))
    yield _LANGUAGE_SUFFIX.sub("", path.stem, count=1), Timeline(events=faults.each("cue", cues, event))
