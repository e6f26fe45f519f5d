"""What a judge may know of a video. A single view holds nothing that came from the other sense."""

from collections.abc import Iterable

from ...schemas.judging import Passage, View
from ...schemas.script import UNKNOWN_SPEAKER, Event, Line, Script


def blind_view() -> View:
    return View(senses="none")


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
    return View(senses="visual", passages=[p.model_copy(update=untimed) for p in _timeline(script.shots)])


def full_view(script: Script) -> View:
    """Without the summary: it is no evidence, and the answer must follow from what can be cited."""
    events = (*script.shots, *script.lines, *script.sounds)
    return View(senses="both", passages=_timeline(events), entities=script.entities)


def _timeline(events: Iterable[Event]) -> list[Passage]:
    return [
        Passage(
            id=event.id,
            modality=event.modality,
            text=event.text,
            speaker=(event.speaker or UNKNOWN_SPEAKER) if isinstance(event, Line) else None,
            start_s=event.start_s,
            end_s=event.end_s,
        )
        for event in sorted(events, key=lambda event: event.start_s)
    ]
