"""One video's share of a run, as the scheduler sees it: whether it is due, and how its end is recorded.

What is done to the video is a function of a `Job`, which the flow hands to the scheduler beside these.
"""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import ClassVar

from ...schemas.errors import VideoError
from ...schemas.questions import Funnel
from ...schemas.settings import Settings
from ...schemas.video import UNCHECKED, Source, VideoRecord
from ...store.workspace import Workspace
from ..job import Job
from ..outcome import record_outcome
from ..runtime import Runtime
from .fingerprints import Fingerprints, release_stamp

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
        return None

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


@dataclass(frozen=True)
class PipelineWork(Work):
    """The main job, whose progress is the state on the video's record."""

    fingerprints: Fingerprints
    flow_run: str = ""
    redo: bool = False  # Also if it is finished.
    new_round: bool = False  # If it failed, grant further attempts at the replies that were invalid.
    keep_failure: bool = False  # If it failed, only report that.

    claimed = portable = True

    def settled(self, workspace: Workspace) -> VideoRecord | None:
        """A new record is stored at once, so that `resume` knows of the video after a crash."""
        record = workspace.record(self.source.id)
        if record is None:
            record = VideoRecord(source=self.source, fingerprint=self.fingerprints.current)
            record.flow_run = self.flow_run
            workspace.save_record(record)
        elif (source := _merged(record.source, self.source)) != record.source:
            record.source = source
            workspace.save_record(record)
        if record.state == "pending" or self.redo:
            return None
        if record.state == "failed":
            return record if self.keep_failure or (record.cause == "gone" and not self.new_round) else None
        if record.unchecked and record.fingerprint in self.fingerprints.earlier:
            # Under today's prompts none of its replies would be found, and all would be paid for again.
            record.message = "An earlier release made it. `cluereel recheck` judges its unchecked questions."
            return record
        finished = record.fingerprint in self.fingerprints and (self.keep_failure or not record.unchecked)
        return record if finished else None

    def begin(self, runtime: Runtime) -> Job:
        record = runtime.workspace.record(self.source.id) or VideoRecord(source=self.source)
        record.retries += self.new_round and record.has_failures
        record.state, record.fingerprint, record.flow_run = (
            "pending",
            self.fingerprints.current,
            self.flow_run,
        )
        record.cause = record.message = record.stage = None
        record.notes, record.verdicts = [], []
        record.source.fault = self.source.fault
        if self.settings.stream.recipes:
            record.streamed_by = runtime.shared(release_stamp)
        return Job(runtime, self.settings, record, redo=self.redo)

    def end(self, job: Job, made: Funnel | None, error: Exception | None) -> VideoRecord:
        record = super().end(job, None, error)
        if record.unchecked:
            record.cause, record.message = UNCHECKED, _why_unchecked(job)
        job.workspace.save_record(record)
        return record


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


def _merged(known: Source, named: Source) -> Source:
    """What is known of a video that is named again. Its facts stay, unless the file has moved."""

    def facts(source: Source) -> dict[str, object]:
        told = {name: value for name, value in source if value and name != "fault"}
        if source.title == " ".join(PurePosixPath(source.location).stem.split()):
            told.pop("title", None)
        return told

    subtitles = {"subtitles": list(dict.fromkeys([*named.subtitles, *known.subtitles]))}
    if named.kind != "url" and (named.location, named.kind) != (known.location, known.kind):
        return named.model_copy(update=facts(known) | facts(named) | subtitles)
    return known.model_copy(update=facts(named) | facts(known) | subtitles)


def _why_unchecked(job: Job) -> str:
    items = [*job.workspace.questions(job.video_id).items, *job.workspace.streaming(job.video_id).items]
    reasons = (
        v.reason for item in items if item.state == "error" for v in item.checks if v.outcome == "error"
    )
    return f"{job.record.unchecked} questions could not be checked. {next(reasons, '')}".strip()
