"""Makes streaming items for the videos that a workspace already holds. It never changes a video's state."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

from ...schemas.errors import Deferred, Paused, UsageError, VideoError
from ...schemas.settings import Settings
from ...schemas.stream_summary import Made, StreamSummary
from ...schemas.summary import RunSummary, VideoOutcome
from ...schemas.video import VideoRecord
from ...store.claims import Claims
from ...store.workspace import DamagedFile, Workspace
from ..job import Job, together
from ..runtime import Runtime, open_runtime
from .definitions import has_writer
from .recipes import make

LABEL_WORKERS = 4  # Enough to hide the waits for storage.
Work = Callable[[Job], Awaitable[Made | None]]


async def stream_video(job: Job) -> Made | None:
    """None for a video with neither script nor labels."""
    workspace = job.workspace
    source = await asyncio.to_thread(workspace.labels_or_script, job.video_id)
    if source is None:
        return None
    made = await make(job, source)
    await job.save("streaming.json", made.questions)
    funnel = made.questions.funnel()
    job.record.retries += funnel.errors > 0
    # Errors on the record would call for `resume`, which does not know this pass's settings.
    job.record.streaming_funnel = funnel.model_copy(update={"errors": 0})
    await asyncio.to_thread(workspace.save_record, job.record)
    return made


async def stream_workspace(
    workspace: Workspace,
    settings: Settings,
    work: Work = stream_video,
    on_progress: Callable[[RunSummary], None] | None = None,
) -> StreamSummary:
    """`work` is `stream_video`, or a Prefect task around it."""
    ready = (r.id for r in workspace.records() if r.state == "done" or r.source.kind == "import")
    video_ids = await asyncio.to_thread(list, ready)
    async with open_runtime(workspace, settings) as runtime, Claims(workspace, runtime.run_id) as claims:
        return await _Pass(runtime, claims, work, on_progress).over(video_ids)


class _Pass:
    def __init__(
        self, runtime: Runtime, claims: Claims, work: Work, on_progress: Callable[[RunSummary], None] | None
    ) -> None:
        self.runtime = runtime
        self.claims = claims
        self.work = work
        self.on_progress = on_progress
        self.writes = has_writer(runtime.settings)
        self.summary = StreamSummary()
        self.progress = RunSummary(workspace=runtime.workspace.location)
        self.waiting: deque[str] = deque()
        self.deferred: list[str] = []

    async def over(self, video_ids: list[str]) -> StreamSummary:
        dispatcher = self.runtime.dispatcher
        width = self.runtime.settings.run.videos_in_flight if self.writes else LABEL_WORKERS
        self.waiting += video_ids
        self.progress.found = len(video_ids)
        while self.waiting:
            await together(self._worker() for _ in range(min(width, len(self.waiting))))
            # Videos that wait for a Batch job go on from the stored replies, pass after pass.
            if self.deferred and await dispatcher.settle_deferred():
                self.waiting += self.deferred
                self.deferred = []
        self.summary.cost_usd, self.summary.requests = dispatcher.spent_usd, dispatcher.requests
        return self.summary

    async def _worker(self) -> None:
        while self.waiting:
            async with self.claims.hold(video_id := self.waiting.popleft(), wait=True):
                if record := await asyncio.to_thread(self.runtime.workspace.record, video_id):
                    await self._turn(record)

    async def _turn(self, record: VideoRecord) -> None:
        dispatcher, settings = self.runtime.dispatcher, self.runtime.settings
        self.summary.paused.pop(record.id, None)
        try:
            if self.writes:
                await dispatcher.admit(record.id)
            if made := await self.work(Job(self.runtime, settings, record)):
                self.summary.add(made, settings.stream.recipes)
        except Paused as pause:
            self.summary.paused[record.id] = pause.message
            if isinstance(pause, Deferred):
                self.deferred.append(record.id)
            return
        except (VideoError, DamagedFile) as error:
            self.summary.failed[record.id] = str(error)
            record.retries += 1  # Its invalid replies are stored, so only further attempts can help it.
            await asyncio.to_thread(self.runtime.workspace.save_record, record)
        except (UsageError, OSError):
            self.waiting.clear()
            raise
        except Exception as error:
            self.summary.failed[record.id] = f"{type(error).__name__}: {error}"[:500]
        finally:
            if self.writes:
                await dispatcher.release(record.id)
        if self.on_progress:
            self.progress.videos.append(VideoOutcome.of(record))
            self.progress.questions += record.streaming_funnel.accepted
            self.progress.cost_usd = dispatcher.spent_usd
            self.on_progress(self.progress)
