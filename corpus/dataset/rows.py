"""A dataset's items. Memory holds only what the set-wide decisions need, and the rest waits on disk."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import IO, Any

import msgspec

from ...schemas.dataset import Entry
from ...schemas.questions import Split, StreamDetails
from ...store.exported import in_order, order_of
from .balance import item_tells
from .duplicates import Wording, sketches, wordings
from .structs import reader

_json_lines = msgspec.json.Encoder().encode_lines
_read_wording = msgspec.json.Decoder(Wording).decode


class Row(msgspec.Struct, gc=False):
    """`order` and `answer_index` are as they will be exported."""

    id: str
    video_id: str
    task: str
    format: str
    order: str  # Of its options, as `order_of` writes it. Empty if it has none.
    answer_index: int | None
    query_s: float | None
    family: str | None
    passed_old_gate: bool
    split: Split
    human_reviewed: bool
    keep_order: bool
    in_episode: bool
    tells: tuple[float, ...]
    sketch: bytes
    seed: int
    file: str
    offset: int
    subset: int | None = None

    @property
    def lot(self) -> str:
        return blake2b(f"{self.seed} {self.id}".encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Spool:
    """A folder in which each process adds items to a file of its own."""

    folder: Path
    seed: int = 0

    def add(self, items: Sequence[tuple[Any, Split]], *, to_balance: bool = False) -> list[Row]:
        """Takes items as `structs.reader` gives them. Each gets two lines: its wording, and itself."""
        rows, path = [], sys.intern(str(self.folder / str(os.getpid())))
        worded = wordings(item for item, _ in items) if to_balance else []
        sketched = sketches(worded, (item.query_s for item, _ in items))
        with open(path, "ab", 1 << 20) as file:
            offset = file.tell()
            for n, (item, split) in enumerate(items):
                details = StreamDetails.model_validate(item.details) if item.details else None
                rows.append(
                    Row(
                        id=item.id,
                        video_id=sys.intern(item.video_id),
                        task=sys.intern(item.task),
                        format=item.format,
                        order=sys.intern(order_of(item.options)) if item.options else "",
                        answer_index=item.answer_index,
                        query_s=item.query_s,
                        family=item.family and sys.intern(item.family),
                        passed_old_gate=item.passed_old_gate,
                        split=split,
                        human_reviewed=any(v.outcome == "pass" for v in item.checks if v.check == "review"),
                        # The probes of one changing question share their options.
                        keep_order=bool(details and (details.keep_order or details.changes)),
                        in_episode=item.episode is not None,
                        tells=_shared(item_tells(item)) if to_balance and item.options else (),
                        sketch=sketched[n] if to_balance else b"",
                        seed=self.seed,
                        file=path,
                        offset=offset,
                    )
                )
                offset += file.write(_json_lines((to_balance and worded[n], item)))
        return rows


@cache
def _shared(tells: tuple[float, ...]) -> tuple[float, ...]:
    return tells


class SpoolReader(ExitStack):
    """Keeps the spool's files open."""

    def __init__(self, buffer_bytes: int = 1 << 10) -> None:
        super().__init__()
        self._buffer_bytes, self._files = buffer_bytes, dict[str, IO[bytes]]()

    def wording(self, row: Row) -> Wording:
        return _read_wording(self._at(row).readline())

    def item(self, row: Row) -> bytes:
        (file := self._at(row)).readline()
        return file.readline()

    def _at(self, row: Row) -> IO[bytes]:
        if not (file := self._files.get(row.file)):
            file = self._files[row.file] = self.enter_context(open(row.file, "rb", self._buffer_bytes))  # noqa: SIM115
        file.seek(row.offset)
        return file


@dataclass
class Selection:
    """Some of the dataset's items, by video. It can be iterated any number of times."""

    rows: list[Row]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Entry]:
        return self.read(Entry.model_validate_json)

    def quickly(self) -> Iterator[Any]:
        """The entries as `structs.reader` gives them."""
        return self.read(reader(Entry))

    def read(self, parse: Callable[[bytes], Any]) -> Iterator[Any]:
        """For a caller that can do with less than an Entry. `parse` must give its options and its place."""
        with SpoolReader(1 << 16) as spool:
            for row in self.rows:
                entry = parse(spool.item(row))
                entry.split, entry.subset, entry.human_reviewed = row.split, row.subset, row.human_reviewed
                if row.order:
                    entry.options, entry.answer_index = in_order(entry.options, row.order), row.answer_index
                yield entry

    def where(self, wanted: Callable[[Row], object]) -> "Selection":
        return Selection([row for row in self.rows if wanted(row)])

    def shuffled(self) -> "Selection":
        return Selection(sorted(self.rows, key=lambda row: row.lot[::-1]))

    def by_video(self) -> dict[str, "Selection"]:
        return self._grouped(lambda row: row.video_id)

    def by_split(self) -> dict[str, "Selection"]:
        """Only splits that hold something, since loaders refuse an empty one."""
        return dict(sorted(self._grouped(lambda row: row.split).items(), reverse=True))

    def _grouped(self, key: Callable[[Row], str]) -> dict[str, "Selection"]:
        groups: defaultdict[str, list[Row]] = defaultdict(list)
        for row in self.rows:
            groups[key(row)].append(row)
        return {name: Selection(rows) for name, rows in groups.items()}
