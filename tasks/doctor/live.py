"""Sends one tiny video, and a two-line script, through every role.

A server that may drop input is first sent as much as a two-minute video would need.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ffmpeg

from ...media.ffmpeg import running
from ...schemas.errors import CluereelError, VideoError
from ...schemas.questions import Evidence, Item
from ...schemas.requests import Request
from ...schemas.script import Line, Script, Segment, Shot
from ...schemas.settings import Settings
from ...schemas.settings.load import changed
from ...schemas.settings.models import Role
from ...schemas.verdict import Verdict
from ...schemas.video import VideoRecord
from ...schemas.writing import Brief
from ...store.workspace import Workspace
from ..check.gate import gate
from ..collect.fetch import fetch
from ..collect.sources.resolve import resolve_sources
from ..filter.measure import measure
from ..job import Job
from ..keys import server_of
from ..qa import writer
from ..qa.plan import task_types
from ..runtime import Runtime, open_runtime
from ..script.listening import log_sounds
from ..script.visuals import describe_shots

SECONDS = 4
FULL_SIZE_S = 120
# About 7,000 tokens: the script of two minutes, the instructions and a reply.
_FULL_SIZE_TEXT = "The woman folds the map and walks to the door. " * 650
_YES_OR_NO = {"title": "Ready", "type": "object", "properties": {"ready": {"type": "boolean"}}}
_SCENES = (
    ("I think that we should leave before the rain.", "A woman folds a yellow map on a park bench."),
    ("My brother never answers his phone anyway.", "The woman ties the lace of her left boot."),
)


async def check_roles(settings: Settings) -> tuple[list[Verdict], float]:
    """A verdict for each role, and what it all cost."""
    settings = changed(settings, {"checks.enabled": True, "checks.media_share": 0})
    if settings.spend.tier == "batch":  # A job may take a day.
        settings = changed(settings, {"spend.tier": "standard"})
    roles: dict[Role, Callable[[Job], Awaitable[str]]] = {
        "hear": _hear,
        "see": _see,
        "write": _write,
        "judge": _judge,
    }
    verdicts, spent_usd = [], 0.0
    with TemporaryDirectory(prefix="cluereel-") as scratch:
        workspace = Workspace.open(Path(scratch, "workspace"), create=True)
        for role, check in roles.items():
            left = changed(settings, {"spend.budget_usd": max(0, settings.spend.budget_usd - spent_usd)})
            # One run for each role, since a wrong set-up stops a run and would hide the other roles' faults.
            async with open_runtime(workspace, left) as runtime:
                job = await _test_card(runtime, Path(scratch), SECONDS)
                try:
                    if job.binding(role).can.may_truncate:
                        await _try_full_size(runtime, Path(scratch), role)
                    verdicts.append(Verdict(check=role, outcome="pass", reason=await check(job)))
                except CluereelError as error:
                    verdicts.append(Verdict(check=role, outcome="error", reason=str(error)))
                await runtime.dispatcher.release(job.video_id)
                spent_usd += runtime.dispatcher.spent_usd
    return verdicts, spent_usd


async def _test_card(runtime: Runtime, folder: Path, seconds: int) -> Job:
    if not (card := folder / f"{seconds}.mp4").exists():
        picture = ffmpeg.input(f"testsrc2=size=854x480:rate=2:duration={seconds}", f="lavfi")
        beeps = ffmpeg.input(f"sine=frequency=440:beep_factor=4:duration={seconds}", f="lavfi")
        with running(ffmpeg.output(picture, beeps, card.name, preset="ultrafast"), 60, folder) as output:
            output.read()
    [source] = resolve_sources([str(card)], runtime.workspace, runtime.settings)
    job = Job(runtime, runtime.settings, VideoRecord(source=source, split="train"))
    await measure(job, partial(fetch, job))
    return job


async def _try_full_size(runtime: Runtime, folder: Path, role: Role) -> None:
    """The back end raises if the server refuses the request, or drops any of it."""
    job = await _test_card(runtime, folder, FULL_SIZE_S)
    material = {"hear": job.media("audio"), "see": job.media("both")}.get(role, _FULL_SIZE_TEXT)
    binding, parts = job.binding(role), (material, "Say that you are ready.")
    request = Request(
        job.video_id, "doctor/size", role, binding, parts, _YES_OR_NO, 16, server=server_of(binding)
    )
    try:
        if not await runtime.dispatcher.stored(request):  # `write` and `judge` often share a model.
            await runtime.dispatcher.send(request)
    finally:
        await runtime.dispatcher.release(job.video_id)


def _script(job: Job) -> Script:
    """The least that a family can be written from."""
    script = Script(video_id=job.video_id, duration_s=12, segments=[Segment(number=1, start_s=0, end_s=12)])
    for n, (said, seen) in enumerate(_SCENES):
        script.lines.append(Line(id=f"L{n + 1}", start_s=6 * n + 2, end_s=6 * n + 4, text=said))
        script.shots.append(Shot(id=f"V{n + 1}", start_s=6 * n, end_s=6 * n + 6, text=seen))
    return script


async def _hear(job: Job) -> str:
    return (
        f"heard in a beeping tone: {'; '.join(sound.text for sound in await log_sounds(job)) or 'nothing'}"[
            :160
        ]
    )


async def _see(job: Job) -> str:
    whole = Shot(id="V1", start_s=0, end_s=SECONDS, text="")
    return f"saw in a test card: {(await describe_shots(job, [[whole]], []))[0].text}"[:160]


async def _write(job: Job) -> str:
    if not writer.has_writer(job):
        return "no model; questions are composed from the timeline"
    brief = Brief(task=task_types(job)["fine_grained_perception"])
    items = await writer.write_families(job, _script(job), [brief])
    return f"wrote: {items[0].question}"[:160] if items else "answered, and declined to write a question"


async def _judge(job: Job) -> str:
    script = _script(job)
    item = Item(
        video_id=job.video_id,
        task="fine_grained_perception",
        format="open",
        question='What is seen while someone says "we should leave before the rain"?',
        answer=script.shots[0].text,
        evidence=[Evidence.of(script.lines[0]), Evidence.of(script.shots[0])],
    )
    [judged] = await gate(job, script, [item.identified()])
    if error := next((verdict for verdict in judged.checks if verdict.outcome == "error"), None):
        raise VideoError("invalid_reply", error.reason)
    return f"{judged.state} a sound question after {len(judged.checks)} checks"
