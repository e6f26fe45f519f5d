"""Turns a filled-in form into an item, or says what is wrong with it."""

from collections.abc import Sequence
from typing import Any

from ..prompts.stream_library import load_recipe
from ..prompts.task_types import load_task_types
from ..schemas.questions import Distractor, Evidence, Item
from ..schemas.script import Episode, Script
from ..schemas.settings import Settings
from ..schemas.settings.stream import RECIPE_NAMES
from ..schemas.streaming import Timing
from ..schemas.timeline import Labels
from ..schemas.times import clock
from ..schemas.video import VideoRecord
from ..tasks.qa.options import as_open
from .errors import Refused
from .forms import MarkedSpan, Revision

# By recipe, with "" for questions on the whole video: each task, and its timing if it has one.
TaskChoices = dict[str, dict[str, Timing | None]]
END_SLACK_S = 1.0  # Players and scripts disagree a little about where a video ends.


def task_choices(settings: Settings) -> TaskChoices:
    """What a reviewer may write: not the tasks that follow from labels alone, nor from a later answer."""
    choices: TaskChoices = {"": dict.fromkeys(load_task_types(settings.prompts.dir))}
    for name in RECIPE_NAMES:
        tasks = load_recipe(name, settings.prompts.dir).tasks.values()
        choices[name] = {task.name: task.timing for task in tasks if task.ask and task.timing != "unknowable"}
    return choices


def revised(
    form: Revision,
    before: Item | None,
    record: VideoRecord,
    source: Script | Labels,
    tasks: TaskChoices,
    episodes: Sequence[Episode],
    language: str,
) -> Item:
    """`language` is that of a new item. An edited one keeps its own."""
    recipe = before.recipe if before else form.recipe or None
    known = tasks.get(recipe or "", {})
    if form.task not in known and not (before and form.task == before.task):
        raise Refused(f"There is no task {form.task[:60]!r} in {(recipe or 'the whole-video tasks')[:60]}.")
    if not recipe and not isinstance(source, Script):
        raise Refused("This video has labels and no script, so it can have only streaming questions.")
    if not form.question:
        raise Refused("Write the question.")
    if not form.evidence:
        raise Refused("Mark at least one stretch of evidence.")
    _require_inside(form, record, source)

    base = before or Item(
        video_id=record.id,
        task="",
        format="open",
        question="",
        answer="",
        origin="reviewer",
        language=language,
    )
    citable = [
        *base.evidence,
        *map(Evidence.of, source.events().values() if isinstance(source, Script) else ()),
    ]
    changes = {
        "recipe": recipe,
        "task": form.task,
        "subtask": base.subtask if form.task == base.task else None,
        "question": form.question,
        "reasoning": form.reasoning,
        "evidence": [_evidence(marked, citable) for marked in form.evidence],
        "events": base.events if all(event in form.question for event in base.events or []) else None,
        "state": "draft",
        "checks": [],
    }
    item = _answered(base.model_copy(update=changes), form, base)
    if recipe:
        # A question that came with the labels has no outcome to be verified against.
        timing = None if base.details.came_with_labels else known.get(form.task)
        item = _timed(item, form, base, timing)
    elif before and before.episode:
        item = item.model_copy(update={"episode": _episode_of(item, [before.episode, *episodes])})
    elif episodes and not before:
        item = item.model_copy(update={"episode": _episode_of(item, episodes)})
    return item.identified()


def require_turn_order(item: Item, others: Sequence[Item]) -> None:
    """A turn of a conversation is shown the turns before it, so it may not be asked earlier than they are."""
    turn, asked_s = item.details.turn, item.query_s or 0
    for other in others:
        if turn is None or (other.recipe, other.details.group) != (item.recipe, item.details.group):
            continue
        ahead = turn - (other.details.turn or 0)
        if ahead * (asked_s - (other.query_s or 0)) < 0:
            place, side = ("follows", "earlier") if ahead > 0 else ("comes before", "later")
            when = clock(other.query_s or 0, 1)
            raise Refused(
                f"It {place} “{other.question[:80]}”, asked at {when}, so it cannot be asked {side}."
            )


