"""Writes JSON a row at a time, so that memory does not grow with the export."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic_core import to_json

# JSON allows these raw, but readers that split with `str.splitlines` break a row at them.
_LINE_BREAKS = [(mark.encode(), rb"\u%04x" % ord(mark)) for mark in "\x85\u2028\u2029"]


def json_line(row: Any) -> bytes:
    line = to_json(row)
    if not line.isascii():
        for raw, escaped in _LINE_BREAKS:
            line = line.replace(raw, escaped)
    return line + b"\n"


def write_jsonl(path: Path, rows: Iterable[Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(map(json_line, rows))


def write_json_array(path: Path, rows: Iterable[Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(b"[\n")
        file.writelines((b"," if n else b"") + json_line(row) for n, row in enumerate(rows))
        file.write(b"]\n")


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
