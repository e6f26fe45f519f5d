"""A Hugging Face dataset repository: Parquet files, the videos and a dataset card."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic_core import to_json

from ...schemas.errors import UsageError
from ..dataset.parallel import read_scripts
from ..dataset.selection import Dataset, Selection
from .card import dataset_card
from .credits import provenance, withheld
from .files import write_text
from .jsonl import QA_FIELDS, episode_fields, labels
from .videos import Clip, note_missing, on_clip, write_clips

_ROWS_PER_GROUP = 1000
_GROUPS_PER_FILE = 50
_TEXT, _TIME = pa.string(), pa.float64()
_SPAN = {"id": _TEXT, "start_s": _TIME, "end_s": _TIME, "text": _TEXT}


def _records(**fields: pa.DataType) -> pa.DataType:
    return pa.list_(pa.struct(fields))


# Spelt out, since a column that is empty in one file would otherwise get another type there.
_QUESTIONS = dict.fromkeys(QA_FIELDS, _TEXT) | {
    "options": pa.list_(_TEXT),
    "answer_index": pa.int8(),
    "distractors": _records(text=_TEXT, kind=_TEXT),
    "events": pa.list_(_TEXT),
    "evidence": _records(**_SPAN, modality=_TEXT),
    "checks": _records(check=_TEXT, outcome=_TEXT),
    "human_reviewed": pa.bool_(),
    "passed_old_gate": pa.bool_(),
    "subset": pa.int32(),
    "video_path": _TEXT,
    "episode": pa.int32(),
    "episode_start_s": _TIME,
    "episode_end_s": _TIME,
}
_STREAMING = _QUESTIONS | {"recipe": _TEXT, "query_s": _TIME, "response_s": _TIME, "details": _TEXT}
_SCRIPTS = {
    **dict.fromkeys(
        ("video_id", "video_path", "title", "url", "channel", "licence", "language", "summary"), _TEXT
    ),
    **dict.fromkeys(("author", "published", "category", "credit", "group", "columns"), _TEXT),
    "duration_s": _TIME,
    "entities": _records(id=_TEXT, name=_TEXT, kind=_TEXT, description=_TEXT),
    "segments": _records(number=pa.int32(), start_s=_TIME, end_s=_TIME),
    "lines": _records(**_SPAN, speaker=_TEXT, speaker_id=_TEXT, on_screen=pa.bool_()),
    "sounds": _records(**_SPAN),
    "shots": _records(**_SPAN, entity_ids=pa.list_(_TEXT)),
}


def write(dataset: Dataset, folder: Path) -> None:
    videos = _place_videos(dataset, folder, kept_out := withheld(dataset))
    configs: dict[str, dict[str, str]] = {}

    def add(config: str, split: str, columns: dict[str, pa.DataType], rows: Iterable[dict[str, Any]]) -> None:
        stem = f"{'data' if config == 'default' else config}/{split}"
        if _write_parquet(folder, stem, pa.schema(columns), iter(rows)):
            configs.setdefault(config, {})[split] = f"{stem}-*.parquet"

    for split, part in dataset.questions.by_split().items():
        add("default", split, _QUESTIONS, _questions(part, videos))
    for split, part in dataset.streaming.by_split().items():
        add("streaming", split, _STREAMING, _questions(part, videos))
    for split in ("train", "test"):
        add("scripts", split, _SCRIPTS, _scripts(dataset, split, videos))
    if not configs:
        raise UsageError("There is no script or accepted question to export. `cluereel status` shows why.")
    write_text(folder / "README.md", dataset_card(dataset, configs, folder, len(kept_out)))


def _place_videos(dataset: Dataset, folder: Path, kept_out: set[str]) -> dict[Clip, str]:
    """Whole videos, for scripts and streaming questions, and the episodes that other questions are on."""
    filmed = dict.fromkeys(id for id, record in dataset.records.items() if record.source.kind != "import")
    filmed = dict.fromkeys(video_id for video_id in filmed if video_id not in kept_out)
    clips = dict.fromkeys(map(Clip.cut, filmed))
    on_episodes = dataset.questions.where(lambda row: row.in_episode and row.video_id in filmed)
    clips |= dict.fromkeys(map(Clip.of, on_episodes))
    note_missing(dataset, missing := write_clips(dataset, clips, folder / "videos"))
    return {clip: clip.video for clip in clips if clip.video_id not in missing}


def _questions(entries: Selection, videos: dict[Clip, str]) -> Iterator[dict[str, Any]]:
    for entry in entries:
        row = on_clip(entry).model_dump(exclude={"checks": {"__all__": {"proof"}}})
        row |= episode_fields(entry) | labels(entry)
        yield row | {"video_path": videos.get(Clip.of(entry)), "details": to_json(entry.details).decode()}


def _scripts(dataset: Dataset, split: str, videos: dict[Clip, str]) -> Iterator[dict[str, Any]]:
    ids = [video_id for video_id in dataset.records if dataset.splits[video_id] == split]
    for video_id, script in zip(ids, read_scripts(dataset.workspace, ids), strict=True):
        if script:
            source = dataset.records[video_id].source
            yield (
                script.model_dump()
                | provenance(source)
                | {"columns": to_json(source.columns).decode()}
                | {"video_path": videos.get(Clip.cut(video_id))}
            )


def _write_parquet(folder: Path, stem: str, schema: pa.Schema, rows: Iterator[dict[str, Any]]) -> int:
    """Returns the number of files."""
    groups = iter(lambda: list(islice(rows, _ROWS_PER_GROUP)), [])
    files = 0
    for first in groups:
        path = folder / f"{stem}-{files:05d}.parquet"
        path.parent.mkdir(exist_ok=True)
        with pq.ParquetWriter(path, schema) as writer:
            for group in chain([first], islice(groups, _GROUPS_PER_FILE - 1)):
                writer.write_table(pa.Table.from_pylist(group, schema))
        files += 1
    return files
