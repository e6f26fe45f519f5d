"""The visual narrative, from silent clips."""

import math
from collections.abc import Sequence

from ...schemas.replies import VisualsReply
from ...schemas.requests import Part
from ...schemas.script import Entity, Shot
from ..job import Job, chunks, together
from .anchoring import anchoring_faults, coverage_faults, id_in, named_in, prose
from .windows import shifted


async def describe_shots(job: Job, planned: Sequence[list[Shot]], entities: Sequence[Entity]) -> list[Shot]:
    """`planned` holds each segment's shots. A segment is one clip."""
    groups = chunks(planned, job.settings.script.segments_per_request)
    described = await together(_describe(job, group, entities) for group in groups)
    return [shot for shots in described for shot in shots]


async def _describe(job: Job, group: Sequence[list[Shot]], entities: Sequence[Entity]) -> list[Shot]:
    shared: list[Part] = []
    clips = []
    for number, shots in enumerate(group, 1):
        # Frame n shows second n, so rounding up gives each frame to the one shot it belongs to.
        on_frames = [
            shot.model_copy(update={"start_s": math.ceil(shot.start_s), "end_s": math.ceil(shot.end_s)})
            for shot in shots
        ]
        start_s = on_frames[0].start_s
        shared += [f"Clip {number}", job.media("visual", start_s, on_frames[-1].end_s)]
        clips.append(shifted(on_frames, -start_s))
    wanted = [shot for shots in group for shot in shots]

    def faults(reply: VisualsReply) -> list[str]:
        empty = [f"{shot.id} is empty." for shot in reply.shots if not shot.text.strip()]
        return coverage_faults([shot.id for shot in reply.shots], [shot.id for shot in wanted]) + empty

    reply = await job.ask(
        "see",
        "script/visuals",
        VisualsReply,
        {"clips": clips, "entities": entities},
        shared=shared,
        max_output_tokens=200 + sum(120 + round(25 * shot.duration_s) for shot in wanted),
        check=faults,
        blemishes=lambda reply: [
            fault for s in reply.shots for fault in anchoring_faults(s.id, s.text, s.entities, entities)
        ],
    )
    texts = {id_in(shot.id): prose(shot.text, entities) for shot in reply.shots}
    return [
        shot.model_copy(update={"text": texts[shot.id], "entity_ids": named_in(texts[shot.id], entities)})
        for shot in wanted
    ]
