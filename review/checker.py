"""Takes reviewers' versions through the gate, in the background and within one budget."""

import asyncio
import uuid
from contextlib import AsyncExitStack

from ..schemas.errors import CluereelError, Paused
from ..schemas.questions import Item
from ..schemas.settings import Settings
from ..schemas.settings.load import changed
from ..schemas.verdict import Verdict
from ..tasks.job import Job
from ..tasks.recheck import judge_again, needs_judge
from ..tasks.runtime import Runtime, open_runtime
from ..tasks.setup.resuming import FOR_THE_GATE, settings_of
from ..tasks.setup.start import require_usable
from .service import ReviewService, VideoItems


class RevisionChecker:
    """One item at a time, so that of two like versions the second is known to repeat the first."""

    def __init__(self, service: ReviewService) -> None:
        self._service = service
        self._run_id = uuid.uuid4().hex  # All runtimes under it share the budget.
        self._turn = asyncio.Lock()
        self._checking: dict[str, asyncio.Task[None]] = {}
        self._runtime: Runtime | None = None
        self._exits = AsyncExitStack()

    def is_checking(self, content: str) -> bool:
        return content in self._checking

    def check(self, video_id: str, content: str) -> asyncio.Task[None]:
        """Joins the check of this content, if one is under way."""
        if content not in self._checking:
            self._checking[content] = asyncio.create_task(self._check(video_id, content))
        return self._checking[content]

    async def close(self) -> None:
        for task in (tasks := list(self._checking.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._close_runtime()

    async def _check(self, video_id: str, content: str) -> None:
        try:
            async with self._turn:
                video = await asyncio.to_thread(self._service.load, video_id)
                due = [s.item for s in video.items if s.content == content and s.revised]
                if due and due[0].state in ("draft", "error"):
                    await asyncio.to_thread(self._service.note_verdict, await self._judged(video, due[0]))
        finally:
            del self._checking[content]

    async def _judged(self, video: VideoItems, item: Item) -> Item:
        service, record = self._service, video.record
        others = [s.item for s in video.items if s.item is not item and not s.rejected]
        earlier = [other for other in others if other.state == "accepted" and other.recipe == item.recipe]
        # Invalid replies are stored too, so only further attempts can help an item that met some.
        retries = record.retries + (item.state == "error")
        try:
            made_with = await asyncio.to_thread(
                settings_of, service.workspace, record.fingerprint, service.settings
            )
            source = await asyncio.to_thread(service.workspace.labels_or_script, record.id)
            settings = changed(made_with, FOR_THE_GATE | {"spend.tier": "standard"})  # Somebody is waiting.
            job = Job(
                await self._runtime_for(settings), settings, record.model_copy(update={"retries": retries})
            )
            if needs_judge(job, item):
                if settings.checks.enabled:
                    require_usable(settings)
                await job.runtime.dispatcher.admit(job.video_id)
            try:
                return (await judge_again(job, source, [item], earlier))[0]
            finally:
                await job.runtime.dispatcher.release(job.video_id)
        except Exception as error:
            await self._close_runtime()  # After a bad key or an outage its dispatcher sends nothing more.
            verdict = Verdict(check="gate", outcome="error", reason=self._explained(error))
            return item.model_copy(update={"state": "error", "checks": [verdict]})

    def _explained(self, error: Exception) -> str:
        if isinstance(error, Paused) and error.cause == "budget":
            budget = f"${self._service.settings.spend.budget_usd:g}"
            return f"The budget of {budget} is used up. Start `cluereel review --budget USD` and check again."
        return str(error) if isinstance(error, CluereelError) else f"{type(error).__name__}: {error}"[:500]

    async def _runtime_for(self, settings: Settings) -> Runtime:
        """Kept between checks, since local models load slowly."""
        if self._runtime is None or self._runtime.settings != settings:
            await self._close_runtime()
            opening = open_runtime(self._service.workspace, settings, self._run_id)
            self._runtime = await self._exits.enter_async_context(opening)
        return self._runtime

    async def _close_runtime(self) -> None:
        self._runtime = None
        await self._exits.aclose()
