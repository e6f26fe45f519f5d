"""Runs a few videos under several settings, on one budget, and leaves the workspace's results alone."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from prefect import State, flow
from prefect.states import Completed

from ..schemas.errors import Rejected
from ..schemas.pilot import PilotReport
from ..schemas.settings import Settings
from ..schemas.settings.load import load_settings
from ..schemas.summary import RunSummary, VideoOutcome
from ..schemas.video import Source, VideoRecord
from ..tasks.collect.fetch import discard
from ..tasks.collect.sources.resolve import resolve_sources
from ..tasks.job import Job, together
from ..tasks.outcome import record_outcome
from ..tasks.pilot import VariantJob, compare, vary
from ..tasks.runtime import Runtime, open_runtime
from ..tasks.script.publish import publish_script
from ..tasks.setup.start import prepare_run
from .engine.caller import caller
from .engine.signals import cancelled_by_sigterm
from .engine.stage import as_task, ended_by, label
from .run import concluded
from .video import admit_video, write_questions, write_script

SOURCES_TRIED_PER_VIDEO = 10


@flow(name="cluereel-pilot", persist_result=False)
async def pilot_videos(
    sources: list[str],
    variants: dict[str, dict[str, Any]],
    sample: int = 5,
    workspace: str = "./workspace",
    settings: dict[str, Any] | None = None,
) -> State[RunSummary]:
    """Compare settings on a small sample.

    Args:
        sources: Files, folders, URLs, playlists, s3:// prefixes or list files.
        variants: By name, the settings that each variant changes. A baseline runs too.
        sample: How many videos to use: the first that pass the filters.
        workspace: The folder or s3:// prefix whose stored replies are shared.
        settings: Settings by dotted name, which all variants start from.
    """
    opened, base = prepare_run(workspace, load_settings(overrides=settings), remember=False)
    varied = vary(base, variants)
    found = caller().sources or resolve_sources(sources, opened, base)
    async with cancelled_by_sigterm(), open_runtime(opened, base) as runtime:
        folder = f"pilots/{datetime.now(UTC):%Y%m%d-%H%M%S}-{runtime.run_id[:6]}"
        report = PilotReport(workspace=opened.location, folder=folder, found=sample)
        pilot = _Pilot(runtime, varied, report, islice(found, sample * SOURCES_TRIED_PER_VIDEO))
        await together(pilot.fill_place() for _ in range(sample))
    report.found = len(report.videos)
    report.videos.sort(key=lambda video: video.id)
    if finished := sorted(pilot.finished, key=lambda jobs: next(iter(jobs.values())).video_id):
        report.variants = [compare(n, variants.get(n, {}), [jobs[n] for jobs in finished]) for n in varied]
    await asyncio.to_thread(opened.write, f"{folder}/report.json", report)
    return concluded(report)


@dataclass
class _Pilot:
    runtime: Runtime
    variants: Mapping[str, Settings]
    report: PilotReport
    sources: Iterator[Source]
    finished: list[dict[str, VariantJob]] = field(default_factory=list)
    _drawing: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def fill_place(self) -> None:
        """One place in the sample. A video that is turned away before any variant leaves it to the next."""
        while True:
            async with self._drawing:
                source = await asyncio.to_thread(next, self.sources, None)
            if source is None:
                return
            record = await self._take(source)
            self.report.videos.append(VideoOutcome.of(record))
            self._tell_progress()
            if record.state == "pending" or (record.state != "rejected" and record.measurements):
                return

    async def _take(self, source: Source) -> VideoRecord:
        job = Job(self.runtime, self.runtime.settings, VideoRecord(source=source))
        errors: list[Exception] = []

        async def work() -> State[Any]:
            try:
                await self.runtime.dispatcher.admit(source.id)
                await admit_video(job)
                jobs = await together(self._run_variant(job, name) for name in self.variants)
            except Exception as error:
                errors.append(error)
                return ended_by(error)
            finally:
                await self.runtime.dispatcher.release(source.id)
            self.finished.append(dict(zip(self.variants, jobs, strict=True)))
            self.report.questions += sum(len(each.questions.accepted()) for each in jobs)
            return Completed()

        await as_task("video", label(job), ["video", f"video:{source.id}"], work)
        error = errors[0] if errors else None
        # With other filters, an earlier run may have kept it.
        if isinstance(error, Rejected) and not await asyncio.to_thread(job.workspace.record, source.id):
            await discard(job)
        record_outcome(job.record, error)
        return job.record

    async def _run_variant(self, admitted: Job, name: str) -> VariantJob:
        record = admitted.record.model_copy(deep=True)
        job = VariantJob(self.runtime, self.variants[name], record, f"{self.report.folder}/{name}")
        script = await write_script(job)
        await asyncio.to_thread(publish_script, job, script)
        job.questions = await write_questions(job, script)
        await job.save("questions.json", job.questions)
        admitted.record.notes += record.notes
        return job

    def _tell_progress(self) -> None:
        dispatcher = self.runtime.dispatcher
        self.report.cost_usd, self.report.requests = dispatcher.spent_usd, dispatcher.requests
        if on_progress := caller().on_progress:
            on_progress(self.report)
