"""The files of OmniVideo-100K, so that its training and evaluation code reads our data.

Its videos last a few minutes, so each episode is a video here, with a script and times of its own.
"""

import math
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from ...prompts.task_types import load_task_types
from ...schemas.dataset import Entry
from ...schemas.judging import LETTERS
from ...schemas.script import Event, Line, Script, Segment, Span
from ...schemas.times import clock
from ...store.parallel import in_parallel
from ..dataset.parallel import read_scripts
from ..dataset.selection import Dataset, Selection
from .files import write_jsonl
from .jsonl import labels
from .turns import lead_in, order_in, spelled_out
from .videos import Clip, link_or_copy, note_missing, on_clip, require_videos, write_clips

_LABELS = {"person": "people", "animal": "animal", "object": "object"}
_QA_FOLDERS = {"train": "qa_files", "test": "qa_files_test"}
_VIDEOS = "videos/ori"
Row = dict[str, Any]


def write(dataset: Dataset, folder: Path) -> None:
    dataset.streaming.rows = []
    wanted = _clips(dataset)
    missing = write_clips(dataset, chain.from_iterable(wanted.values()), folder / _VIDEOS)
    note_missing(dataset, missing)
    placed = {video_id: clips for video_id, clips in wanted.items() if video_id not in missing}
    require_videos(dataset, placed, wanted)

    videos: dict[Clip, Row] = {}

    def scripts() -> Iterable[Row]:
        for clips, script in zip(placed.values(), read_scripts(dataset.workspace, placed), strict=True):
            for clip in clips:
                videos[clip] = _video_row(dataset, clip, script)
                if script:
                    yield videos[clip] | _script_row(clip.script(script)) | {"video_summary": script.summary}

    write_jsonl(folder / "script.jsonl", scripts())
    write_jsonl(folder / "pre_files" / "final_videos_list.jsonl", videos.values())
    for split, part in dataset.questions.by_split().items():
        for kind in sorted({(row.task, row.format) for row in part.rows}):
            entries = part.where(lambda row, kind=kind: (row.task, row.format) == kind)
            path = folder / _QA_FOLDERS[split] / f"{kind[0]}{'_mcq' * (kind[1] == 'mcq')}.jsonl"
            write_jsonl(path, (videos[Clip.of(entry)] | _qa_row(on_clip(entry)) for entry in entries))
    _write_test(
        dataset, dataset.questions.where(lambda row: row.split == "test" and row.order), videos, folder
    )


def _clips(dataset: Dataset) -> dict[str, list[Clip]]:
    """By video, all of its episodes or else the whole, and whatever else a question is on."""
    asked_about, workspace = dataset.questions.by_video(), dataset.workspace
    ids = [id for id, record in dataset.records.items() if record.measurements or id in asked_about]

    def clips(video_id: str) -> list[Clip]:
        episodes = workspace.questions(video_id).episodes or [None]
        asked = map(Clip.of, asked_about.get(video_id, ()))
        return list(dict.fromkeys([*(Clip.cut(video_id, episode) for episode in episodes), *asked]))

    return dict(zip(ids, in_parallel(workspace, clips, ids), strict=True))


def _write_test(dataset: Dataset, entries: Selection, videos: dict[Clip, Row], folder: Path) -> None:
    """The evaluator opens `videos/<question_id>.mp4`, which is cut from the original at the times given."""
    levels = {name: task.level for name, task in load_task_types(dataset.settings.prompts.dir).items()}
    rows = (
        {
            "question_id": entry.id,
            "layer": levels.get(entry.task, "").capitalize(),
            "question": entry.question,
            "options": entry.options,
            "answer": LETTERS[entry.answer_index or 0],
            "start_time": entry.episode.start_s if entry.episode else 0,
            "end_time": entry.episode.end_s if entry.episode else videos[Clip.of(entry)]["duration"],
            **labels(entry),
        }
        for entry in entries
    )
    write_jsonl(folder / "test_505.jsonl", rows)
    for entry in entries if dataset.settings.export.videos != "none" else ():
        link_or_copy(folder / videos[Clip.of(entry)]["video_path"], folder / "videos" / f"{entry.id}.mp4")


def _video_row(dataset: Dataset, clip: Clip, script: Script | None) -> Row:
    record = dataset.records[clip.video_id]
    measured = record.measurements
    timed = clip.episode or script or measured
    return {
        "id": clip.name,
        "video_path": f"{_VIDEOS}/{clip.name}.mp4",
        "duration": math.ceil(timed.duration_s) if timed else 0,
        "search_tag": record.source.keyword,
        "language": script.language if script else None,
        "metadata": {"video_id": clip.video_id, **clip.episode.model_dump()} if clip.episode else None,
        "resolution": f"{measured.width}x{measured.height}" if measured else None,
    }


def _script_row(script: Script) -> Row:
    return {
        "main_entities": [
            {"entity": entity.name, "description": entity.description, "label": _LABELS[entity.kind]}
            for entity in script.entities
        ],
        "transcribe": [_timed(line, text=line.text) for line in script.lines] or None,
        "label_speaker": [_spoken(line) for line in script.lines] or None,
        "non_speech": [_timed(sound, sound=sound.text) for sound in script.sounds] or None,
        "segments": [_segment_row(script, segment) for segment in script.segments],
    }


def _segment_row(script: Script, segment: Segment) -> Row:
    def inside(event: Event) -> Span:
        return Span(start_s=max(event.start_s, segment.start_s), end_s=min(event.end_s, segment.end_s))

    heard = script.heard_in(segment)
    return _timed(
        segment,
        transcription=[_spoken(e) for e in heard if isinstance(e, Line) and script.segment_of(e) is segment],
        non_speech=[_timed(inside(e), sound=e.text) for e in heard if not isinstance(e, Line)],
        visual=[_timed(inside(shot), text=shot.text) for shot in script.seen_in(segment)],
    )


def _spoken(line: Line) -> Row:
    return _timed(line, text=line.text, speaker=line.speaker)


def _timed(span: Span, **fields: Any) -> Row:
    return {"start_time": clock(span.start_s), "end_time": clock(span.end_s), **fields}


def _qa_row(entry: Entry) -> Row:
    spans = dict.fromkeys(f"[{clock(e.start_s)} - {clock(e.end_s)}]" for e in entry.evidence)
    two_step = {"designated_segments": "\n".join(spans), "connections": entry.reasoning}
    row: Row = {"question_id": entry.id, **labels(entry)}
    row |= {"subtask": entry.subtask} if entry.subtask else {}
    row["analysis"] = two_step if entry.clue_id else entry.reasoning
    if entry.answer_index is None:
        if order := order_in(entry.answer, entry):
            return row | {"Q": lead_in(entry), "Options": entry.events, "A": [LETTERS[n] for n in order]}
        return row | {"Q": entry.question, "A": entry.answer}
    row["A"] = LETTERS[entry.answer_index]
    if textual := spelled_out(entry):
        indexed = {"Q_indexed": entry.question, "Options_indexed": entry.options}
        return (
            row | indexed | {"Q_textual": textual[0], "Options_textual": textual[1], "events": entry.events}
        )
    row |= {"evidence": "\n".join(f"{e.modality}: {e.text}" for e in entry.evidence)} if entry.clue_id else {}
    return row | {"Q": entry.question, "Options": entry.options, "explanation": entry.reasoning}
