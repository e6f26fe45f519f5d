"""What is known of all the videos of a workspace at once. In a large one it comes from the index."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter

from ..schemas.questions import Funnel, length_bin
from ..schemas.summary import VideoOutcome
from ..schemas.video import State, VideoRecord
from . import paths
from .index import SMALL_UP_TO, Index, Rows, with_index
from .results import LOST, describe_loss, expected_files, lost_among
from .setups import Setups
from .stamps import file_stamps, folder_stamps, stamp_of
from .workspace import Workspace

T = TypeVar("T")
Report = TypeVar("Report", bound=BaseModel)


class Tally(BaseModel):
    """A finished video that has lost a file counts as failed."""

    states: dict[State, int] = {}
    imported: int = 0  # Videos of which only outside labels are here. They are not in `states`.
    funnel: Funnel = Funnel()  # Of the finished videos.
    streaming_funnel: Funnel = Funnel()
    durations: dict[int, int] = {}  # Of the finished videos, by `length_bin`.


class Videos:
    """The videos as they were when this was made. Only files that have changed are read again."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        stamps = folder_stamps(workspace, paths.RECORDS)
        folders = set(workspace.names(paths.VIDEOS)).difference(stamps)
        unrecorded = [name for name in folders if not name.startswith(paths.EVAL_PREFIX)]
        spares = [paths.spare(id, paths.RECORD).removeprefix(f"{paths.VIDEOS}/") for id in unrecorded]
        stamps |= zip(unrecorded, file_stamps(workspace, paths.VIDEOS, spares), strict=True)
        for video_id in workspace.removed():
            stamps.pop(video_id, None)
        self.stamps = stamps  # Of their records, by id. A few may turn out to have none.
        self._is_large = len(stamps) > SMALL_UP_TO

    def records(self, ids: Iterable[str] | None = None) -> dict[str, VideoRecord]:
        """As `each`, by id."""
        return {record.id: record for record in self.each(ids)}

    def each(self, ids: Iterable[str] | None = None) -> Iterator[VideoRecord]:
        """All the records, or those of `ids` that there are, in the order of their ids."""
        wanted = self.stamps if ids is None else list(ids)
        return self._using(lambda index: _records(index, wanted))

    def restated(self) -> list[str]:
        """Those whose source states another split than the one that they were judged for."""
        return self._ids("restated")

    def placed(self) -> list[str]:
        """Those that have passed the filters, and so have a split."""
        return self._ids("split IS NOT NULL")

    def placed_by(self, flow_run: str) -> list[str]:
        """Those to which that run gave their first split."""
        return self._ids("placed_by = ?", flow_run)

    def outcomes(self, *, plain: bool = True) -> tuple[Tally, list[VideoOutcome]]:
        """Without `plain`, videos that are simply done are counted and not listed."""

        def read(index: Index) -> tuple[Tally, list[VideoOutcome]]:
            self._refresh_outcomes(index)
            sql = "SELECT outcome FROM outcomes INDEXED BY outcome_stamps WHERE plain <= ? ORDER BY id"
            with index.transaction(writes=False):
                listed = ",".join(outcome for (outcome,) in index.execute(sql, (plain,)) if outcome)
                tally = _tally(index.execute("SELECT name, total FROM totals WHERE total ORDER BY name"))
            return tally, TypeAdapter(list[VideoOutcome]).validate_json(f"[{listed}]")

        return self._using(read)

    def unfinished(self, suspects: Collection[str] = ()) -> tuple[list[VideoRecord], dict[str, list[str]]]:
        """The videos with work left, and the files that any have lost. Those of `suspects` are all parsed."""

        def read(index: Index) -> tuple[list[VideoRecord], dict[str, list[str]]]:
            self._refresh_outcomes(index)
            sql = "SELECT id, lost FROM outcomes INDEXED BY outcome_stamps WHERE NOT plain"
            notable = dict(index.execute(sql))
            lost = {id: names.split() for id, names in notable.items() if names}
            lost |= lost_among(self._workspace, [*_records(index, suspects)], parse_all=True)
            return [r for r in _records(index, {*notable, *lost}) if r.open_cause or r.id in lost], lost

        return self._using(read)

    def report(
        self, name: str, kind: type[Report], other_inputs: Callable[[], object], make: Callable[[], Report]
    ) -> Report:
        """`make()`, kept until a video's record or results change, or the `repr` of `other_inputs()` does."""
        if not self._is_large:
            return make()

        def look_up(index: Index) -> tuple[int, list[str]]:
            results = self._result_stamps(index, also=(paths.QUESTIONS, paths.STREAMING))
            stamp = stamp_of(repr((hash(tuple(results.values())), other_inputs())))
            found = index.execute("SELECT report FROM reports WHERE id = ? AND stamp = ?", (name, stamp))
            return stamp, [report for (report,) in found]

        stamp, stored = self._using(look_up)
        if stored:
            return kind.model_validate_json(stored[0])
        row = name, stamp, (report := make()).model_dump_json()
        with_index(self._workspace, lambda index: index.execute("REPLACE INTO reports VALUES (?, ?, ?)", row))
        return report

    def _ids(self, condition: str, *values: object) -> list[str]:
        sql = f"SELECT id FROM records INDEXED BY record_stamps WHERE {condition}"
        return self._using(lambda index: [id for (id,) in index.execute(sql, values)])

    def _using(self, use: Callable[[Index], T]) -> T:
        def refreshed(index: Index) -> T:
            index.refresh("records", self.stamps, self._record_rows)
            return use(index)

        return with_index(self._workspace, refreshed, keep=self._is_large)

    def _record_rows(self, ids: list[str]) -> Rows:
        setups = Setups(self._workspace)
        for record in self._workspace.records_of(ids):
            files = expected_files(record, setups)
            if record.state == "done" and not record.measurements:
                files += [paths.LABELS, paths.SCRIPT]  # They tell its length.
            restated = record.source.split not in (None, record.split)
            names = " ".join(files) if record.state == "done" else None
            yield record.id, names, restated, record.split, record.placed_by, record.model_dump_json()

    def _result_stamps(self, index: Index, also: Sequence[str] = ()) -> dict[str, int]:
        """Of each video's record and, if it is finished, of its results. In the order of the ids."""
        rows = index.execute("SELECT id, stamp, files FROM records ORDER BY id").fetchall()
        names = {
            files: [] if files is None else [f"/{name}" for name in dict.fromkeys([*files.split(), *also])]
            for files in {row[2] for row in rows}
        }
        wanted = [id + name for id, _, files in rows for name in names[files]]
        found = iter(file_stamps(self._workspace, paths.VIDEOS, wanted))
        return {id: hash((stamp, *islice(found, len(names[files])))) for id, stamp, files in rows}

    def _refresh_outcomes(self, index: Index) -> None:
        def rows(ids: list[str]) -> Rows:
            records = [*_records(index, ids)]
            lost = lost_among(self._workspace, records, parse_all=not self._is_large)
            return (_outcome_row(record, lost.get(record.id, [])) for record in records)

        index.refresh("outcomes", self._result_stamps(index) if self._is_large else self.stamps, rows)


