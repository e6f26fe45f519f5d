"""Decides what the dataset is, for every format, whatever the order in which videos finished."""

import gc
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from tempfile import TemporaryFile
from typing import IO

from ...schemas.dataset import ExportSummary
from ...schemas.errors import UsageError
from ...schemas.questions import Item, Split
from ...schemas.release import Release
from ...schemas.settings import Settings
from ...schemas.settings.load import changed, explicit, stored_settings
from ...schemas.video import VideoRecord
from ...store import paths
from ...store.decisions import DecisionLog
from ...store.exported import Exported, add_exported, read_exported
from ...store.releases import ReleasedWorkspace, read_release
from ...store.remembered import inherited
from ...store.results import all_lost_files, describe_loss
from ...store.workspace import DamagedFile, Workspace
from .balance import tell_surplus
from .choice import chosen_videos, item_choice
from .duplicates import find_duplicates
from .letters import settle_letters
from .mix import balanced_order, task_surplus
from .reviews import reviewed_items
from .rows import Row, Selection, spooled
from .splits import Sides

__all__ = ["REASONS", "SPLITS", "Dataset", "Selection", "open_dataset"]

SPLITS: tuple[Split, ...] = ("train", "test")
REASONS = {
    "rejected_in_review": "a reviewer rejected them",
    "revision_not_passed": "a reviewer edited or wrote them, and the gate has not passed that version",
    "follows_rejected": "they refer back to a question that review removed",
    "near_test": "their video shares footage or a group with a test video",
    "test_gate": "their video has moved to the test split, and `cluereel resume` has yet to judge them",
    "unreviewed": "in the test split, and no person has accepted them",
    "duplicate": "nearly the same as another question",
    "task_mix": "their task far outnumbers the others",
    "option_length": "the right option was too often the longest or the shortest",
    "word_overlap": "the right option too often shared most words with the question",
    "typical_option": "the right option too often, or too seldom, shared most words with the others",
    "no_video": "their original video is missing, has changed or cannot be cut",
    "no_sound": "their video has no sound track, which this format needs",
    "past_sound": "the trainer would drop sound that they rest on",
    "between_frames": "none of the trainer's frames would show something that they rest on",
    "past_context": "too long for the trainer's context",
}
BALANCING_REASONS = {"duplicate", "task_mix", "option_length", "word_overlap", "typical_option"}
# What a command may set on a release, beside `export.*`: it changes how files are written, and no item.
_FREE_IN_A_RELEASE = ("export.", "run.", "eval.", "media.")


