"""One video's share of a run, as the scheduler sees it: whether it is due, and how its end is recorded.

What is done to the video is a function of a `Job`, which the flow hands to the scheduler beside these.
"""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from ...schemas.errors import VideoError
from ...schemas.questions import Funnel
from ...schemas.settings import Settings
from ...schemas.verdict import Verdict
from ...schemas.video import UNCHECKED, Source, VideoRecord
from ...store.results import parses
from ...store.workspace import Workspace
from ..job import Job
from ..outcome import record_outcome
from ..runtime import Runtime
from .planning import Plan, Planner

# It may return the funnel of the items that it made or judged, which the run's summary then counts.
Perform = Callable[[Job], Awaitable[Funnel | None]]


@dataclass(frozen=True)
class Work:
    """Work that leaves no record, as a pilot's. The methods block, and are called in this order."""

    source: Source
    settings: Settings

    claimed: ClassVar[bool] = False  # It changes the video's results, so other runs must wait for it.
    admitted: ClassVar[bool] = True  # It begins only while the budget has room for another video.
    portable: ClassVar[bool] = False  # All that it makes is stored, so it may run on a Ray worker.

    def settled(self, workspace: Workspace) -> VideoRecord | None:
        """The video's record if there is nothing to do. Asked when it is listed, and again once claimed."""
        if not workspace.is_removed(self.source.id):
            return None
        verdict = Verdict(check="removed", outcome="reject", reason="`cluereel remove` purged it")
        return VideoRecord(source=self.source, state="rejected", verdicts=[verdict])

    def begin(self, runtime: Runtime) -> Job:
        return Job(runtime, self.settings, VideoRecord(source=self.source))

    def end(self, job: Job, made: Funnel | None, error: Exception | None) -> VideoRecord:
        """Stores what must be stored. Returns a record that says how this work ended."""
        job.record.funnel = made or job.record.funnel
        record_outcome(job.record, error)
        return job.record

    def unstored(self, error: Exception) -> VideoRecord:
        """How it ended, where it could not begin or the workspace could not be used."""
        record_outcome(record := VideoRecord(source=self.source), error)
        return record


@dataclass
class PlannedJob(Job):
    plan: Plan


