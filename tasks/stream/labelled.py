"""Questions that came with the labels. Their times come from the labels, a model, or a reviewer."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from ...schemas.judging import View
from ...schemas.languages import ENGLISH
from ...schemas.questions import Distractor, Evidence, Item, StreamDetails
from ...schemas.script import Span
from ...schemas.streaming import Located, LocatedReply
from ...schemas.timeline import LabelledQuestion, Timeline
from ...schemas.times import parse_time
from ..check.rules import distinct_options
from ..check.views import ViewCheck, blind_check
from ..filter.measure import measure
from ..job import Job, together
from ..qa.options import with_options
from .checking import checked, checked_by_code

CONTEXT_S = 10  # Added on both sides of a coarse find.


def labelled_items(job: Job, timeline: Timeline) -> list[Item]:
    """Checked by code alone. One with no time is a draft that waits for a reviewer."""
    items = [_item(job, n, asked) for n, asked in enumerate(timeline.questions)]
    return [checked_by_code(item) if item.evidence else item for item in items]


async def judged_items(job: Job, timeline: Timeline) -> list[Item]:
    """As `labelled_items`, but all must fail blind, and missing times are looked for in the video."""
    items = [_item(job, n, asked) for n, asked in enumerate(timeline.questions)]
    untimed = [item for item in items if not item.evidence]
    video = Path(job.record.source.location)
    if untimed and video.is_absolute() and video.is_file():
        await measure(job, lambda: nullcontext(video))
        untimed = await _localised(job, untimed)

    def views(item: Item) -> list[ViewCheck]:
        blind = blind_check()
        if not item.details.localised:
            return [blind]
        clip = job.media("visual", item.evidence[0].start_s, item.evidence[0].end_s)
        return [blind, ViewCheck("clip", View(senses="visual", media=clip), must="succeed")]

    timed = [item for item in (*items, *untimed) if item.evidence]
    waiting = [item for item in untimed if not item.evidence]
    return await checked(job, timed, views, [distinct_options]) + waiting


def _item(job: Job, number: int, asked: LabelledQuestion) -> Item:
    """It stays in the language of the labels."""
    item = Item(
        video_id=job.video_id,
        language=job.spoken_language or ENGLISH,
        recipe="ovo-bench",
        origin="labels",
        task=asked.task,
        format="open",
        question=asked.question,
        answer=asked.answer,
        details=StreamDetails(
            label=number, prediction=asked.task == "future_prediction", needs_times=not asked.spans
        ),
    )
    wrong = [
        Distractor(text=option, kind="labelled") for option in asked.options or [] if option != asked.answer
    ]
    item = _timed(item, asked.spans) if asked.spans else item
    return with_options(item, wrong, job.settings.stream.seed) if wrong else item.identified()


def _timed(item: Item, spans: Sequence[Span]) -> Item:
    evidence = [
        Evidence(start_s=s.start_s, end_s=s.end_s, modality="visual", text=item.answer) for s in spans
    ]
    return item.model_copy(update={"evidence": evidence, "query_s": max(span.end_s for span in spans)})


async def _localised(job: Job, items: list[Item]) -> list[Item]:
    """Coarsely in the whole video, then finely around each find. What is not found comes back as it was."""
    window_s = job.settings.script.window_s
    starts_s = range(0, max(1, math.floor(job.measured.duration_s)), window_s)
    windows = await together(
        _locate(job, items, start_s, start_s + window_s, fine=False) for start_s in starts_s
    )
    coarse = {n: span for found in reversed(windows) for n, (span, _) in found.items()}

    async def refine(n: int, item: Item) -> Item:
        if n not in coarse:
            return item
        around_s = max(0, coarse[n].start_s - CONTEXT_S), coarse[n].end_s + CONTEXT_S
        if not (found := await _locate(job, [item], *around_s, fine=True)):
            return item
        span, distractors = found[0]
        item = _timed(item, [span])
        item.details = StreamDetails(label=item.details.label, localised=True)
        wrong = item.distractors or [Distractor(text=text, kind="written") for text in distractors[:3]]
        return with_options(item, wrong, job.settings.stream.seed) if wrong else item.identified()

    return await together(refine(n, item) for n, item in enumerate(items))


async def _locate(
    job: Job, items: list[Item], start_s: float, end_s: float, *, fine: bool
) -> dict[int, tuple[Span, list[str]]]:
    """By index in `items`: where its answer shows, in whole frames, and wrong answers."""
    clip = job.media("visual", start_s, end_s)

    def span(found: Located) -> Span | None:
        try:
            first_s, last_s = parse_time(found.start), parse_time(found.end)
        except ValueError:
            return None
        if not (1 <= found.number <= len(items) and first_s <= last_s <= clip.duration_s + 1):
            return None
        first_s, last_s = start_s + math.floor(first_s), min(start_s + math.floor(last_s) + 1, clip.end_s)
        return Span(start_s=first_s, end_s=last_s) if first_s < last_s else None

    reply = await job.ask(
        "see",
        "stream/locate",
        LocatedReply,
        {"items": items, "duration_s": clip.duration_s, "fine": fine},
        shared=[clip],
        max_output_tokens=100 * (len(items) + 1),
        check=lambda reply: [f"Q{f.number} needs times inside the clip." for f in reply.found if not span(f)],
        salvage=True,
    )
    return {found.number - 1: (where, found.distractors) for found in reply.found if (where := span(found))}
