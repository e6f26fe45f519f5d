"""Answers the script's requests from their facts, since small models cannot follow the prompts."""

import re
from collections import Counter
from collections.abc import Sequence

from ...schemas.replies import (
    EntitiesReply,
    NamedEntity,
    ShotDescription,
    SoundsReply,
    SpeakerLink,
    SpeakersReply,
    SummaryReply,
    TimedText,
    TranscriptReply,
    VisualsReply,
)
from ...schemas.requests import Media, Request
from ...schemas.script import Entity, Event
from ...schemas.times import clock
from .captions import BLANK, THEN, as_phrase, subject_of
from .senses import Senses

SCENES_IN_A_SUMMARY = 8


async def transcript(senses: Senses, request: Request) -> TranscriptReply:
    lines, language = await senses.lines(media_of(request)[0], _model(request))
    return TranscriptReply(language=language, lines=_timed(lines))


async def sounds(senses: Senses, request: Request) -> SoundsReply:
    return SoundsReply(sounds=_timed(await senses.sounds(media_of(request)[0], _model(request))))


async def entities(senses: Senses, request: Request) -> EntitiesReply:
    """The subjects of the captions, longest on screen first. Only their wording tells two apart."""
    found: dict[str, NamedEntity] = {}
    for caption in _main_scenes(await senses.shots(media_of(request)[0], _model(request))):
        if subject := subject_of(caption):
            found.setdefault(subject.name, subject)
    known = [entity.name for entity in request.facts["known"]]
    # "young woman" is already covered by "woman", which every caption of her contains.
    new = [
        entity
        for name, entity in found.items()
        if not any(_mentions(name, other) for other in (*known, *found.keys() - {name}))
    ]
    return EntitiesReply(entities=new[: request.facts["most"]])


async def speakers(_: Senses, request: Request) -> SpeakersReply:
    """No model here can match a voice to a face, and a guess would be taken for a fact."""
    lines = request.facts["lines"]
    return SpeakersReply(
        links=[SpeakerLink(line=line.id, entity=None, label=None, on_screen=None) for line in lines]
    )


async def summary(_: Senses, request: Request) -> SummaryReply:
    scenes = _main_scenes(request.facts["shots"])
    main = sorted(list(scenes)[:SCENES_IN_A_SUMMARY], key=scenes.__getitem__)
    seen = f"The video shows {'; then '.join(map(as_phrase, main))}." if main else BLANK
    heard = "Speech is heard." if request.facts["lines"] else "No speech is heard."
    return SummaryReply(text=f"{seen} {heard}", entities=_named(seen, request.facts["entities"]))


async def visuals(senses: Senses, request: Request) -> VisualsReply:
    described = []
    for media, shots in zip(media_of(request), request.facts["clips"], strict=True):
        for shot, seen in zip(shots, await senses.shots(media, _model(request), shots), strict=True):
            named = _named(seen.text, request.facts["entities"])
            described.append(ShotDescription(id=shot.id, text=seen.text, entities=named))
    return VisualsReply(shots=described)


def media_of(request: Request) -> list[Media]:
    return [part for part in request.parts if isinstance(part, Media)]


def _main_scenes(takes: Sequence[Event]) -> dict[str, float]:
    """Each caption with the time it first applies, longest on screen first."""
    shown_s: Counter[str] = Counter()
    first_s: dict[str, float] = {}
    for take in takes:
        caption = take.text.partition(THEN)[0]
        shown_s[caption] += round(take.duration_s)
        first_s.setdefault(caption, take.start_s)
    return {caption: first_s[caption] for caption, _ in shown_s.most_common() if caption != BLANK}


def _model(request: Request) -> str:
    return str(request.binding.name)


def _timed(events: Sequence[Event]) -> list[TimedText]:
    return [TimedText(start=clock(e.start_s, 2), end=clock(e.end_s, 2), text=e.text) for e in events]


def _named(text: str, listed: Sequence[Entity]) -> list[str]:
    return [entity.id for entity in listed if _mentions(text, entity.name)]


def _mentions(text: str, name: str) -> bool:
    return re.search(rf"\b{re.escape(name)}\b", text, re.IGNORECASE) is not None
