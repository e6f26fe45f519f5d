"""Which trials an item faces, and before which model."""

from collections.abc import Callable

from ...schemas.digest import seeded
from ...schemas.judging import View
from ...schemas.questions import Item
from ...schemas.script import Script
from ...schemas.settings.models import Role
from ..job import Job
from .trials import Trial
from .views import audio_view, blind_view, full_view, visual_view

MEDIA_CHECKS = {"audio": "media_audio", "visual": "media_visual", "both": "media_full"}


def standard_trials(job: Job, script: Script) -> Callable[[Item], list[Trial]]:
    on_script = [
        Trial("blind", blind_view(), must="fail"),
        Trial("audio_only", audio_view(script), must="fail"),
        Trial("visual_only", visual_view(script), must="fail"),
        Trial("full", full_view(script), must="succeed"),
    ]
    on_media = _media_trials(job)
    checks = job.settings.checks
    share = checks.test_media_share if job.record.split == "test" else checks.media_share
    return lambda item: on_script + (on_media if seeded("media", item.id).random() < share else [])


def roles_for(job: Job, view: View) -> tuple[Role, Role]:
    """The role that judges first, and the one that confirms. Test items face the strong one throughout."""
    # The local writer composes questions from the timeline, and cannot answer any.
    strong: Role = "judge" if job.binding("write").backend == "local" else "write"
    first: Role = strong if job.record.split == "test" else "judge"
    if view.media is None:
        return first, strong

    def watching(role: Role) -> Role:
        """Elsewhere than on Gemini, only the models that made the script are known to take media."""
        return role if job.binding(role).backend == "gemini" else "hear" if view.senses == "audio" else "see"

    return watching(first), watching(strong)


def _media_trials(job: Job) -> list[Trial]:
    """No trials for an imported script, which has no media, or where only local models could watch."""
    if job.record.measurements is None:
        return []
    views = [View(senses=kind, media=job.media(kind)) for kind in ("audio", "visual", "both")]
    if any(job.binding(role).backend == "local" for view in views for role in roles_for(job, view)):
        return []
    return [Trial(MEDIA_CHECKS[v.senses], v, must="succeed" if v.senses == "both" else "fail") for v in views]
