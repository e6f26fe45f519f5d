"""Makes one video's streaming items and dialogue responses, from its script or its labels."""

import asyncio

from ...prompts.phrases import dialogue_queries, load_phrases, untranslated
from ...prompts.stream_library import load_recipe
from ...schemas.languages import ENGLISH
from ...schemas.questions import Item, QuestionSet
from ...schemas.script import Script
from ...schemas.stream_summary import Made
from ...schemas.timeline import Labels, Timeline
from ...store import paths
from ..job import Job, together
from .captions import caption_frames
from .checking import checked_by_code
from .definitions import LABEL_RECIPES, has_writer, refusal, require_writer
from .labelled import judged_items, labelled_items
from .probes import Probes
from .responses import label_dialogues
from .writer import Writer


async def make_streaming(job: Job, script: Script | Labels) -> QuestionSet:
    """The stored set, with the items of `stream.recipes` made anew."""
    made = await make(job, script)
    job.record.notes += [f"No {recipe} items: {reason}." for recipe, reason in made.refusals.items()]
    return made.questions


async def make(job: Job, source: Script | Labels) -> Made:
    require_writer(job.settings)
    recipes, writes = job.settings.stream.recipes, has_writer(job.settings)
    plain = Timeline.of(source) if isinstance(source, Script) else source.timeline()
    if isinstance(source, Script):
        job.spoken_language = source.language
    elif job.settings.qa.language != ENGLISH:
        job.spoken_language = await job.runtime.on_cpu(_language_of, plain)
    timelines = dict.fromkeys(recipes, plain)
    if isinstance(source, Script) and (
        finer := [name for name in recipes if writes and wants_frames(job, name)]
    ):
        timelines |= dict.fromkeys(finer, Timeline.of(source, await caption_frames(job, source.entities)))

    made = Made()
    fresh = await together(_recipe(job, name, timeline, made) for name, timeline in timelines.items())
    stored = await asyncio.to_thread(job.workspace.streaming, job.video_id)
    # A run without a model leaves alone whatever a model has written or judged.
    kept = [
        item
        for item in stored.items
        if item.recipe not in recipes
        or (not writes and (item.origin == "model" or item.details.came_with_labels))
    ]
    judged = {item.details.label for item in kept if item.details.came_with_labels}
    new = [item for items in fresh for item in items if item.details.label not in judged]
    items = sorted(kept + _distinct(new), key=lambda item: item.recipe or "")
    made.questions = QuestionSet(items=items)
    return made


async def _recipe(job: Job, name: str, timeline: Timeline, made: Made) -> list[Item]:
    settings, writes = job.settings, has_writer(job.settings)
    refused, phrases = refusal(name, timeline), load_phrases(job.language, settings.prompts.dir)
    if name in LABEL_RECIPES and not phrases.is_translated:  # Code words much of these two.
        made.refusals[name] = untranslated(job.language)
        return []
    items: list[Item] = []
    if name == "ovo-bench":
        items += map(checked_by_code, Probes(job.video_id, timeline, settings.stream, phrases).all())
        if writes:
            items += await judged_items(job, timeline)
        else:
            items += labelled_items(job, timeline)
    if name == "videollm-online" and not refused:
        dialogues = label_dialogues(timeline, dialogue_queries(job.language, settings.prompts.dir), phrases)
        await job.save(paths.DIALOGUES, dialogues)
        made.responses = sum(len(track.responses) for track in dialogues.tracks)
        made.narrated = sum(map(len, dialogues.narrations.values()))
    if writes and not refused:
        items += await Writer(job, timeline, load_recipe(name, settings.prompts.dir)).write()
    if not items and not (name == "videollm-online" and made.responses + made.narrated):
        lacking = "the writer found nothing to ask" if writes else "without labelled steps it takes a writer"
        made.refusals[name] = refused or lacking
    return items


def _language_of(labels: Timeline) -> str | None:
    from ..filter.speech import detected_language  # Its profiles load slowly.

    texts = [*(event.text for event in labels.events), *(asked.question for asked in labels.questions)]
    return detected_language(". ".join(dict.fromkeys(texts)))


def wants_frames(job: Job, recipe: str) -> bool:
    wanted = job.settings.stream.frame_captions
    possible = job.record.measurements is not None and job.binding("see").can.follows_prompts
    return possible and (recipe == "streamingbench" if wanted is None else wanted)


def _distinct(items: list[Item]) -> list[Item]:
    """Two labels may ask for the same probe, and a writer may repeat itself. An accepted copy wins."""
    unique: dict[str, Item] = {}
    for item in items:
        if item.id not in unique or unique[item.id].state != "accepted":
            unique[item.id] = item
    return list(unique.values())
