"""Sends one tiny video, and a two-line script, through every role."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ffmpeg

from ...media.ffmpeg import running
from ...schemas.errors import CluereelError, VideoError
from ...schemas.questions import Evidence, Item
from ...schemas.script import Line, Script, Segment, Shot
from ...schemas.settings import Settings
from ...schemas.settings.load import changed
from ...schemas.verdict import Verdict
from ...schemas.video import VideoRecord
from ...store.workspace import Workspace
from ..check.gate import gate
from ..collect.fetch import fetch
from ..collect.sources.resolve import resolve_sources
from ..filter.measure import measure
from ..job import Job
from ..qa import writer
from ..runtime import open_runtime
from ..script.listening import log_sounds
from ..script.summary import summarise

SECONDS = 4
_SMALLEST = {"qa.per_video": 1, "qa.tasks": ["fine_grained_perception"], "checks.enabled": True}


async def check_roles(settings: Settings) -> tuple[list[Verdict], float]:
    """A verdict for each role, and what it all cost."""
    settings = changed(settings, _SMALLEST | {"checks.media_share": 0})
    if settings.spend.tier == "batch":  # A job may take a day.
        settings = changed(settings, {"spend.tier": "standard"})
    roles: dict[str, Callable[[Job], Awaitable[str]]] = {
        "hear": _hear,
        "see": _see,
        "write": _write,
        "judge": _judge,
    }
    verdicts = []
    with TemporaryDirectory(prefix="cluereel-") as scratch:
        workspace = Workspace.open(Path(scratch, "workspace"), create=True)
        [source] = resolve_sources([str(_test_card(Path(scratch)))], workspace, settings)
        async with open_runtime(workspace, settings) as runtime:
            job = Job(runtime, settings, VideoRecord(source=source, split="train"))
            await measure(job, partial(fetch, job))
            for role, check in roles.items():
                try:
                    verdicts.append(Verdict(check=role, outcome="pass", reason=await check(job)))
                except CluereelError as error:
                    verdicts.append(Verdict(check=role, outcome="error", reason=str(error)))
            await runtime.dispatcher.release(job.video_id)
            return verdicts, runtime.dispatcher.spent_usd


def _test_card(folder: Path) -> Path:
    picture = ffmpeg.input(f"testsrc2=size=640x480:rate=4:duration={SECONDS}", f="lavfi")
    beeps = ffmpeg.input(f"sine=frequency=440:beep_factor=4:duration={SECONDS}", f="lavfi")
    with running(ffmpeg.output(picture, beeps, "card.mp4", preset="ultrafast"), 60, folder) as output:
        output.read()
    return folder / "card.mp4"


def _script(job: Job) -> Script:
    whole: dict[str, Any] = {"start_s": 0, "end_s": SECONDS}
    return Script(
        video_id=job.video_id,
        duration_s=SECONDS,
        segments=[Segment(number=1, **whole)],
        lines=[Line(id="L1", text="I think that we should leave before the rain.", **whole)],
        shots=[Shot(id="V1", text="A woman folds a yellow map on a park bench.", **whole)],
    )


async def _hear(job: Job) -> str:
    return (
        f"heard in a beeping tone: {'; '.join(sound.text for sound in await log_sounds(job)) or 'nothing'}"[
            :160
        ]
    )


async def _see(job: Job) -> str:
    return f"saw in a test card: {await summarise(job, [])}"[:160]


async def _write(job: Job) -> str:
    if not writer.has_writer(job):
        return "no model; questions are composed from the timeline"
    script = _script(job)
    items = await writer.write_directly(job, script, writer.split_by_steps(job, script)[0])
    return f"wrote: {items[0].question}"[:160] if items else "answered, and declined to write a question"


async def _judge(job: Job) -> str:
    script = _script(job)
    item = Item(
        video_id=job.video_id,
        task="fine_grained_perception",
        format="open",
        question='What is seen while someone says "we should leave before the rain"?',
        answer=script.shots[0].text,
        evidence=[Evidence.of(event) for event in script.events().values()],
    )
    [judged] = await gate(job, script, [item.identified()])
    if error := next((verdict for verdict in judged.checks if verdict.outcome == "error"), None):
        raise VideoError("invalid_reply", error.reason)
    return f"{judged.state} a sound question after {len(judged.checks)} checks"
