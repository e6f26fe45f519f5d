"""What a judge may know of a video, and the views from which an item is checked.

A single-sense view holds nothing that came from the other sense.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ...schemas.digest import digest, seeded
from ...schemas.judging import Passage, View
from ...schemas.script import UNKNOWN_SPEAKER, Event, Line, Script, Shot
from ...schemas.settings.models import Role
from ..job import Job

MEDIA_CHECKS = {"audio": "media_audio", "visual": "media_visual", "both": "media_full"}


@dataclass(frozen=True)
class ViewCheck:
    """A check in which the judge answers an item from one view."""

    name: str
    view: View
    must: Literal["fail", "succeed"]  # What the judge must do for the item to pass.
    again: bool = False  # A second try, at the open questions that have passed the first.

    @cached_property
    def view_key(self) -> str:
        return digest(self.view)


def standard_checks(job: Job, script: Script) -> list[ViewCheck]:
    return [*script_checks(script), *_second_tries(job, script), *_media_checks(job)]


def script_checks(script: Script) -> list[ViewCheck]:
    return [
        blind_check(),
        ViewCheck("audio_only", audio_view(script), must="fail"),
        ViewCheck("visual_only", visual_view(script), must="fail"),
        ViewCheck("full", full_view(script), must="succeed"),
    ]


def roles_for(job: Job, view: View) -> tuple[Role, Role]:
    """The role that judges first, and the one that gives a second opinion. Test items get the strong one."""
    # The local writer composes questions from the timeline, and cannot answer any.
    strong: Role = "write" if job.binding("write").can.follows_prompts else "judge"
    first: Role = strong if job.record.split == "test" else "judge"
    if view.media is None:
        return first, strong

    def watching(role: Role) -> Role:
        """Unless all of a back end's models take media, only those that made the script are known to."""
        if job.binding(role).can.takes_any_media:
            return role
        return "hear" if view.senses == "audio" else "see"

    return watching(first), watching(strong)


def blind_view() -> View:
    return View(senses="none")


def blind_check() -> ViewCheck:
    return ViewCheck("blind", blind_view(), must="fail")


def audio_view(script: Script) -> View:
    """Names describe looks, so speakers are only numbered, in the order in which they are first heard."""
    passages = _timeline((*script.lines, *script.sounds))
    names = dict.fromkeys(p.speaker for p in passages if p.speaker not in (None, UNKNOWN_SPEAKER))
    numbered = {name: f"Speaker {number}" for number, name in enumerate(names, 1)}
    for passage in passages:
        if passage.speaker:
            passage.speaker = numbered.get(passage.speaker, "Someone")
    return View(senses="audio", passages=passages)


def visual_view(script: Script) -> View:
    """Without times, since long takes are split where speech pauses, and without the entities'
    descriptions, since their writer also heard the video."""
    untimed = {"start_s": None, "end_s": None}
    return View(senses="visual", passages=[p.model_copy(update=untimed) for p in _timeline(_seen(script))])


def full_view(script: Script) -> View:
    """Without the summary: it is no evidence, and the answer must follow from what can be cited."""
    events = (*_seen(script), *script.lines, *script.sounds)
    return View(senses="both", passages=_timeline(events), entities=script.entities)


def _second_tries(job: Job, script: Script) -> list[ViewCheck]:
    """One wrong answer may be bad luck. The local judge would only repeat itself."""
    note = "These questions have defeated one solver already, so take extra care."
    views = {"audio_again": audio_view(script), "visual_again": visual_view(script)}
    return [
        ViewCheck(name, view.model_copy(update={"note": note}), must="fail", again=True)
        for name, view in views.items()
        if job.binding("judge").can.follows_prompts
    ]


def _media_checks(job: Job) -> list[ViewCheck]:
    """For a sample of videos, since one request about a video costs the same for one item as for all.

    None for an imported script, which has no media, or where only local models could watch.
    """
    checks = job.settings.checks
    share = checks.test_media_share if job.record.split == "test" else checks.media_share
    if job.record.measurements is None or seeded("media", job.part_id).random() >= share:
        return []
    views = [View(senses=kind, media=job.media(kind)) for kind in ("audio", "visual", "both")]
    if not all(job.binding(role).can.follows_prompts for view in views for role in roles_for(job, view)):
        return []
    return [ViewCheck(MEDIA_CHECKS[v.senses], v, "succeed" if v.senses == "both" else "fail") for v in views]


def _seen(script: Script) -> list[Event]:
    return [event for shot in script.shots for event in (shot, *shot.actions)]


def _timeline(events: Iterable[Event]) -> list[Passage]:
    return [
        Passage(
            id=event.id,
            modality=event.modality,
            text=event.setting if isinstance(event, Shot) else event.text,
            after_cut=isinstance(event, Shot) and event.after_cut,
            speaker=(event.speaker or UNKNOWN_SPEAKER) if isinstance(event, Line) else None,
            start_s=event.start_s,
            end_s=event.end_s,
        )
        for event in sorted(events, key=lambda event: event.start_s)
    ]
