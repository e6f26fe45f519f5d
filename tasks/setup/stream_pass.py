"""Makes streaming items for the videos that a workspace already holds. It never changes a video's state."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from ...schemas.questions import Funnel, QuestionSet
from ...schemas.settings import Settings
from ...schemas.settings.load import changed
from ...schemas.settings.stream import RECIPE_NAMES
from ...schemas.stream_summary import Made, StreamSummary
from ...schemas.summary import RunSummary
from ...store import paths
from ...store.workspace import Workspace
from ..job import Job
from ..stream.definitions import LABEL_RECIPES, has_writer, require_writer
from ..stream.recipes import make
from .fingerprints import release_stamp
from .start import prepare_run, with_models
from .work import StoredWork, stored_videos

LABEL_WORKERS = 4  # Enough to hide the waits for storage.


def with_recipes(location: str | Path, settings: Settings) -> Settings:
    """Where none is named, all that the workspace's models can make."""
    settings = with_models(Workspace(location), settings)
    possible = RECIPE_NAMES if has_writer(settings) else LABEL_RECIPES
    settings = changed(settings, {"stream.recipes": settings.stream.recipes or possible, "until": "script"})
    require_writer(settings)
    return settings


def prepare_stream(location: str | Path, settings: Settings) -> tuple[Workspace, Settings]:
    """Work on labels alone needs no model to be installed, and does not tie the workspace to one."""
    workspace, settings = Workspace.open(location), with_recipes(location, settings)
    if has_writer(settings):
        return prepare_run(location, settings)
    return workspace, changed(settings, {"run.videos_in_flight": LABEL_WORKERS})


class StreamPass:
    """Schedule `perform` over `videos()`, and then read `summary`."""

    def __init__(self, workspace: Workspace, settings: Settings, *, redo: bool = False) -> None:
        self._workspace, self._settings, self._redo = workspace, settings, redo
        self._summary = StreamSummary()
        self._release = release_stamp()

    def videos(self) -> Iterator[StoredWork]:
        return stored_videos(
            self._workspace,
            self._settings,
            "stream",
            lambda r: r.state == "done" or r.source.kind == "import",
        )

    async def perform(self, job: Job) -> Funnel | None:
        source = await asyncio.to_thread(job.workspace.labels_or_script, job.video_id)
        if source is None:
            return None
        recipes = self._settings.stream.recipes
        stored = await asyncio.to_thread(job.workspace.streaming, job.video_id)
        if kept := self._paid_for_earlier(job, stored):
            job.settings = changed(job.settings, {"stream.recipes": [r for r in recipes if r not in kept]})
        made = await make(job, source) if job.settings.stream.recipes else Made(questions=stored)
        await job.save(paths.STREAMING, made.questions)
        if has_writer(job.settings) and not kept:
            job.record.streamed_by = self._release
        # Errors on the record would call for `resume`, which does not know this pass's settings.
        job.record.streaming_funnel = made.questions.funnel().model_copy(update={"errors": 0})
        self._summary.add(made, recipes)
        self._summary.from_earlier_release += bool(kept)
        return QuestionSet(items=[item for item in made.questions.items if item.recipe in recipes]).funnel()

    def summary(self, run: RunSummary) -> StreamSummary:
        def stopped(state: str) -> dict[str, str]:
            return {video.id: " ".join(video.reasons) for video in run.videos if video.state == state}

        ends = {"failed": stopped("failed"), "paused": stopped("pending")}
        return self._summary.model_copy(update={**ends, "cost_usd": run.cost_usd, "requests": run.requests})

    def _paid_for_earlier(self, job: Job, stored: QuestionSet) -> set[str | None]:
        """The recipes that another release finished. Today's prompts would pay for them again."""
        if self._redo or job.record.streamed_by == self._release or not has_writer(job.settings):
            return set()
        written = {item.recipe for item in stored.items if item.origin == "model"}
        unchecked = {item.recipe for item in stored.items if item.state == "error"}
        return (written - unchecked) & {*self._settings.stream.recipes}
