"""Decides what the dataset is, for every format, whatever the order in which videos finished."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from ...schemas.dataset import REASONS, ExportSummary
from ...schemas.errors import UsageError
from ...schemas.questions import Funnel, Split
from ...schemas.release import Release
from ...schemas.settings import Settings
from ...schemas.settings.load import changed, explicit, stored_settings
from ...schemas.video import VideoRecord
from ...store.decisions import DecisionLog
from ...store.exported import Exported, add_exported, read_exported
from ...store.releases import ReleasedWorkspace, read_release
from ...store.remembered import inherited
from ...store.results import expected_files
from ...store.scratch import scratch_folder
from ...store.setups import Setups
from ...store.workspace import Workspace
from .balance import tell_surplus
from .choice import chosen_videos, item_choice
from .duplicates import find_duplicates
from .letters import settle_letters
from .mix import balanced_order, task_surplus
from .parallel import by_page
from .reading import Page, Video, lost_results, read_current, read_released
from .rows import Row, Selection, Spool, SpoolReader
from .splits import Sides
from .structs import compact, without_collection

__all__ = ["SPLITS", "Dataset", "Selection", "open_dataset"]

SPLITS: tuple[Split, ...] = ("train", "test")
# What a command may set on a release, beside `export.*`: it changes how files are written, and no item.
_FREE_IN_A_RELEASE = ("export.", "run.", "eval.", "media.")


class Dataset:
    """The accepted items of finished videos, as reviewed, or those of a release.

    Each video's items are read once, so a run may go on. Unless `whole_records` is set, `records` lack the
    filters' verdicts and the details of the funnels.
    """

    def __init__(self, workspace: Workspace, settings: Settings, folder: Path, whole_records: bool) -> None:
        self.workspace = workspace
        self.settings = settings
        self.held_back: Counter[str] = Counter()
        self.notes: list[str] = []
        self.release: Release | None = None
        self.version = version("cluereel")  # The one that chose its items.
        self._spool = Spool(folder, settings.export.seed)
        self._kept = compact if whole_records else _slim
        self._news, self._released_before = Exported(), set()
        self.records: dict[str, VideoRecord]
        self.splits: dict[str, Split]
        if isinstance(workspace, ReleasedWorkspace):
            questions, streaming = self._released(workspace)
        else:
            questions, streaming = self._current()
        self.questions, self.streaming = Selection(questions), Selection(streaming)
        self.subsets = self._mark_subsets()

    def _current(self) -> tuple[list[Row], list[Row]]:
        workspace, settings = self.workspace, self.settings
        known = {record.id: self._kept(record) for record in workspace.records()}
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
        questions, streaming = self._chosen(*self._read())
        exported = read_exported(workspace)
        # Streaming items come in chains and groups, and are worded from templates: none is dropped.
        if not settings.export.keep_all:
            questions = self._balanced(questions, exported)
            self._news.balanced = {row.id for row in questions if row.order} - exported.balanced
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
        self.records, found = {}, Page()
        for page, videos in by_page(
            partial(read_released, workspace.live, self._spool), workspace.checksums()
        ):
            found.extend(page)
            for record, files in videos:
                self.records[record.id] = self._kept(record)
                workspace.add(record, files)
        workspace.follow_sources()
        self.splits = {video_id: record.split or "train" for video_id, record in self.records.items()}
        self._keep_videos(chosen_videos(self.records, self.settings.export))
        if blocked := sorted(workspace.blocked & self.records.keys()):
            self.notes.append(
                f"{release.name} still holds {len(blocked):,} videos that the blocklist now rejects, such as "
                f"{blocked[0]}. Make a new release, or take them out with `cluereel remove`."
            )
        return self._chosen(found.questions, found.streaming)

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
        if not (unwanted := set(ids)):
            return rows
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

    def _read(self) -> tuple[list[Row], list[Row]]:
        decisions, setups, found = DecisionLog(self.workspace), Setups(self.workspace), Page()
        videos = [
            Video(id, self.splits[id], decisions.of(id), expected_files(record, setups))
            for id, record in self.records.items()
        ]
        for page in by_page(partial(read_current, self.workspace, self.settings, self._spool), videos):
            found.extend(page)
        if found.lost:
            raise lost_results(found.lost)
        self.held_back += found.held_back
        return self._judged(found.questions), self._judged(found.streaming)

    def _judged(self, rows: list[Row]) -> list[Row]:
        rows = self._hold_back(rows, (r.id for r in rows if r.video_id in self._awaiting_gate), "test_gate")
        if self.settings.split.require_review:
            unreviewed = (row.id for row in rows if row.split == "test" and not row.human_reviewed)
            rows = self._hold_back(rows, unreviewed, "unreviewed")
        return rows

    def _balanced(self, rows: list[Row], exported: Exported) -> list[Row]:
        """Reviewed and released items give way to no other, and exported ones not for a tell."""
        settings, reviewed = self.settings, {row.id for row in rows if row.human_reviewed}
        dear, tested = reviewed | exported.released, {row.id for row in rows if row.split == "test"}
        with SpoolReader() as spool:
            copies = find_duplicates(rows, spool.wording, settings.checks.duplicate_similarity, tested, dear)
        rows = self._hold_back(rows, copies, "duplicate")
        for split in SPLITS:
            surplus = task_surplus(
                [r for r in rows if r.split == split], settings.export, settings.qa.weights, kept=dear
            )
            rows = self._hold_back(rows, surplus, "task_mix")
            choices = [row for row in rows if row.split == split and row.order]
            kept = {row.id for row in choices if row.id in exported.balanced or row.id in exported.released}
            dropped = tell_surplus(choices, kept, reviewed)
            for tell in sorted(set(dropped.values())):
                reason = tell if tell in REASONS else "option_length"
                rows = self._hold_back(rows, (id for id, why in dropped.items() if why == tell), reason)
        return rows

    def _mark_subsets(self) -> list[int]:
        if not (wanted := sorted(set(self.settings.export.subsets))):
            return []
        train = {row.id: row for row in self.questions.rows if row.split == "train"}
        sizes = [size for size in wanted if size <= len(train)]
        if sizes != wanted:
            self.notes.append(f"No subset of {wanted[len(sizes)]} or more: training has {len(train)} items.")
        order = balanced_order(train.values(), self.settings.qa.weights) if sizes else []
        for size in reversed(sizes):
            for item_id in order[:size]:
                train[item_id].subset = size
        return sizes


@contextmanager
def open_dataset(
    workspace: Workspace, settings: Settings, release: str | None = None, *, whole_records: bool = False
) -> Iterator[Dataset]:
    """`settings` are those that were given. The workspace's, or the release's, are filled in."""
    with ExitStack() as exits:
        folder = exits.enter_context(scratch_folder())
        if release is None:
            settings = inherited(workspace, settings)
        else:
            workspace = exits.enter_context(ReleasedWorkspace(workspace, read_release(workspace, release)))
            own = {k: v for k, v in explicit(settings).items() if k.startswith(_FREE_IN_A_RELEASE)}
            frozen = stored_settings(workspace.release.settings)
            settings = changed(frozen, own | {"prompts.dir": workspace.prompts_folder})
        with without_collection():
            dataset = Dataset(workspace, settings, folder, whole_records)
        yield dataset


def _slim(record: VideoRecord) -> VideoRecord:
    record.verdicts = []
    record.funnel, record.streaming_funnel = (
        _totals(funnel.drafts, funnel.accepted) for funnel in (record.funnel, record.streaming_funnel)
    )
    return compact(record)


@cache
def _totals(drafts: int, accepted: int) -> Funnel:
    return Funnel(drafts=drafts, accepted=accepted)
