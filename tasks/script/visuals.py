"""The visual narrative, from silent clips: each shot's setting and its timed actions."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from ...schemas.replies import ShotDescription, TimedText, VisualsReply
from ...schemas.requests import Part
from ...schemas.script import Action, Entity, Shot, Span
from ...schemas.times import parse_time
from ..job import Job, chunks, together
from .anchoring import anchoring_faults, coverage_faults, id_in, named_in, prose
from .degenerate import prose_faults
from .windows import shifted

# A change that first shows in a frame took place since the frame before, so its best time lies halfway.
HALF_FRAME_S = 0.5


async def describe_shots(job: Job, planned: Sequence[list[Shot]], entities: Sequence[Entity]) -> list[Shot]:
    """`planned` holds each segment's shots. A shot in which the model finds a further cut is split."""
    described = await together(_describe(job, group, entities) for group in _groups(job, planned))
    shots = [shot for shots in described for shot in shots]
    for number, shot in enumerate(shots, 1):
        shot.id = f"V{number}"
    for number, action in enumerate((action for shot in shots for action in shot.actions), 1):
        action.id = f"A{number}"
    return shots


def _groups(job: Job, planned: Sequence[list[Shot]]) -> list[Sequence[list[Shot]]]:
    """As many segments a request as the model takes without skipping frames, which would blur the times."""
    see, most = job.binding("see"), job.settings.script.segments_per_request
    most_s = see.max_frames if "max_frames" in see.can.key_settings else math.inf
    for size in range(min(most, see.can.max_videos or most), 1, -1):
        groups = chunks(planned, size)
        if all(math.ceil(group[-1][-1].end_s) - math.ceil(group[0][0].start_s) <= most_s for group in groups):
            return groups
    return chunks(planned, 1)


async def _describe(job: Job, group: Sequence[list[Shot]], entities: Sequence[Entity]) -> list[Shot]:
    """One request, in which each segment is a clip."""
    shared: list[Part] = []
    clips, clip_starts_s = [], {}
    for number, shots in enumerate(group, 1):
        # Frame n shows second n, so rounding up gives each frame to the one shot it belongs to.
        on_frames = [
            shot.model_copy(update={"start_s": math.ceil(shot.start_s), "end_s": math.ceil(shot.end_s)})
            for shot in shots
        ]
        start_s = on_frames[0].start_s
        shared += [f"Clip {number}", job.media("visual", start_s, on_frames[-1].end_s)]
        clips.append(shifted(on_frames, -start_s))
        clip_starts_s |= {shot.id: start_s for shot in shots}
    wanted = {shot.id: shot for shots in group for shot in shots}

    def faults(reply: VisualsReply) -> list[str]:
        given = [*dict.fromkeys(id_in(told.id) for told in reply.shots)]
        return [
            *coverage_faults(given, [*wanted]),
            *(f"{told.id} is empty." for told in reply.shots if not _whole_text(told).strip()),
            *(fault for told in reply.shots for fault in prose_faults(told.id, _whole_text(told))),
        ]

    def blemishes(reply: VisualsReply) -> list[str]:
        found = [
            f
            for s in reply.shots
            for f in anchoring_faults(s.id, _whole_text(s), s.entities, entities, job.language)
        ]
        timed = [(id_in(told.id), action) for told in reply.shots for action in told.actions]
        stray = [id for id, a in timed if id in wanted and not _placed(a, wanted[id], clip_starts_s[id])]
        # A few are kept without a time. Many mean that the model used another clock.
        if 4 * len(stray) > len(timed):
            found += [f"An action of {id} lies outside that shot's frames." for id in dict.fromkeys(stray)]
        return found

    reply = await job.ask(
        "see",
        "script/visuals",
        VisualsReply,
        {"clips": clips, "entities": entities},
        shared=shared,
        max_output_tokens=200 + sum(200 + round(35 * shot.duration_s) for shot in wanted.values()),
        check=faults,
        blemishes=blemishes,
    )
    return [
        part
        for id, shot in wanted.items()
        for part in _parts(
            shot, [s for s in reply.shots if id_in(s.id) == id], clip_starts_s[id], entities, job.language
        )
    ]


def _parts(
    shot: Shot,
    descriptions: Sequence[ShotDescription],
    clip_start_s: float,
    entities: Sequence[Entity],
    language: str,
) -> Iterator[Shot]:
    """The planned shot, described. A further description whose cut lies outside it joins the one before."""
    by_start = {shot.start_s: [descriptions[0]]}
    for told in descriptions[1:]:
        start_s = max(by_start)
        with suppress(ValueError):
            cut_s = clip_start_s + round(parse_time(told.cut_at or "")) - HALF_FRAME_S
            start_s = cut_s if math.ceil(start_s) < cut_s and math.ceil(cut_s) < shot.end_s else start_s
        by_start.setdefault(start_s, []).append(told)
    for start_s, end_s in pairwise([*by_start, shot.end_s]):
        span, setting, actions = Span(start_s=start_s, end_s=end_s), [], []
        for told in by_start[start_s]:
            setting.append(prose(told.text, entities))
            for action in (action for action in told.actions if action.text.strip()):
                if when := _placed(action, span, clip_start_s):
                    actions.append(Action(id="", text=prose(action.text, entities), **dict(when)))
                else:
                    setting.append(prose(action.text, entities))
        actions.sort(key=lambda action: action.start_s)
        text = " ".join([*setting, *(action.text for action in actions)]).strip()
        yield Shot(
            id="",
            text=text,
            entity_ids=named_in(text, entities, language),
            after_cut=shot.after_cut or start_s > shot.start_s,
            actions=actions,
            **dict(span),
        )


def _placed(action: TimedText, shot: Span, clip_start_s: float) -> Span | None:
    """On the video's clock. None unless it begins in the shot."""
    try:
        first_s, last_s = (clip_start_s + parse_time(time) for time in (action.start, action.end))
    except ValueError:
        return None
    if not (shot.start_s <= first_s < shot.end_s and first_s <= last_s):
        return None
    return Span(
        start_s=max(shot.start_s, first_s - HALF_FRAME_S), end_s=min(shot.end_s, last_s + HALF_FRAME_S)
    )


def _whole_text(told: ShotDescription) -> str:
    return " ".join([told.text, *(action.text for action in told.actions)])
