"""Reads list files: one source a line, or a table with a column of sources."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...schemas.errors import UsageError
from ...text.tables import plain_lines, read_rows, read_text

TEXT_SUFFIXES = frozenset({".txt", ".list", ".lst"})
LIST_SUFFIXES = TEXT_SUFFIXES | {".csv", ".tsv", ".jsonl", ".ndjson", ".json"}
SOURCE_COLUMNS = (
    *("video_path", "path", "file_path", "file", "file_name", "video_file"),
    *("webpage_url", "url", "urls", "video_url", "link", "video_link", "source", "location", "video"),
)
_FACTS = {
    "title": ("name", "id", "video_id"),
    "channel": ("uploader",),
    "licence": ("license",),
    "category": ("search_tag",),
    "tags": (),
}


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
        for line, cells in read_rows(
            path,
            columns,
            bare_column=headings[0],
            on_fault=lambda line, why: add(Row(line, fault=why)),
        ):
            value = cells.get(headings[0])
            if isinstance(value, str):
                add(Row(line, value, dict(_facts(cells))))
            else:
                add(Row(line, fault=f"it has no text under any of {', '.join(headings)}."))
    if not rows:
        raise UsageError(f"{path} lists nothing.")
    if all(row.fault for row in rows):
        raise UsageError(f"{path}, line {rows[0].line}: {rows[0].fault}")
    return rows


def _facts(cells: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name in _FACTS:
        value = cells.get(name)
        if name == "tags" and isinstance(value, str | list):
            tags = re.split("[,;|]", value) if isinstance(value, str) else value
            yield name, [text for tag in tags if (text := tidy(tag))]
        elif name != "tags" and (text := tidy(value)):
            yield name, text


def tidy(value: Any) -> str:
    """Outside text as one short printable line. Joiners stay, as Persian spelling and emoji need them."""
    text = str(value)[:300] if isinstance(value, str | int) else ""
    return " ".join("".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text).split())