@dataclass(frozen=True)
class PipelineWork(Work):
    """The main job. A new video's progress is its state, and a finished one's is its `update`."""

    planner: Planner
    flow_run: str = ""
    new_round: bool = False  # If it failed, grant further attempts at the replies that were invalid.
    keep_failure: bool = False  # If it failed, only report that.
    parse_all: bool = False  # Read its result files to the end, to see that they are whole.

    claimed = portable = True

    def settled(self, workspace: Workspace) -> VideoRecord | None:
        """What is to be done is stored at once, so that `resume` knows of it after a crash."""
        if removed := super().settled(workspace):
            return removed
        stored = workspace.record(self.source.id)
        record = stored.model_copy() if stored else VideoRecord(source=self.source, flow_run=self.flow_run)
        if stored:
            record.source = record.source.updated(self.source)
        plan = self._plan(workspace, record)
        record.fingerprint = record.fingerprint if stored or not plan.whole else plan.whole.setup
        if record.state == "done" and not plan.whole:
            record.update = plan.update(record.update)
            if not record.open_cause:
                record.cause = record.message = None
        # Saving a record would make a damaged file look untouched.
        if record != stored and not plan.lost:
            workspace.save_record(record)
        if record.has_failures and (self.keep_failure or (record.cause == "gone" and not self.new_round)):
            return _with_update_as_state(record)
        if plan.due or plan.lost:
            return None
        if plan.unchecked_of_old:
            record.message = "An earlier release made it. `cluereel recheck` judges its unchecked questions."
        return record

    def begin(self, runtime: Runtime) -> Job:
        record = runtime.workspace.record(self.source.id) or VideoRecord(source=self.source)
        plan = self._plan(runtime.workspace, record)
        record.retries += self.new_round and record.has_failures
        record.flow_run, record.source.fault = self.flow_run, self.source.fault
        record.source.secret_url = self.source.secret_url
        record.cause = record.message = record.stage = None
        if plan.whole:
            record.state, record.fingerprint = "pending", plan.whole.setup
            record.notes, record.verdicts, record.made_with = [], [], {}
        first = plan.whole or next(iter(plan.steps.values()), None)
        settings = first.settings if first else self.settings
        return PlannedJob(runtime, settings, record, plan, redo=self.planner.redo)

    def end(self, job: Job, made: Funnel | None, error: Exception | None) -> VideoRecord:
        assert isinstance(job, PlannedJob)
        plan, was_done = job.plan, job.record.state == "done"
        record = super().end(job, None, error)
        if record.state == "done" and plan.whole:
            record.made_with = dict.fromkeys(plan.steps, plan.whole.setup)
        elif record.state == "done":
            record.update = replace(plan, due=[]).update(record.update)
            setups = (record.made_with.get(part) for part in ("qa", "script"))
            record.fingerprint = next(filter(None, setups), record.fingerprint)
        elif record.state == "rejected" and not plan.whole:
            record.made_with, record.update = plan.made | {"filter": plan.steps["filter"].setup}, None
        elif was_done:
            return self._left_unfinished(job, record)
        if record.unchecked:
            record.cause, record.message = UNCHECKED, _why_unchecked(job)
        job.workspace.save_record(record)
        return record

    def _plan(self, workspace: Workspace, record: VideoRecord) -> Plan:
        return self.planner.plan(workspace, record, parse_all=self.parse_all)

    def _left_unfinished(self, job: PlannedJob, outcome: VideoRecord) -> VideoRecord:
        """The video stays as it was finished, with a note of what is left and why."""
        record = job.workspace.record(self.source.id) or outcome
        record.state, record.cause, record.message = "done", outcome.cause, outcome.message
        record.retries, record.flow_run = outcome.retries, outcome.flow_run
        record.update = job.plan.update(record.update)
        if record.update:
            record.update.failed = outcome.state == "failed"
        for name in job.plan.lost:
            if not parses(job.workspace, record.id, name):
                job.workspace.remove(job.path(name))  # Its absence is noticed, whatever the record's age.
        job.workspace.save_record(record)
        return outcome


@dataclass(frozen=True)
class StoredWork(Work):
    """A further pass over a finished video. It may change `job.record`, but the video's state stays."""

    name: str  # Of the pass, under which the record counts its failures.

    claimed = True

    def begin(self, runtime: Runtime) -> Job:
        if (record := runtime.workspace.record(self.source.id)) is None:
            raise VideoError("missing_file", "Its record is gone.")
        return Job(runtime, self.settings, record, extra_rounds=record.pass_retries.get(self.name, 0))

    def end(self, job: Job, made: Funnel | None, error: Exception | None) -> VideoRecord:
        record = job.record
        outcome = VideoRecord(source=self.source, stage=record.stage, funnel=made or Funnel())
        record_outcome(outcome, error)
        if outcome.has_failures:  # Its invalid replies are stored, so only further attempts can help it.
            record.pass_retries[self.name] = job.extra_rounds + 1
        record.stage, record.notes = None, list(dict.fromkeys(record.notes))
        job.workspace.save_record(record)
        return outcome


def stored_videos(
    workspace: Workspace, settings: Settings, name: str, wanted: Callable[[VideoRecord], object]
) -> Iterator[StoredWork]:
    """The pass `name` over each video that `wanted` is true of."""
    return (StoredWork(record.source, settings, name) for record in workspace.records() if wanted(record))


def _with_update_as_state(record: VideoRecord) -> VideoRecord:
    """For a run's summary, in which a finished video whose update failed has failed."""
    return record.model_copy(update={"state": "failed"}) if record.update and record.update.failed else record


def _why_unchecked(job: Job) -> str:
    items = [*job.workspace.questions(job.video_id).items, *job.workspace.streaming(job.video_id).items]
    reasons = (
        v.reason for item in items if item.state == "error" for v in item.checks if v.outcome == "error"
    )
    return f"{job.record.unchecked} questions could not be checked. {next(reasons, '')}".strip()
