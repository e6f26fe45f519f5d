"""Runs a few videos under several settings, on one budget, and leaves the workspace's results alone."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from prefect import State, flow

from ..corpus.dataset.splits import expected_split
from ..schemas.errors import Rejected
from ..schemas.pilot import PilotReport
from ..schemas.questions import Funnel, QuestionSet, Split
from ..schemas.settings import Settings
from ..schemas.settings.load import load_settings
from ..schemas.video import Source, VideoRecord
from ..store import paths
from ..tasks.collect.fetch import discard
from ..tasks.evaluate.under_test import short_name
from ..tasks.job import Job, together
from ..tasks.pilot import BASELINE, VariantJob, compare, put_to_model, scoring_settings, vary
from ..tasks.script.publish import publish_script
from ..tasks.setup.start import prepare_run
from ..tasks.setup.work import Work
from .engine.flow_run import concluded, schedule
from .engine.scheduler import in_background
from .run import listed
from .video import admit_video, write_questions, write_script

SOURCES_TRIED_PER_VIDEO = 10


@flow(name="cluereel-pilot", persist_result=False)
async def pilot_videos(
    sources: list[str],
    variants: dict[str, dict[str, Any]],
    sample: int = 5,
    workspace: str = "./workspace",
    settings: dict[str, Any] | None = None,
    seed: int = 0,
    eval_model: str | None = None,
) -> State[PilotReport]:
    """Compare settings on a small sample.

    Args:
        sources: Files, folders, URLs, playlists, s3:// prefixes or list files.
        variants: By name, the settings that each variant changes. A baseline runs too.
        sample: How many videos to use: drawn at random from those that pass the filters.
        workspace: The folder or s3:// prefix whose stored replies are shared.
        settings: Settings by dotted name, which all variants start from.
        seed: Another number draws another sample.
        eval_model: A model to put each variant's questions to, as NAME or NAME,KEY=VALUE,...
    """
    opened, base = prepare_run(workspace, load_settings(overrides=settings), remember=False)
    folder = paths.pilot(f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}")
    scoring = scoring_settings(base, eval_model) if eval_model else None
    pilot = _Pilot(vary(base, variants), folder, scoring)
    videos = pilot.sample(await listed(sources, opened, base, seed=seed), sample)
    run = await schedule(opened, base, videos, pilot.perform, on_finished=pilot.ended.put_nowait)
    report = PilotReport(**dict(run), folder=folder, eval_model=scoring and short_name(scoring))
    report.videos.sort(key=lambda video: video.id)
    if finished := [jobs for _, jobs in sorted(pilot.finished.items())]:
        report.variants = [
            compare(n, variants.get(n, {}), [jobs[n] for jobs in finished]) for n in pilot.variants
        ]
    await asyncio.to_thread(opened.write, paths.pilot_report(folder), report)
    return concluded(report, run)


@dataclass
class _Pilot:
    variants: Mapping[str, Settings]
    folder: str
    scoring: Settings | None
    finished: dict[str, dict[str, VariantJob]] = field(default_factory=dict)  # By video, then by variant.
    ended: asyncio.Queue[VideoRecord] = field(default_factory=asyncio.Queue)

    async def sample(self, sources: Iterable[Source], places: int) -> AsyncIterator[Work]:
        """A video that is turned away before any variant leaves its place to the next."""
        found, running = in_background(islice(sources, places * SOURCES_TRIED_PER_VIDEO)), 0
        while True:
            if running < places and (source := await anext(found, None)):
                running += 1
                yield Work(source, self.variants[BASELINE])
            elif running:
                record, running = await self.ended.get(), running - 1
                places -= record.state == "pending" or (
                    record.state != "rejected" and bool(record.measurements)
                )
            else:
                return

    async def perform(self, job: Job) -> Funnel:
        try:
            await admit_video(job)
        except Rejected:
            # With other filters, an earlier run may have kept it.
            if not await asyncio.to_thread(job.workspace.record, job.video_id):
                await discard(job)
            raise
        job.record.split = await asyncio.to_thread(_split_of, job)
        jobs = await together(self._run_variant(job, name) for name in self.variants)
        if self.scoring:
            await put_to_model(jobs, self.scoring)
        for each in jobs:  # Only now, so that all variants hold the same videos.
            await asyncio.to_thread(each.publish)
        self.finished[job.video_id] = dict(zip(self.variants, jobs, strict=True))
        return QuestionSet(items=[item for each in jobs for item in each.questions.items]).funnel()

    async def _run_variant(self, admitted: Job, name: str) -> VariantJob:
        record = admitted.record.model_copy(deep=True)
        job = VariantJob(admitted.runtime, self.variants[name], record, self.folder, name)
        script = await write_script(job)
        await asyncio.to_thread(publish_script, job, script)
        job.questions = await write_questions(job, script)
        await job.save(paths.QUESTIONS, job.questions)
        admitted.record.notes += record.notes
        return job


def _split_of(job: Job) -> Split:
    """As a run has it or would give it, so that no test video is exported for training."""
    stored = job.workspace.record(job.video_id)
    return (stored and stored.split) or expected_split(job.workspace, job.record, job.settings)