def _episode_of(item: Item, episodes: Sequence[Episode]) -> Episode:
    """The first that holds all its evidence. The gate and a trainer will be shown nothing else."""
    if found := next((e for e in episodes if all(map(e.holds, item.evidence))), None):
        return found
    nearest = max(episodes, key=lambda episode: sum(map(episode.holds, item.evidence)))
    times = f"{clock(nearest.start_s)} to {clock(nearest.end_s)}"
    raise Refused(f"All evidence must lie in one episode. Episode {nearest.number} runs from {times}.")


def _require_inside(form: Revision, record: VideoRecord, source: Script | Labels) -> None:
    spans = [*form.evidence, *form.outcome]
    if backwards := next((span for span in spans if span.end_s < span.start_s), None):
        raise Refused(f"The evidence that starts at {backwards.start_s:g} s ends before that.")
    # Labels do not always tell how long their video is.
    whole = source if isinstance(source, Script) else record.measurements
    latest_s = max([form.query_s or 0, form.response_s or 0, *(span.end_s for span in spans)])
    if whole and latest_s > whole.duration_s + END_SLACK_S:
        raise Refused(f"The video ends at {whole.duration_s:g} s, before {latest_s:g} s.")


def _evidence(marked: MarkedSpan, citable: list[Evidence]) -> Evidence:
    """It has an id only while it says just what the script does."""
    own = Evidence(**marked.model_dump())
    return next((cited for cited in citable if cited.model_copy(update={"id": ""}) == own), own)


def _answered(item: Item, form: Revision, before: Item) -> Item:
    if form.options is None:
        if not form.answer:
            raise Refused("Write the answer.")
        if not before.options and (form.answer, form.reasoning) == (before.conclusion, before.reasoning):
            return item
        plain = {"answer": form.answer, "options": None, "answer_index": None, "distractors": []}
        return as_open(item.model_copy(update=plain))
    options, index = form.options, form.answer_index
    if len(options) < 2 or not all(options) or len(set(options)) < len(options):
        raise Refused("Give two or more options, all different and none empty.")
    if index is None or not 0 <= index < len(options):
        raise Refused("Choose the right option.")
    kinds = {distractor.text: distractor.kind for distractor in before.distractors}
    reworded = {
        new: old for old, new in zip(before.options or [], options, strict=False) if old not in options
    }
    distractors = [
        Distractor(text=text, kind=kinds.get(text) or kinds.get(reworded.get(text, ""), "written"))
        for text in options
        if text != options[index]
    ]
    chosen = {"answer": options[index], "options": options, "answer_index": index, "distractors": distractors}
    return item.model_copy(update={"format": "mcq", **chosen})


def _timed(item: Item, form: Revision, before: Item, timing: Timing | None) -> Item:
    """Without a query time, it is asked as its evidence ends. The gate sees to it that nothing peeks."""
    query_s = max(proof.end_s for proof in item.evidence) if form.query_s is None else form.query_s
    if timing and (timing == "forward") != (form.response_s is not None):
        needs = "needs a" if timing == "forward" else "is answered at once, and takes no"
        raise Refused(f"The task {item.task} {needs} response time.")
    changes: dict[str, Any] = {"needs_times": False, "outcome": None}
    if item.answer != before.answer:
        changes |= {"unknowable": False, "revealed_s": None}
    if (item.answer, query_s) != (before.answer, before.query_s):
        changes["first_valid_s"] = None
    if timing:
        changes["prediction"] = timing == "prediction"
    if timing == "prediction":
        if not form.outcome or any(span.start_s < query_s for span in form.outcome):
            raise Refused("A prediction needs its outcome marked, starting at or after the query time.")
        changes["outcome"] = [_evidence(marked, before.details.outcome or []) for marked in form.outcome]
    return item.with_details(**changes).model_copy(update={"query_s": query_s, "response_s": form.response_s})
