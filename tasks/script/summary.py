"""The summary, one paragraph for each window. It is written from the script, not from the video."""

from ...schemas.replies import SummaryReply
from ...schemas.script import Script, Span
from ..job import Job, together
from .anchoring import anchoring_faults, prose
from .degenerate import prose_faults
from .windows import windows


async def summarise(job: Job, script: Script) -> str:
    entities = script.entities

    async def paragraph(window: Span) -> str:
        lines = [line for line in script.lines if line.overlap_s(window)]
        facts = {"entities": entities, "lines": lines, "shots": script.seen_in(window)}
        events = sorted([*script.heard_in(window), *facts["shots"]], key=lambda event: event.start_s)
        reply = await job.ask(
            "see",
            "script/summary",
            SummaryReply,
            facts,
            shared=[job.prompts.render("script/log", events=events)],
            max_output_tokens=600,
            check=lambda reply: (
                prose_faults("The summary", reply.text) if reply.text.strip() else ["The summary is empty."]
            ),
            blemishes=lambda reply: anchoring_faults(
                "The summary", reply.text, reply.entities, entities, job.language
            ),
        )
        return prose(reply.text, entities)

    return "\n\n".join(
        await together(map(paragraph, windows(script.duration_s, job.settings.script.window_s)))
    )
