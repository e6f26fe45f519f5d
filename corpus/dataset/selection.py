"""Decides what the dataset is, for every format, whatever the order in which videos finished."""

import gc
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import blake2b
from tempfile import TemporaryFile
from typing import IO

from ...schemas.dataset import Entry, ExportSummary
from ...schemas.questions import Item, Split
from ...schemas.settings import Settings
from ...schemas.video import VideoRecord
from ...store.decisions import DecisionLog
from ...store.remembered import inherited
from ...store.results import all_lost_files, describe_loss
from ...store.workspace import DamagedFile, Workspace
from .balance import answer_positions, length_surplus, with_answer_at
from .duplicates import find_duplicates
from .mix import balanced_order, task_surplus
from .reviews import reviewed_items
from .splits import dataset_splits, leaking

SPLITS: tuple[Split, ...] = ("train", "test")
REASONS = {
    "rejected_in_review": "a reviewer rejected them",
    "revision_not_passed": "a reviewer edited or wrote them, and the gate has not passed that version",
    "follows_rejected": "they refer back to a question that review removed",
    "near_test": "their video has a near-duplicate in the test split",
    "unreviewed": "in the test split, and no person has accepted them",
    "duplicate": "nearly the same as another question",
    "task_mix": "their task far outnumbers the others",
    "option_length": "the right option was too often the longest or the shortest",
    "no_video": "their original video is missing, has changed or cannot be cut",
    "no_sound": "their video has no sound track, which this format needs",
    "past_sound": "the trainer would drop sound that they rest on",
    "between_frames": "none of the trainer's frames would show something that they rest on",
    "past_context": "too long for the trainer's context",
}


@dataclass(slots=True)
class Row:
    """What the set-wide decisions need of an item. The whole item waits on disk."""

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
            place = row.answer_index
            yield entry if place is None or place == entry.answer_index else with_answer_at(entry, place)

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


