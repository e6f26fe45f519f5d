"""Writes JSON a row at a time, so that memory does not grow with the export."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..json_lines import json_line

_BUFFER_BYTES = 1 << 20


def write_jsonl(path: Path, rows: Iterable[Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb", _BUFFER_BYTES) as file:
        file.writelines(map(json_line, rows))


def write_json_array(path: Path, rows: Iterable[Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb", _BUFFER_BYTES) as file:
        file.write(b"[\n")
        file.writelines((b"," if n else b"") + json_line(row) for n, row in enumerate(rows))
        file.write(b"]\n")


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
