"""The summary, one paragraph for each window."""

from collections.abc import Sequence

from ...schemas.replies import SummaryReply
from ...schemas.script import Entity, Span
from ..job import Job, together
from .anchoring import anchoring_faults, prose
from .windows import windows


async def summarise(job: Job, entities: Sequence[Entity]) -> str:
    async def paragraph(window: Span) -> str:
        reply = await job.ask(
            "see",
            "script/summary",
            SummaryReply,
            {"entities": entities},
            shared=[job.media("both", window.start_s, window.end_s)],
            max_output_tokens=600,
            check=lambda reply: [] if reply.text.strip() else ["The summary is empty."],
            blemishes=lambda reply: anchoring_faults("The summary", reply.text, reply.entities, entities),
        )
        return prose(reply.text, entities)

    parts = windows(job.measured.duration_s, job.settings.script.window_s)
    return "\n\n".join(await together(map(paragraph, parts)))
