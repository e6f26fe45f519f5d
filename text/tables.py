"""Reads CSV, TSV and JSON Lines as people and spreadsheets save them."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..schemas.errors import UsageError

MAX_TABLE_BYTES = 64_000_000
MAX_LINES_ABOVE_HEADER = 30
MAX_LINES_PER_ROW = 200
MAX_COLUMNS_NAMED = 4
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SEPARATORS = ",\t;|"
FENCE = "```"  # Around text that was copied from a chat or a README.
_END = "\0"  # No text holds it.
Rows = Iterator[tuple[int, dict[str, Any]]]
OnFault = Callable[[int, str], None]


def read_text(path: str | Path) -> str:
    try:
        if Path(path).stat().st_size > MAX_TABLE_BYTES:
            raise UsageError(f"{path} is larger than {MAX_TABLE_BYTES // 10**6} MB. Split it.")
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def first_spelling() -> Callable[[str], str]:
    """For a column of typed names: gives each as it was first spelt, so that `Tea` and `tea.` are one."""
    seen: dict[str, str] = {}
    return lambda name: seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)


def read_rows(
    path: str | Path,
    columns: Mapping[str, Sequence[str]],
    *,
    bare_column: str | None = None,
    on_fault: OnFault | None = None,
) -> Rows:
    """Each row's line number and values, under the names of `columns` (name: other spellings, best first).

    Empty cells and other columns are left out. The rest is as in `read_whole_rows`.
    """
    spellings = _spellings(columns)
    for line, row in read_whole_rows(path, columns, bare_column=bare_column, on_fault=on_fault):
        filled = {heading(key): value for key, value in row.items() if value is not None}
        found = {name: [word for word in words if word in filled] for name, words in spellings.items()}
        yield line, {name: filled[words[0]] for name, words in found.items() if words}


def read_whole_rows(
    path: str | Path,
    columns: Mapping[str, Sequence[str]],
    *,
    bare_column: str | None = None,
    on_fault: OnFault | None = None,
) -> Rows:
    """Each row's line number and every cell, under the file's own headings. `columns` only finds the header.

    Empty rows are left out, and an empty cell is None. Cells of CSV are text; JSON values keep their type.
    With `bare_column`, a file without a header is read as one value a line. A row that cannot be read raises
    UsageError, unless `on_fault(line, why)` takes it.
    """

    def refuse(line: int, why: str) -> None:
        raise UsageError(f"{path}, line {line}: {why}")

    text = read_text(path)
    if Path(path).suffix.lower() in JSON_SUFFIXES or re.match(r'\s*(\[\s*)?\{\s*"', text):
        rows = _json_rows(text, bare_column, on_fault or refuse)
    elif header := _find_header(text, _spellings(columns)):
        rows = _delimited_rows(text, *header, on_fault or refuse)
    elif bare_column:
        rows = ((line, {bare_column: value}) for line, value in plain_lines(text))
    else:
        named = ", ".join(list(columns)[:MAX_COLUMNS_NAMED])
        raise UsageError(f"{path} has no header row. It should name columns such as {named}.")
    for line, row in rows:
        cells = {key: _trimmed(cell) for key, cell in row.items()}
        if any(cell is not None for cell in cells.values()):
            yield line, cells


def plain_lines(text: str) -> Iterator[tuple[int, str]]:
    """One value a line, without quotes, empty lines and `#` comments."""
    for line, content in enumerate(io.StringIO(text), 1):
        value = content.strip().rstrip(",;").strip()
        if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
            value = value[1:-1]
        if value and not value.startswith(("#", FENCE)):
            yield line, value


@lru_cache(maxsize=4096)
def heading(name: str) -> str:
    """A column's name as it is compared: without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _spellings(columns: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    return {name: [heading(word) for word in (name, *others)] for name, others in columns.items()}


def _trimmed(cell: Any) -> Any:
    return (cell.strip() or None) if isinstance(cell, str) else cell


def _find_header(text: str, spellings: Mapping[str, list[str]]) -> tuple[int, str] | None:
    """The index of the line, and the separator, that name the most columns."""
    most, best = 0, None
    for index, line in enumerate(islice(io.StringIO(text), MAX_LINES_ABOVE_HEADER + 1)):
        for separator in SEPARATORS:
            cells = {heading(cell) for cell in line[:10_000].split(separator)}
            named = sum(not cells.isdisjoint(words) for words in spellings.values())
            if named > most:
                most, best = named, (index, separator)
    return best


def _delimited_rows(text: str, skipped: int, separator: str, on_fault: OnFault) -> Rows:
    rows = _split_rows(text, skipped, separator, on_fault)
    _, header = next(rows, (0, []))
    # A heading that comes twice must not hide a column. pandas numbers them in the same way.
    seen: Counter[str] = Counter()
    names = []
    for name in header:
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    for line, cells in rows:
        if cells == header or (cells and cells[0].startswith(("# ", FENCE))):
            continue
        if len(header) == 1:
            cells = [separator.join(cells).rstrip(separator)]
        if any(cell.strip() for cell in cells[len(header) :]):
            on_fault(line, f"more cells than the header has; put quotes around a value with {separator!r}.")
        else:
            yield line, dict(zip(names, cells, strict=False))


def _split_rows(
    text: str, skipped: int, separator: str, on_fault: OnFault
) -> Iterator[tuple[int, list[str]]]:
    """A quotation mark that is left open would swallow the rows after it, so each row is read on its own."""
    lines = text.split("\n")
    start = skipped
    while start < len(lines):
        ahead = (f"{lines[n]}\n" for n in range(start, min(start + MAX_LINES_PER_ROW, len(lines))))
        reader = csv.reader(chain(ahead, [_END]), delimiter=separator, skipinitialspace=True)
        try:
            cells = next(reader)
            if reader.line_num > 1:  # A later row's opening mark must not pass for the closing one.
                next(csv.reader(lines[start : start + reader.line_num], reader.dialect, strict=True))
        except csv.Error:
            cells = [_END]
        if cells and cells[-1].endswith(_END):
            on_fault(start + 1, "a quotation mark is left open, or a cell is too long.")
            start += 1
        else:
            yield start + 1, cells
            start += reader.line_num


def _json_rows(text: str, bare_column: str | None, on_fault: OnFault) -> Rows:
    for line, row in _json_values(text, on_fault):
        if isinstance(row, dict):
            yield line, row
        elif isinstance(row, str) and bare_column:
            yield line, {bare_column: row}
        else:
            on_fault(line, "a row should be a JSON object.")


def _json_values(text: str, on_fault: OnFault) -> Iterator[tuple[int, Any]]:
    """One value a line, or the items of one array, which are numbered in place of lines."""
    whole = text.lstrip().startswith("[")
    for line, content in enumerate([text] if whole else io.StringIO(text), 1):
        if not content.strip() or content.lstrip().startswith(("#", "//", FENCE)):
            continue
        try:
            value = json.loads(content.strip().removesuffix(","))
        except RecursionError:
            on_fault(line, "nested too deeply.")
        except ValueError as error:
            on_fault(line, f"not valid JSON ({error}).")
        else:
            yield from enumerate(value, 1) if whole else [(line, value)]
