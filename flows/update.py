"""Renews the due parts of a video that has results. Nothing is replaced until all of them are complete."""

import asyncio
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from ..schemas.errors import Rejected, VideoError
from ..schemas.questions import Item, QuestionSet
from ..schemas.script import Script, Transcript
from ..schemas.video import UNCHECKED
from ..store import paths
from ..tasks.collect import fetch
from ..tasks.filter.measure import measure
from ..tasks.job import Job
from ..tasks.replace import Protected, merged, on_script, restore_set, save_set, stored_set, with_recipes_of
from ..tasks.script.publish import publish_script
from ..tasks.setup.fingerprints import PARTS
from ..tasks.setup.work import PlannedJob
from ..tasks.splits import place_video
from .engine.stage import stage
from .video import admit_video, write_questions, write_script

Source = TypeVar("Source")


@dataclass
class _Renewed:
    script: Script | None = None  # Only if it differs from the stored one, or that is lost.
    outdates: bool = False  # Stored items cite another script.
    questions: QuestionSet | None = None
    streaming: dict[str, QuestionSet] = field(default_factory=dict)  # By recipe.


async def update_video(job: PlannedJob) -> None:
    plan, record, new = job.plan, job.record, _Renewed()
    due, imported = await asyncio.to_thread(_not_restored, job), record.source.kind == "import"

    def job_for(part: str) -> Job:
        return replace(job, settings=plan.steps[part].in_force)

    transcript, proxy = None, record.measurements and record.measurements.proxy
    if "filter" in due and not imported:
        transcript = await _admitted(job_for("filter"))
    elif due and record.measurements:  # Brings back a lost proxy.
        await stage(job, "decode", partial(measure, job, partial(fetch.fetch, job)))
    await place_video(job)
    lost = paths.SCRIPT in plan.lost
    script = None if lost else await asyncio.to_thread(job.workspace.script, job.video_id)
    if "script" in plan.steps and proxy != (record.measurements and record.measurements.proxy):
        due.add("script")  # Another sound track was chosen.
    if "script" in due and not imported:
        written = await write_script(job_for("script"), transcript)
        if written != script:
            new.script, new.outdates, script = (
                written,
                not lost or bool(plan.steps["script"].changes),
                written,
            )
    if new.outdates:
        due.update(part for part in plan.steps if part not in ("filter", "script"))
    if "qa" in due:
        record.notes = [] if not plan.steps["qa"].narrowed else record.notes
        new.questions = await write_questions(job_for("qa"), _required(script))
    for recipe in sorted(due - {*PARTS}):
        new.streaming[recipe] = await _streaming(job_for(recipe), new.script)
    _require_checked(job, new)
    await asyncio.to_thread(_replace_results, job, new)
    record.made_with = plan.made | {part: plan.steps[part].setup for part in due}
    if new.outdates:  # They stay exported, until a command that covers them makes them anew.
        record.made_with |= {part: "" for part in plan.made if part not in {*due, "filter", "script"}}


def _not_restored(job: PlannedJob) -> set[str]:
    """Puts back the lost files that have a spare copy, and returns the parts that are still due."""
    plan, record, due = job.plan, job.record, set(job.plan.due)
    for name in {paths.QUESTIONS, paths.STREAMING}.intersection(plan.lost):
        parts = {"qa"} if name == paths.QUESTIONS else due - {*PARTS}
        if (spare := restore_set(job.workspace, job.video_id, name)) is not None:
            due -= {part for part in parts & due if plan.made.get(part) and not plan.steps[part].changes}
        else:
            job.workspace.remove(job.path(name))
            if not parts & due:
                record.notes.append("Its streaming questions were lost. `cluereel stream` makes them again.")
        funnel = (spare or QuestionSet()).funnel()
        setattr(record, "funnel" if name == paths.QUESTIONS else "streaming_funnel", funnel)
    return due


async def _admitted(job: Job) -> Transcript | None:
    """Only the blocklist turns away a video with reviewed or released items."""
    earlier, job.record.verdicts = job.record.verdicts, []
    try:
        return await admit_video(job)
    except Rejected as rejection:
        blocked = any(verdict.check == "blocklist" for verdict in rejection.verdicts)
        if blocked or not await asyncio.to_thread(Protected.of, job.workspace, job.video_id):
            raise
        job.record.verdicts = earlier
        job.record.notes.append(
            f"Kept for its reviewed or released items, though the filters now reject it ({rejection})."
        )
        return None


async def _streaming(job: Job, new_script: Script | None) -> QuestionSet:
    from ..tasks.stream.recipes import make_streaming

    source = new_script or await asyncio.to_thread(job.workspace.labels_or_script, job.video_id)
    return await stage(job, "streaming", partial(make_streaming, job, _required(source)))


def _required(source: Source | None) -> Source:
    if source is None:
        raise VideoError("missing_file", "Its imported script is gone. Import it again.")
    return source


def _require_checked(job: PlannedJob, new: _Renewed) -> None:
    """Checked results give way to unchecked ones only after a retry, and only if those are few."""
    record = job.record
    items = [*(new.questions.items if new.questions else ())]
    items += (item for recipe, made in new.streaming.items() for item in made.items if item.recipe == recipe)
    errors = [item for item in items if item.state == "error"]
    few = record.retries and len(errors) < sum(item.state == "accepted" for item in items)
    replaces = (job.plan.changes or job.redo) and (record.funnel.accepted or record.streaming_funnel.accepted)
    if errors and replaces and not few:
        reason = next((verdict.reason for verdict in errors[0].checks if verdict.outcome == "error"), "")
        raise VideoError(UNCHECKED, f"{len(errors)} new questions could not be checked. {reason}".strip())


def _replace_results(job: PlannedJob, new: _Renewed) -> None:
    """The script goes last: while it is the old one, a rerun after a crash still renews what cites it."""
    workspace, record = job.workspace, job.record
    protected = Protected.of(workspace, job.video_id)

    def stored(name: str) -> QuestionSet:
        old = stored_set(workspace, job.video_id, name)
        return on_script(old, new.script) if new.script and new.outdates else old

    if new.questions is not None or (new.outdates and record.funnel.drafts):
        questions = old = stored(paths.QUESTIONS)
        if new.questions is not None:
            tasks = job.plan.steps["qa"].narrowed.get("qa.tasks")

            def stays(item: Item) -> bool:
                return item in protected or bool(tasks and item.task not in tasks)

            if tasks:  # A replay for the sake of unchecked items would cover all tasks, and pay for them.
                new.questions.items = [item for item in new.questions.items if item.state != "error"]
            questions = merged(old, new.questions, stays)
        save_set(workspace, job.video_id, paths.QUESTIONS, questions, mixed=questions != new.questions)
        record.funnel = questions.funnel()
    if new.streaming or (new.outdates and record.streaming_funnel.drafts):
        streaming = stored(paths.STREAMING)
        for recipe, made in new.streaming.items():
            streaming = with_recipes_of(streaming, made, [recipe], protected)
        save_set(workspace, job.video_id, paths.STREAMING, streaming, mixed=bool(protected) or new.outdates)
        record.streaming_funnel = streaming.funnel()
    if new.script:
        publish_script(job, new.script)
    elif "script" in job.plan.due:  # A run that was killed may have replaced all but the record.
        record.funnel = stored(paths.QUESTIONS).funnel()
        errors = {"errors": record.streaming_funnel.errors}
        record.streaming_funnel = stored(paths.STREAMING).funnel().model_copy(update=errors)
