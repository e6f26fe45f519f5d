"""Makes streaming items for the videos that a workspace already holds. It never changes a video's state."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...schemas.errors import VideoError
from ...schemas.questions import Funnel, QuestionSet
from ...schemas.settings import Settings
from ...schemas.settings.load import changed
from ...schemas.settings.stream import RECIPE_NAMES
from ...schemas.stream_summary import Made, StreamSummary
from ...schemas.summary import RunSummary
from ...schemas.video import UNCHECKED, VideoRecord
from ...store import paths
from ...store.workspace import Workspace
from ..job import Job, together
from ..replace import Protected, restore_set, save_set, stored_set, with_recipes_of
from ..stream.definitions import LABEL_RECIPES, has_writer, require_writer
from ..stream.recipes import make
from .planning import UNKNOWN, Plan, Planner
from .start import prepare_run, resolved
from .work import StoredWork, stored_videos

LABEL_WORKERS = 4  # Enough to hide the waits for storage.


def with_recipes(location: str | Path, given: Settings) -> Settings:
    """What is given, and the recipes: where none is named or remembered, all that the models can make."""
    settings = resolved(Workspace(location), given)
    possible = RECIPE_NAMES if has_writer(settings) else LABEL_RECIPES
    inherited = [recipe for recipe in settings.stream.recipes if recipe in possible]
    reach = {"stream.recipes": given.stream.recipes or inherited or possible, "until": "script"}
    require_writer(changed(settings, reach))
    return changed(given, reach)


def prepare_stream(location: str | Path, given: Settings) -> tuple[Workspace, Settings]:
    """Work on labels alone needs no model to be installed, and does not tie the workspace to one."""
    workspace, given = Workspace.open(location), with_recipes(location, given)
    if has_writer(settings := resolved(workspace, given)):
        return prepare_run(location, given)
    return workspace, changed(settings, {"run.videos_in_flight": LABEL_WORKERS})


class StreamPass:
    """Schedule `perform` over `videos()`, and then read `summary`."""

    def __init__(self, workspace: Workspace, given: Settings, *, redo: bool = False) -> None:
        self._workspace, self._summary = workspace, StreamSummary()
        self._planner = Planner(workspace, with_recipes(workspace.location, given), redo=redo)
        self._settings = self._planner.settings

    def plans(self) -> Iterator[tuple[VideoRecord, Plan]]:
        """Empty if no finished recipe can be due."""
        if has_writer(self._settings) and self._planner.may_change_results(self._workspace):
            records = (record for record in self._workspace.records() if record.streaming_funnel.drafts)
            yield from ((record, self._plan(record)) for record in records if record.state == "done")

    def videos(self) -> Iterator[StoredWork]:
        return stored_videos(
            self._workspace,
            self._settings,
            "stream",
            lambda r: r.state == "done" or r.source.kind == "import",
        )

    async def perform(self, job: Job) -> Funnel | None:
        workspace, record, recipes = job.workspace, job.record, self._settings.stream.recipes
        source = await asyncio.to_thread(workspace.labels_or_script, job.video_id)
        if source is None:
            return None
        stored = await asyncio.to_thread(self._stored, record)
        made, plan = Made(questions=stored), await asyncio.to_thread(self._plan, record)
        if has_writer(self._settings):
            due = {*plan.due, *_to_replay(stored, recipes)}
            renewed = [(step.settings, [recipe]) for recipe, step in plan.steps.items() if recipe in due]
            setups = plan.made | {recipe: plan.steps[recipe].setup for recipe in due}
            self._summary.from_earlier_release += UNKNOWN in map(setups.get, recipes)
        else:  # Labels cost nothing, and whatever a model has written stays.
            renewed = [(self._settings, [*recipes])]
            setups = {recipe: step.setup for recipe, step in plan.steps.items()} | plan.made
        parts = await together(make(replace(job, settings=settings), source) for settings, _ in renewed)
        protected = await asyncio.to_thread(Protected.of, workspace, job.video_id)
        for (_, names), part in zip(renewed, parts, strict=True):
            # A judge that is down must not cost a recipe the items that it has.
            if _unchecked(part.questions, names) and _is_checked(stored, names):
                raise VideoError(
                    UNCHECKED, f"New {names[0]} questions could not be checked. The old ones stay."
                )
            made.questions = with_recipes_of(made.questions, part.questions, names, protected)
            made.responses, made.narrated = made.responses + part.responses, made.narrated + part.narrated
            made.refusals |= part.refusals
        if renewed:
            save = partial(save_set, workspace, job.video_id, paths.STREAMING, mixed=bool(protected))
            await asyncio.to_thread(save, made.questions)
        record.made_with = setups
        # Errors on the record would call for `resume`, and running this pass again is what mends them.
        record.streaming_funnel = made.questions.funnel().model_copy(update={"errors": 0})
        self._summary.add(made, recipes)
        return QuestionSet(items=[item for item in made.questions.items if item.recipe in recipes]).funnel()

    def summary(self, run: RunSummary) -> StreamSummary:
        def stopped(state: str) -> dict[str, str]:
            return {video.id: " ".join(video.reasons) for video in run.videos if video.state == state}

        ends = {"failed": stopped("failed"), "paused": stopped("pending")}
        return self._summary.model_copy(update={**ends, "cost_usd": run.cost_usd, "requests": run.requests})

    def _plan(self, record: VideoRecord) -> Plan:
        return self._planner.plan_parts(self._workspace, record, self._settings.stream.recipes)

    def _stored(self, record: VideoRecord) -> QuestionSet:
        stored = stored_set(self._workspace, record.id, paths.STREAMING)
        if stored.items or not record.streaming_funnel.drafts:
            return stored
        self._workspace.remove(paths.video(record.id, paths.STREAMING))
        return restore_set(self._workspace, record.id, paths.STREAMING) or stored


def _to_replay(stored: QuestionSet, recipes: Sequence[str]) -> list[str]:
    """The recipes of which no item is stored, or some are unchecked."""
    return [recipe for recipe in recipes if not _is_checked(stored, [recipe])]


def _is_checked(questions: QuestionSet, recipes: Sequence[str]) -> bool:
    return any(item.recipe in recipes for item in questions.items) and not _unchecked(questions, recipes)


def _unchecked(questions: QuestionSet, recipes: Sequence[str]) -> bool:
    return any(item.state == "error" and item.recipe in recipes for item in questions.items)
