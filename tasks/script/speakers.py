"""Links each line to its speaker."""

from collections.abc import Sequence

from ...schemas.replies import SpeakerLink, SpeakersReply
from ...schemas.script import UNKNOWN_SPEAKER, Entity, Line
from ..job import Job
from .anchoring import coverage_faults, entity_id, id_in
from .windows import shifted, windows


async def link_speakers(job: Job, lines: Sequence[Line], entities: Sequence[Entity]) -> list[Line]:
    """Windows go in turn, so that an unlisted speaker keeps one label."""
    if not job.settings.script.speakers:
        return [*lines]
    linked: list[Line] = []
    for window in windows(job.measured.duration_s, job.settings.script.window_s):
        spoken = [line for line in lines if window.start_s <= line.start_s < window.end_s]
        if not spoken:
            continue
        labels = sorted({line.speaker for line in linked if not line.speaker_id} - {UNKNOWN_SPEAKER})
        reply = await job.ask(
            "see",
            "script/speakers",
            SpeakersReply,
            {"lines": shifted(spoken, -window.start_s), "entities": entities, "labels": labels},
            shared=[job.media("both", window.start_s, window.end_s)],
            max_output_tokens=200 + 50 * len(spoken),
            check=lambda reply, spoken=spoken: _faults(reply, spoken, entities),
            salvage=True,  # A line that is left without a speaker is not worth the video.
        )
        links = {id_in(link.line): link for link in reply.links}
        linked += [
            _with_speaker(line, links[line.id], entities) if line.id in links else line for line in spoken
        ]
    return linked


def _faults(reply: SpeakersReply, lines: Sequence[Line], entities: Sequence[Entity]) -> list[str]:
    known = {entity.id for entity in entities}
    return coverage_faults([link.line for link in reply.links], [line.id for line in lines]) + [
        f"{link.line} names {link.entity}, which is not an id in the entity list."
        for link in reply.links
        if link.entity and entity_id(link.entity, entities) not in known
    ]


def _with_speaker(line: Line, link: SpeakerLink, entities: Sequence[Entity]) -> Line:
    label = " ".join((link.label or "").split())
    meant = entity_id(link.entity or "", entities)
    entity = next((e for e in entities if e.id == meant), None) or next(
        (e for e in entities if e.name.casefold() == label.casefold()), None
    )
    if label.casefold() in ("", UNKNOWN_SPEAKER.casefold()):
        label = UNKNOWN_SPEAKER
    speaker = {"speaker": entity.name, "speaker_id": entity.id} if entity else {"speaker": label}
    return line.model_copy(update={**speaker, "on_screen": link.on_screen})
