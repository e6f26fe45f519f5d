"""A dataset's items, of which memory holds only what the set-wide decisions need."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import IO

from ...schemas.dataset import Entry
from ...schemas.questions import Item, Split


@dataclass(slots=True)
class Row:
    """The whole item waits on disk. `options` and `answer_index` are as they will be exported."""

    id: str
    video_id: str
    task: str
    format: str
    question: str
    answer: str
    options: list[str] | None
    answer_index: int | None
    query_s: float | None
    family: str | None
    passed_old_gate: bool
    split: Split
    human_reviewed: bool
    keep_order: bool
    lot: str
    offset: int
    subset: int | None = None


def spooled(item: Item, split: Split, seed: int, spool: IO[bytes]) -> Row:
    offset = spool.tell()
    spool.write(item.model_dump_json().encode() + b"\n")
    return Row(
        id=item.id,
        video_id=item.video_id,
        task=item.task,
        format=item.format,
        question=item.question,
        answer=item.answer,
        options=item.options,
        answer_index=item.answer_index,
        query_s=item.query_s,
        family=item.family,
        passed_old_gate=item.passed_old_gate,
        split=split,
        human_reviewed=any(v.check == "review" and v.outcome == "pass" for v in item.checks),
        # The probes of one changing question share their options.
        keep_order=item.details.keep_order or item.details.changes,
        lot=blake2b(f"{seed} {item.id}".encode(), digest_size=8).hexdigest(),
        offset=offset,
    )


@dataclass
class Selection:
    """Some of the dataset's items, by video. It can be iterated any number of times."""

    rows: list[Row]
    _spool: IO[bytes] = field(repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Entry]:
        for row in self.rows:
            self._spool.seek(row.offset)
            entry = Entry.model_validate_json(self._spool.readline())
            entry.split, entry.subset, entry.human_reviewed = row.split, row.subset, row.human_reviewed
            if row.options:
                entry.options, entry.answer_index = [*row.options], row.answer_index
            yield entry

    def where(self, wanted: Callable[[Row], object]) -> "Selection":
        return Selection([row for row in self.rows if wanted(row)], self._spool)

    def shuffled(self) -> "Selection":
        return Selection(sorted(self.rows, key=lambda row: row.lot[::-1]), self._spool)

    def by_video(self) -> dict[str, "Selection"]:
        return self._grouped(lambda row: row.video_id)

    def by_split(self) -> dict[str, "Selection"]:
        """Only splits that hold something, since loaders refuse an empty one."""
        return dict(sorted(self._grouped(lambda row: row.split).items(), reverse=True))

    def _grouped(self, key: Callable[[Row], str]) -> dict[str, "Selection"]:
        groups: defaultdict[str, list[Row]] = defaultdict(list)
        for row in self.rows:
            groups[key(row)].append(row)
        return {name: Selection(rows, self._spool) for name, rows in groups.items()}
