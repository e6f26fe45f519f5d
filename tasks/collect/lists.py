"""Reads list files: one source a line, or a table with a column of sources."""

import json
import logging
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from ...schemas.errors import UsageError
from ...schemas.questions import split_named
from ...text.addresses import NAMES_A_VIDEO, SECRET_NAME, public
from ...text.subtitles import SUBTITLE_SUFFIXES
from ...text.tables import heading, plain_lines, read_text, read_whole_rows
from .urls import is_web

TEXT_SUFFIXES = frozenset({".txt", ".list", ".lst"})
LIST_SUFFIXES = TEXT_SUFFIXES | {".csv", ".tsv", ".jsonl", ".ndjson", ".json"}
SOURCE_COLUMNS = (
    *("video_path", "path", "file_path", "file", "file_name", "video_file"),
    *("webpage_url", "url", "urls", "video_url", "link", "video_link", "source", "location", "video"),
)
_FACTS = {
    "title": ("name",),
    "label": ("id", "video_id"),  # The title, if nothing gives a better one.
    "channel": ("uploader",),
    "author": ("creator",),
    "licence": ("license",),
    "category": ("search_tag",),
    "tags": (),
    "split": ("data_split", "dataset_split"),
    "group": ("group_id", "series"),
    "published": ("upload_date",),
    "source_url": ("webpage_url", "page_url", "original_url", "url", "video_url", "link"),
    "subtitles": (
        *("subtitle", "subs", "srt", "vtt", "captions", "subtitle_path", "subtitles_path", "subtitle_file"),
        *("subtitles_file", "srt_path", "srt_file", "vtt_path", "caption_file", "caption_path", "transcript"),
    ),
    "info": ("info_json", "info_path", "info_file", "metadata", "metadata_path", "metadata_file"),
}
MAX_TAGS = 50
_DATE_FORMS = ("%Y%m%d", "%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
MAX_OTHER_COLUMNS, MAX_CELL_CHARACTERS = 50, 2000

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Row:
    line: int
    value: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    fault: str | None = None


def read_list(path: Path, headings: Sequence[str] = SOURCE_COLUMNS, most: float = math.inf) -> list[Row]:
    """A faulty row comes back with its `fault`. A file with no usable row raises UsageError."""
    rows: list[Row] = []

    def add(row: Row) -> None:
        if len(rows) >= most:
            raise UsageError(f"{path} has more than {most:,} rows. Split it over runs.")
        rows.append(row)

    if path.suffix.lower() in TEXT_SUFFIXES:
        for line, value in plain_lines(read_text(path)):
            add(Row(line, re.split(r"\s#\s", value)[0].strip()))
        if rows and rows[0].value.lower() in headings and not (path.parent / rows[0].value).exists():
            del rows[0]
    else:
        columns = {headings[0]: headings[1:], **_FACTS}
        for line, whole in read_whole_rows(
            path,
            columns,
            bare_column=headings[0],
            on_fault=lambda line, why: add(Row(line, fault=why)),
        ):
            cells, others = _sorted_cells(whole, columns)
            value = cells.get(headings[0])
            if isinstance(value, str):
                add(Row(line, value, source_facts(cells) | _sidecars(cells) | _other_columns(others)))
            else:
                add(Row(line, fault=f"it has no text under any of {', '.join(headings)}."))
    if not rows:
        raise UsageError(f"{path} lists nothing.")
    if all(row.fault for row in rows):
        raise UsageError(f"{path}, line {rows[0].line}: {rows[0].fault}")
    return rows


def _sorted_cells(
    row: Mapping[str, Any], columns: Mapping[str, Sequence[str]]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The filled cells that `columns` name, and the rest under the file's own headings."""
    keys = {heading(key): key for key, value in row.items() if value is not None}
    found = {
        name: next((keys[word] for word in map(heading, (name, *others)) if word in keys), None)
        for name, others in columns.items()
    }
    if found["split"] is None:  # These headings may mean something else, so their value must tell.
        likely = (keys[word] for word in ("subset", "set", "partition") if word in keys)
        found["split"] = next((key for key in likely if split_named(str(row[key]))), None)
    places = {heading(word) for word in SOURCE_COLUMNS}
    used = {key for name, key in found.items() if name not in ("label", "group")}
    used |= {keys.get("group"), *(keys[word] for word in places if word in keys and word != "source")}
    cells = {name: row[key] for name, key in found.items() if key is not None}
    return cells, {key: row[key] for key in keys.values() if key not in used}


def _other_columns(cells: Mapping[str, Any]) -> dict[str, Any]:
    """As text. Those that are named as a secret are left out."""
    texts = {
        name: cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
        for key, cell in list(cells.items())[:MAX_OTHER_COLUMNS]
        if (name := tidy(key)) and not SECRET_NAME.fullmatch(name)
    }
    kept = {
        name: tidy(public(text[:MAX_CELL_CHARACTERS]), MAX_CELL_CHARACTERS) for name, text in texts.items()
    }
    return {"columns": kept} if kept else {}


def source_facts(told: Mapping[str, Any]) -> dict[str, Any]:
    """What a list's row or a site's metadata says, made fit for a record: short, and without secrets."""

    def text(value: Any) -> str:
        return tidy(public(value[:2000]) if isinstance(value, str) else value)

    names = ("title", "label", "channel", "author", "licence", "category", "split", "group")
    facts: dict[str, Any] = {name: text(told.get(name)) for name in names}
    if isinstance(tags := told.get("tags"), str | list):
        tags = re.split("[,;|]", tags) if isinstance(tags, str) else tags
        facts["tags"] = list(filter(None, map(text, tags[:MAX_TAGS])))
    facts["published"] = _date(text(told.get("published")))
    facts["url"] = _page_address(str(told.get("source_url"))[:2000])
    return {name: value for name, value in facts.items() if value}


def _date(text: str) -> str | None:
    spelling = re.sub(r"[-/.,\s]+", " ", re.sub(r"[T ]\d\d?:\d\d.*", "", text))
    dates = set()
    for form in _DATE_FORMS if text else ():
        with suppress(ValueError):
            dates.add(datetime.strptime(spelling, form).date().isoformat())
    if text and len(dates) != 1:
        log.warning("The date %r is left out, as it is not certain. Write YYYY-MM-DD.", text[:40])
    return dates.pop() if len(dates) == 1 else None


def _page_address(url: str) -> str | None:
    if not (is_web(url) and url.isprintable()):
        return None
    parts = urlsplit(url)
    query = urlencode([(name, value) for name, value in parse_qsl(parts.query) if name in NAMES_A_VIDEO])
    host, path = parts.netloc.rpartition("@")[2], parts.path.partition(";")[0]
    return public(urlunsplit((parts.scheme, host, path, query, "")))


def _sidecars(cells: Mapping[str, Any]) -> dict[str, Any]:
    """Only names of files count, since a column such as `captions` may hold text."""
    named = cells.get("subtitles")
    parts = named if isinstance(named, list) else re.split(r"[;|]|(?<=\.\w{3}),", str(named))
    subtitles = [name for part in parts if (name := str(part).strip()).lower().endswith(SUBTITLE_SUFFIXES)]
    info = cells.get("info")
    is_file = isinstance(info, str) and info.lower().endswith(".json")
    return ({"subtitles": subtitles} if subtitles else {}) | ({"info": info} if is_file else {})


def tidy(value: Any, most: int = 300) -> str:
    """Outside text as one short printable line. Joiners stay, as Persian spelling and emoji need them."""
    text = str(value)[:most] if isinstance(value, str | int) else ""
    return " ".join("".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text).split())
