"""Takes reviewers' versions through the gate, in the background and within one budget."""

import asyncio
import uuid

from ..corpus.dataset.reviews import ReviewedItem, current_history
from ..schemas.errors import CluereelError, Paused
from ..schemas.questions import Item
from ..schemas.settings import Settings
from ..schemas.settings.load import changed
from ..schemas.verdict import Verdict
from ..tasks.check.gate import decided
from ..tasks.check.rules import not_repeated
from ..tasks.job import Job
from ..tasks.recheck import judge_again, needs_judge
from ..tasks.runtime import open_runtime
from ..tasks.setup.resuming import FOR_THE_GATE, settings_of
from ..tasks.setup.start import require_usable
from .service import ReviewService, VideoItems

CHECK_TIMEOUT_S = 600


class RevisionChecker:
    """Each check has a runtime of its own, so that one which hangs or fails holds up no other."""

    def __init__(self, service: ReviewService) -> None:
        self._service = service
        self._run_id = uuid.uuid4().hex  # All runtimes under it share the budget.
        self._storing = asyncio.Lock()
        self._checks: dict[str, asyncio.Task[None]] = {}

    def under_way(self) -> set[str]:
        """The contents that are being checked."""
        return set(self._checks)

    def check(self, video_id: str, content: str) -> None:
        """Starts a check, unless one is under way. It does nothing for a version whose verdict holds."""
        if content not in self._checks:
            self._checks[content] = asyncio.create_task(self._check(video_id, content))

    async def check_former_duplicates(self, video_id: str) -> None:
        """Takes up the reviewers' versions that failed for repeating an item which has since fallen."""
        video = await asyncio.to_thread(self._service.load, video_id)
        for entry in video.items:
            if entry.revised and not entry.rejected and video.has_lost_twin(entry):
                self.check(video_id, entry.content)

    async def close(self) -> None:
        for task in (tasks := list(self._checks.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _check(self, video_id: str, content: str) -> None:
        try:
            video = await asyncio.to_thread(self._service.load, video_id)
            for entry in (e for e in video.items if e.content == content and e.revised):
                if entry.item.state in ("draft", "error") or video.has_lost_twin(entry):
                    await self._judge_and_store(video, entry)
        finally:
            del self._checks[content]
        await self.check_former_duplicates(video_id)

    async def _judge_and_store(self, video: VideoItems, entry: ReviewedItem) -> None:
        service, item = self._service, entry.item
        try:
            made_with = await asyncio.to_thread(
                settings_of, service.workspace, video.record.fingerprint, service.settings
            )
            settings = changed(made_with, FOR_THE_GATE | {"spend.tier": "standard"})  # Somebody is waiting.
            async with asyncio.timeout(CHECK_TIMEOUT_S):
                judged = await self._judged(video, entry, settings)
        except Exception as error:
            verdict = Verdict(check="gate", outcome="error", reason=self._explained(error))
            await asyncio.to_thread(
                service.note_verdict, decided(item.model_copy(update={"checks": []}), verdict)
            )
            return
        item = item.model_copy(update={"state": judged.state, "checks": judged.checks})
        async with self._storing:
            # A like version may have passed meanwhile.
            video = await asyncio.to_thread(service.load, item.video_id)
            repeated = not_repeated(item, [other.item for other in video.beside(entry)], settings.checks)
            if item.state == "accepted" and repeated.outcome == "reject" and settings.checks.enabled:
                item = decided(item, repeated)
            await asyncio.to_thread(service.note_verdict, item)

    async def _judged(self, video: VideoItems, entry: ReviewedItem, settings: Settings) -> Item:
        workspace, item = self._service.workspace, entry.item
        if item.details.history:
            item = item.with_details(history=current_history(item, video.items)[0])
        # Invalid replies are stored too, so only further attempts can help an item that met some.
        record = video.record.model_copy(update={"retries": video.record.retries + (item.state == "error")})
        source = await asyncio.to_thread(workspace.labels_or_script, record.id)
        async with open_runtime(workspace, settings, self._run_id) as runtime:
            job = Job(runtime, settings, record)
            if needs_judge(job, item):
                if settings.checks.enabled:
                    require_usable(settings)
                await runtime.dispatcher.admit(job.video_id)
            try:
                return (await judge_again(job, source, [item], [e.item for e in video.beside(entry)]))[0]
            finally:
                await runtime.dispatcher.release(job.video_id)

    def _explained(self, error: Exception) -> str:
        if isinstance(error, Paused) and error.cause == "budget":
            budget = f"${self._service.settings.spend.budget_usd:g}"
            return f"The budget of {budget} is used up. Start `cluereel review --budget USD` and check again."
        if isinstance(error, TimeoutError):
            return f"The model gave no answer within {CHECK_TIMEOUT_S / 60:g} minutes."
        return str(error) if isinstance(error, CluereelError) else f"{type(error).__name__}: {error}"[:500]