class Dataset:
    """The accepted items of finished videos, as reviewed. Each file is read once, so a run may go on."""

    def __init__(self, workspace: Workspace, settings: Settings, spool: IO[bytes]) -> None:
        self.workspace = workspace
        self.settings = settings
        self.held_back: Counter[str] = Counter()
        self.notes: list[str] = []
        self._spool = spool
        self._decisions = DecisionLog(workspace)

        known = {record.id: record for record in workspace.records()}
        self.records = {video_id: record for video_id, record in known.items() if record.state == "done"}
        splits = dataset_splits(known, settings)
        self.splits: dict[str, Split] = {video_id: splits[video_id] for video_id in self.records}
        self.leaking = leaking(known, self.splits)
        if unfinished := sum(record.state in ("pending", "failed") for record in known.values()):
            self.notes.append(f"{unfinished} videos are pending or failed, and left out: `cluereel resume`.")
        if "test_share" in settings.split.model_fields_set and not settings.split.redraw:
            self.notes.append("Videos keep their first split. split.redraw=true applies a new share to all.")

        _require_whole(workspace, self.records)
        rows = self._read(streaming=False)
        self.questions = Selection(self._balanced(rows), spool)
        self.subsets = self._mark_subsets()
        # Streaming items come in chains and groups, and are worded from templates: none is dropped.
        self.streaming = Selection(self._read(streaming=True), spool)
        for selection in (self.questions, self.streaming):
            for part in selection.by_split().values():
                _even_positions([row for row in part.rows if not row.keep_order])

    def parts(self) -> dict[str, Selection]:
        """The questions under the names of their files: `train`, `test`, `train_10000` and so on."""
        return self.questions.by_split() | {
            f"train_{size}": self.questions.where(lambda row, size=size: row.subset and row.subset <= size)
            for size in self.subsets
        }

    def summary(self, format: str) -> ExportSummary:
        rows = self.questions.rows
        return ExportSummary(
            format=format,
            videos=len(self.records),
            questions=len(rows),
            streaming_questions=len(self.streaming),
            by_split=Counter(row.split for row in rows),
            by_task=Counter(sorted(row.task for row in rows)),
            by_format=Counter(row.format for row in rows),
            subsets=self.subsets,
            held_back=self.held_back,
            notes=self.notes,
        )

    def drop_videos(self, video_ids: Collection[str], reason: str) -> None:
        """For a format that cannot use them. The other questions stay as they are in every format."""
        rows = self.questions.rows
        self.questions.rows = self._hold_back(rows, (r.id for r in rows if r.video_id in video_ids), reason)

    def drop_questions(self, ids: Iterable[str], reason: str) -> None:
        """As `drop_videos`."""
        self.questions.rows = self._hold_back(self.questions.rows, ids, reason)

    def _hold_back(self, rows: list[Row], ids: Iterable[str], reason: str) -> list[Row]:
        unwanted = set(ids)
        kept = [row for row in rows if row.id not in unwanted]
        self.held_back += Counter({reason: len(rows) - len(kept)})
        return kept

    def _read(self, *, streaming: bool) -> list[Row]:
        stored = self.workspace.streaming if streaming else self.workspace.questions
        needed = self.settings.review.min_accepts
        rows = []
        for video_id in self.records:
            decisions = self._decisions.of(video_id)
            items, held_back = reviewed_items(stored(video_id).items, decisions, needed, streaming=streaming)
            self.held_back += held_back
            rows += [self._spooled(item) for item in {item.id: item for item in items}.values()]
        rows = self._hold_back(rows, (row.id for row in rows if row.video_id in self.leaking), "near_test")
        if self.settings.split.require_review:
            unreviewed = (row.id for row in rows if row.split == "test" and not row.human_reviewed)
            rows = self._hold_back(rows, unreviewed, "unreviewed")
        return rows

    def _spooled(self, item: Item) -> Row:
        offset = self._spool.tell()
        self._spool.write(item.model_dump_json().encode() + b"\n")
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
            split=self.splits[item.video_id],
            human_reviewed=any(v.check == "review" and v.outcome == "pass" for v in item.checks),
            # The probes of one changing question share their options.
            keep_order=item.details.keep_order or item.details.changes,
            lot=blake2b(f"{self.settings.export.seed} {item.id}".encode(), digest_size=8).hexdigest(),
            offset=offset,
        )

    def _balanced(self, rows: list[Row]) -> list[Row]:
        settings = self.settings
        if settings.export.keep_all:
            return rows
        precious = {row.id for row in rows if row.split == "test" or row.human_reviewed}
        copies = find_duplicates(rows, similarity=settings.checks.duplicate_similarity, keep_first=precious)
        rows = self._hold_back(rows, copies, "duplicate")
        for split in SPLITS:
            surplus = task_surplus(
                (r for r in rows if r.split == split), settings.export, settings.qa.weights
            )
            rows = self._hold_back(rows, surplus, "task_mix")
            rows = self._hold_back(rows, length_surplus(r for r in rows if r.split == split), "option_length")
        return rows

    def _mark_subsets(self) -> list[int]:
        train = {row.id: row for row in self.questions.rows if row.split == "train"}
        wanted = sorted(set(self.settings.export.subsets))
        sizes = [size for size in wanted if size <= len(train)]
        if sizes != wanted:
            self.notes.append(f"No subset of {wanted[len(sizes)]} or more: training has {len(train)} items.")
        order = balanced_order(train.values(), self.settings.qa.weights) if sizes else []
        for size in reversed(sizes):
            for item_id in order[:size]:
                train[item_id].subset = size
        return sizes


@contextmanager
def open_dataset(workspace: Workspace, settings: Settings) -> Iterator[Dataset]:
    with TemporaryFile(prefix="cluereel-") as spool:
        # Reading makes millions of objects and no cycles, so looking for them only adds a tenth to the time.
        collecting = gc.isenabled()
        gc.disable()
        try:
            dataset = Dataset(workspace, inherited(workspace, settings), spool)
        finally:
            if collecting:
                gc.enable()
        yield dataset


def _require_whole(workspace: Workspace, records: dict[str, VideoRecord]) -> None:
    if lost := all_lost_files(workspace, list(records.values())):
        raise _lost(lost)


def _lost(files: dict[str, list[str]]) -> DamagedFile:
    video_id, names = next(iter(files.items()))
    others = f", as have {len(files) - 1:,} more" * (len(files) > 1)
    return DamagedFile(
        f"The finished video {video_id} has lost a result{others}. {describe_loss(names)} "
        f"`cluereel resume{f' {video_id}' * (not others)}` makes it again from the stored replies."
    )


def _even_positions(rows: list[Row]) -> None:
    positions = answer_positions(rows)
    for row in rows:
        row.answer_index = positions.get(row.id, row.answer_index)