def _records(index: Index, ids: Iterable[str]) -> Iterator[VideoRecord]:
    sql = "SELECT record FROM records WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
    # Fetched at once, since no other process can write while a query is open.
    found = index.execute(sql, (json.dumps([*ids]),)).fetchall()
    return (VideoRecord.model_validate_json(record) for (record,) in found)


def _outcome_row(record: VideoRecord, lost: list[str]) -> tuple[object, ...]:
    if lost:
        record = record.model_copy(update={"state": "failed", "cause": LOST, "message": describe_loss(lost)})
    imported = record.source.kind == "import" and record.state == "done" and not record.fingerprint
    counts = Counter({"imported" if imported else f"states.{record.state}": 1})
    if record.state == "done":
        for kind in ("funnel", "streaming_funnel"):
            for name, value in getattr(record, kind):
                parts = value.items() if isinstance(value, dict) else [(None, value)]
                counts.update({f"{kind}.{name}" + f".{key}" * (key is not None): n for key, n in parts})
        if record.measurements:
            counts[f"durations.{length_bin(record.measurements.duration_s)}"] = 1
    plain = record.state == "done" and not (record.open_cause or record.notes)
    outcome = None if imported else VideoOutcome.of(record).model_dump_json()
    return record.id, plain, " ".join(lost), json.dumps(+counts), outcome


def _tally(totals: Iterable[tuple[str, int]]) -> Tally:
    """A total is named by its path in a Tally."""
    nested: dict = {kind: {"old_gate": 0} for kind in ("funnel", "streaming_funnel")}
    for name, total in totals:
        *above, last = name.split(".", 2)
        place = nested
        for part in above:
            place = place.setdefault(part, {})
        place[last] = total
    return Tally.model_validate(nested)
