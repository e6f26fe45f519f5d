"""Writes JSON a row at a time, so that memory does not grow with the export."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..json_lines import json_line

_LINES_A_BLOCK = 1000


def write_jsonl(path: Path, rows: Iterable[Any]) -> None:
    _write_lines(path, map(json_line, rows))


def write_json_array(path: Path, rows: Iterable[Any]) -> None:
    lines = ((b"," if n else b"") + json_line(row) for n, row in enumerate(rows))
    _write_lines(path, chain([b"[\n"], lines, [b"]\n"]))


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def _write_lines(path: Path, lines: Iterator[bytes]) -> None:
    """Another thread writes each block while the next is made."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, ThreadPoolExecutor(1) as writer:
        written = writer.submit(file.write, b"")
        while block := b"".join(islice(lines, _LINES_A_BLOCK)):
            written.result()
            written = writer.submit(file.write, block)
        written.result()
