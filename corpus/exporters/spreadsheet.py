"""CSV that a spreadsheet opens as text: no cell is ever a formula."""

import csv
from pathlib import Path
from typing import Any

from ...schemas.judging import LETTERS
from ...schemas.times import clock
from ..dataset.selection import Dataset, Selection
from .jsonl import EPISODE_FIELDS, episode_fields

_LEADING = ("id", "video_id", "split", "task", "subtask", "format", "question")
_TRAILING = ("answer", "reasoning", "origin", "human_reviewed", "family", "passed_old_gate")


def write(dataset: Dataset, folder: Path) -> None:
    _write_table(folder / "qa.csv", dataset.questions, ("subset",))
    if dataset.streaming:
        _write_table(folder / "streaming.csv", dataset.streaming, ("recipe", "query_s", "response_s"))


def _write_table(path: Path, entries: Selection, extra: tuple[str, ...]) -> None:
    letters = LETTERS[: max([4, *(len(row.order) for row in entries.rows)])]
    trailing = (*_TRAILING, *extra)
    # Excel takes a file for UTF-8 only if it has the byte order mark. Quotes on every cell keep one that
    # splits at semicolons from starting a new cell inside ours.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file, quoting=csv.QUOTE_ALL)
        option_columns = (f"option_{letter.lower()}" for letter in letters)
        table.writerow([*_LEADING, *option_columns, "answer_letter", *trailing, "evidence", *EPISODE_FIELDS])
        for entry in entries:
            options = entry.options or []
            cells = [
                *(getattr(entry, name) for name in _LEADING),
                *options,
                *[None] * (len(letters) - len(options)),
                None if entry.answer_index is None else LETTERS[entry.answer_index],
                *(getattr(entry, name) for name in trailing),
                "\n".join(
                    f"{e.modality} {clock(e.start_s)}-{clock(e.end_s)}: {e.text}" for e in entry.evidence
                ),
                *episode_fields(entry).values(),
            ]
            table.writerow(map(_as_text, cells))


def _as_text(cell: Any) -> Any:
    if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠")):
        return f"'{cell.lstrip()}"
    return cell
