"""No peeking: what is known at a given time, and the checks that a question needs no more."""

import math
from collections.abc import Sequence
from typing import Literal

from ...schemas.judging import Passage, View
from ...schemas.questions import Item
from ...schemas.script import UNKNOWN_SPEAKER
from ...schemas.streaming import StreamTask
from ...schemas.timeline import Happening, Timeline
from ...schemas.times import clock
from ...schemas.verdict import Verdict
from ..check.views import ViewCheck, blind_check

Senses = Literal["audio", "visual", "both"]


def no_peeking(item: Item) -> Verdict:
    """All evidence must end by the query time, or by the response time where the model waits."""
    limit_s = item.query_s if item.response_s is None else item.response_s
    latest_s = max((proof.end_s for proof in item.evidence), default=0.0)
    if item.query_s is None or limit_s is None:
        reason = "It has no query time."
    elif limit_s < item.query_s:
        reason = "Its response is due before it is asked."
    elif latest_s > limit_s:
        reason = "Its evidence ends after the answer is due."
    else:
        reason = ""
    outcome = "reject" if reason else "pass"
    return Verdict(check="no_peeking", outcome=outcome, reason=reason, value=latest_s, threshold=limit_s)


def cut_view(timeline: Timeline, time_s: float, senses: Senses = "both", note: str = "") -> View:
    """Only what is over by then: no summary, no entity list, and no part of an event that goes on."""

    def speaker(line: Happening) -> str:
        # Names describe looks, which the sound alone does not give.
        return line.speaker if line.speaker and senses == "both" else UNKNOWN_SPEAKER

    passages = [
        Passage(
            id=event.id,
            modality=event.modality,
            text=event.text,
            speaker=speaker(event) if event.kind == "speech" else None,
            start_s=event.start_s,
            end_s=event.end_s,
        )
        for event in sorted(timeline.until(time_s), key=lambda event: event.start_s)
        if senses in ("both", event.modality)
    ]
    note = note or f"The video is live and has reached {clock(time_s, 1)}: that is 'now'."
    return View(senses=senses, passages=passages, note=note)


def view_checks(timeline: Timeline, item: Item, task: StreamTask) -> Sequence[ViewCheck]:
    """Cheapest first. An unknowable question is tried with the answer that the video gives later."""
    assert item.query_s is not None
    due_s = item.query_s if item.response_s is None else item.response_s
    senses = "visual" if task.senses == "visual" else "both"
    views = [blind_check()]
    if item.response_s is not None or item.details.changes:
        views.append(
            ViewCheck(name="too_early", view=cut_view(timeline, math.nextafter(due_s, 0)), must="fail")
        )
    if task.senses == "both":
        views += [
            ViewCheck(name=f"{sense}_only", view=cut_view(timeline, due_s, sense), must="fail")
            for sense in ("audio", "visual")
        ]
    views.append(ViewCheck(name="cut", view=cut_view(timeline, due_s, senses), must="succeed"))
    if task.timing != "prediction":
        return views
    verify = f"The questions were asked at {clock(due_s, 1)}; answer from what really happened after that."
    outcome_s = max(proof.end_s for proof in item.details.outcome or item.evidence)
    outcome = cut_view(timeline, outcome_s, senses, verify)
    return [*views, ViewCheck(name="outcome", view=outcome, must="succeed")]
