"""Captions time-stamped frames, twenty at a time: finer than a script's shots."""

import asyncio
import math
from collections.abc import Sequence

from ...schemas.replies import TimedText
from ...schemas.requests import Media
from ...schemas.script import Entity
from ...schemas.streaming import FrameCaptionsReply
from ...schemas.timeline import Happening
from ...schemas.times import clock, parse_time
from ..job import Job, together

FRAMES_PER_REQUEST = 20
STAMPING_TIMEOUT_S = 3600


async def caption_frames(job: Job, entities: Sequence[Entity]) -> list[Happening]:
    measured = job.measured
    stamped = measured.proxy.replace(".mp4", "-clock.mp4")
    if not await asyncio.to_thread(job.workspace.exists, stamped):
        await job.runtime.on_cpu(_stamp, job, stamped)

    async def window(first_s: int) -> list[Happening]:
        end_s = min(first_s + FRAMES_PER_REQUEST, measured.duration_s)
        last_s = math.ceil(end_s) - 1

        def event(caption: TimedText) -> Happening:
            start_s, final_s = parse_time(caption.start), parse_time(caption.end)
            if not (first_s <= start_s <= final_s <= end_s + 1 and start_s < end_s and caption.text.strip()):
                raise ValueError(
                    f"Each stretch needs a text, and times from {clock(first_s)} to {clock(last_s)}."
                )
            # A frame stands for the second that it begins.
            return Happening(
                kind="caption", start_s=start_s, end_s=min(final_s + 1, end_s), text=caption.text
            )

        def faults(reply: FrameCaptionsReply) -> list[str]:
            try:
                return (
                    [] if [event(caption) for caption in reply.captions] else ["Give at least one stretch."]
                )
            except ValueError as error:
                return [str(error)]

        reply = await job.ask(
            "see",
            "stream/captions",
            FrameCaptionsReply,
            {"first_s": first_s, "last_s": last_s, "entities": entities},
            shared=[Media(path=stamped, kind="visual", start_s=first_s, end_s=end_s)],
            max_output_tokens=120 * FRAMES_PER_REQUEST,
            check=faults,
        )
        return [event(caption) for caption in reply.captions]

    # A last fraction of a second may have no frame of its own.
    starts_s = range(0, max(1, math.floor(measured.duration_s)), FRAMES_PER_REQUEST)
    return [caption for captions in await together(map(window, starts_s)) for caption in captions]


def _stamp(job: Job, stamped: str) -> None:
    from ...media.proxy import with_clock  # PyAV loads slowly, and most recipes need no media.

    with job.workspace.local_copy(job.measured.proxy) as proxy:
        job.workspace.write_bytes(stamped, with_clock(proxy, STAMPING_TIMEOUT_S))