class Dataset:
    """The accepted items of finished videos, as reviewed, or those of a release.

    Each file is read once, so a run may go on.
    """

    def __init__(self, workspace: Workspace, settings: Settings, spool: IO[bytes]) -> None:
        self.workspace = workspace
        self.settings = settings
        self.held_back: Counter[str] = Counter()
        self.notes: list[str] = []
        self.release: Release | None = None
        self.version = version("cluereel")  # The one that chose its items.
        self._spool = spool
        self._news, self._released_before = Exported(), set()
        self.records: dict[str, VideoRecord]
        self.splits: dict[str, Split]
        if isinstance(workspace, ReleasedWorkspace):
            questions, streaming = self._released(workspace)
        else:
            questions, streaming = self._current()
        self.questions, self.streaming = Selection(questions, spool), Selection(streaming, spool)
        self.subsets = self._mark_subsets()

    def _current(self) -> tuple[list[Row], list[Row]]:
        workspace, settings = self.workspace, self.settings
        known = {record.id: record for record in workspace.records()}
        self.records = {video_id: record for video_id, record in known.items() if record.state == "done"}
        sides = Sides(workspace, known, settings)
        self.splits, self._awaiting_gate = sides.of, sides.awaiting_gate()
        leaking, notes = sides.check()
        self.notes += notes
        for record in map(self.records.pop, leaking):
            self.held_back += Counter(near_test=record.funnel.accepted + record.streaming_funnel.accepted)
        if unfinished := sum(record.state in ("pending", "failed") for record in known.values()):
            self.notes.append(f"{unfinished} videos are pending or failed, and left out: `cluereel resume`.")
        if updating := sum(record.update is not None for record in self.records.values()):
            self.notes.append(
                f"{updating} videos have their earlier results until `cluereel resume` renews them."
            )

        self._keep_videos(chosen_videos(self.records, settings.export))
        if lost := all_lost_files(workspace, list(self.records.values())):
            raise _lost(lost)
        decisions, exported = DecisionLog(workspace), read_exported(workspace)
        questions, streaming = self._chosen(
            self._read(decisions, paths.QUESTIONS), self._read(decisions, paths.STREAMING)
        )
        # Streaming items come in chains and groups, and are worded from templates: none is dropped.
        if not settings.export.keep_all:
            questions = self._balanced(questions, exported)
            self._news.balanced = {row.id for row in questions if row.options} - exported.balanced
        for rows in (questions, streaming):
            for split in SPLITS:
                self._news.orders |= settle_letters([r for r in rows if r.split == split], exported.orders)
        self._released_before = exported.released
        return questions, streaming

    def _released(self, workspace: ReleasedWorkspace) -> tuple[list[Row], list[Row]]:
        release = self.release = workspace.release
        self.version = release.version
        self.held_back.update(release.contents.held_back)
        if gone := workspace.withdrawn:
            self.notes.append(
                f"`cluereel remove` has taken {len(gone)} videos out of {release.name} since it was made, "
                f"such as {gone[0]}."
            )
        self.records, questions, streaming = {}, [], []
        for video in workspace.videos():
            self.records[video.record.id] = video.record
            questions += (self._spooled(entry, entry.split) for entry in video.questions)
            streaming += (self._spooled(entry, entry.split) for entry in video.streaming)
        self.splits = {video_id: record.split or "train" for video_id, record in self.records.items()}
        self._keep_videos(chosen_videos(self.records, self.settings.export))
        if blocked := sorted(workspace.blocked & self.records.keys()):
            self.notes.append(
                f"{release.name} still holds {len(blocked):,} videos that the blocklist now rejects, such as "
                f"{blocked[0]}. Make a new release, or take them out with `cluereel remove`."
            )
        return self._chosen(questions, streaming)

    def note_exported(self, *, released: bool = False) -> None:
        """Call it before the items are given out. From then on they keep their letters."""
        if released:
            ids = {row.id for selection in (self.questions, self.streaming) for row in selection.rows}
            self._news.released = ids - self._released_before
        try:
            add_exported(self.workspace, self._news)
        except OSError as error:
            if released:
                raise
            self.notes.append(
                f"The workspace cannot be written to ({error.strerror or error}), so the letters of "
                f"{len(self._news.orders):,} items are not noted, and may change as it grows."
            )
        self._news = Exported()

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
            release=self.release and self.release.name,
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

    def _keep_videos(self, records: dict[str, VideoRecord]) -> None:
        self._any_left_out = len(records) < len(self.records)
        self.records, self.splits = records, {video_id: self.splits[video_id] for video_id in records}

    def _chosen(self, questions: list[Row], streaming: list[Row]) -> tuple[list[Row], list[Row]]:
        wanted = item_choice((row for rows in (questions, streaming) for row in rows), self.settings.export)
        chosen = [
            [r for r in rows if r.video_id in self.records and wanted(r)] for rows in (questions, streaming)
        ]
        if not any(chosen) and (questions or streaming or (self._any_left_out and not self.records)):
            raise UsageError("No question is left by that choice of tasks, formats, videos and review state.")
        return chosen[0], chosen[1]

    def _read(self, decisions: DecisionLog, name: str) -> list[Row]:
        streaming, needed = name == paths.STREAMING, self.settings.review.min_accepts
        read, rows = self.workspace.streaming if streaming else self.workspace.questions, []
        for video_id, split in self.splits.items():
            try:
                stored = read(video_id).items
            except DamagedFile:
                raise _lost({video_id: [name]}) from None
            items, held_back = reviewed_items(stored, decisions.of(video_id), needed, streaming=streaming)
            self.held_back.update(held_back)
            rows += [self._spooled(item, split) for item in {item.id: item for item in items}.values()]
        rows = self._hold_back(rows, (r.id for r in rows if r.video_id in self._awaiting_gate), "test_gate")
        if self.settings.split.require_review:
            unreviewed = (row.id for row in rows if row.split == "test" and not row.human_reviewed)
            rows = self._hold_back(rows, unreviewed, "unreviewed")
        return rows

    def _spooled(self, item: Item, split: Split) -> Row:
        return spooled(item, split, self.settings.export.seed, self._spool)

    def _balanced(self, rows: list[Row], exported: Exported) -> list[Row]:
        """Reviewed and released items give way to no other, and exported ones not for a tell."""
        settings, reviewed = self.settings, {row.id for row in rows if row.human_reviewed}
        dear, tested = reviewed | exported.released, {row.id for row in rows if row.split == "test"}
        copies = find_duplicates(
            rows, settings.checks.duplicate_similarity, keep_first=tested, keep_next=dear
        )
        rows = self._hold_back(rows, copies, "duplicate")
        for split in SPLITS:
            surplus = task_surplus(
                (r for r in rows if r.split == split), settings.export, settings.qa.weights, kept=dear
            )
            rows = self._hold_back(rows, surplus, "task_mix")
            choices = [row for row in rows if row.split == split and row.options]
            kept = {row.id for row in choices if row.id in exported.balanced or row.id in exported.released}
            dropped = tell_surplus(choices, kept, reviewed)
            for tell in sorted(set(dropped.values())):
                reason = tell if tell in REASONS else "option_length"
                rows = self._hold_back(rows, (id for id, why in dropped.items() if why == tell), reason)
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
def open_dataset(workspace: Workspace, settings: Settings, release: str | None = None) -> Iterator[Dataset]:
    """`settings` are those that were given. The workspace's, or the release's, are filled in."""
    with ExitStack() as exits:
        spool = exits.enter_context(TemporaryFile(prefix="cluereel-"))
        if release is None:
            settings = inherited(workspace, settings)
        else:
            workspace = exits.enter_context(ReleasedWorkspace(workspace, read_release(workspace, release)))
            own = {k: v for k, v in explicit(settings).items() if k.startswith(_FREE_IN_A_RELEASE)}
            frozen = stored_settings(workspace.release.settings)
            settings = changed(frozen, own | {"prompts.dir": workspace.prompts_folder})
        # Reading makes millions of objects and no cycles, so looking for them only adds a tenth to the time.
        collecting = gc.isenabled()
        gc.disable()
        try:
            dataset = Dataset(workspace, settings, spool)
        finally:
            if collecting:
                gc.enable()
        yield dataset


def _lost(files: dict[str, list[str]]) -> DamagedFile:
    video_id, names = next(iter(files.items()))
    others = f", as have {len(files) - 1:,} more" * (len(files) > 1)
    return DamagedFile(
        f"The finished video {video_id} has lost a result{others}. {describe_loss(names)} "
        f"`cluereel resume{f' {video_id}' * (not others)}` makes it again from the stored replies."
    )
