"""Which recipes can run, and on what."""

from itertools import pairwise

from ...models.catalog import binding_for
from ...schemas.errors import UsageError
from ...schemas.settings import Settings
from ...schemas.timeline import Happening, Timeline
from ...text.words import content_words

LABEL_RECIPES = ("ovo-bench", "videollm-online")
MIN_CHANGES = 3


def has_writer(settings: Settings) -> bool:
    """The local composer fills templates from a whole script; it cannot write for a moment in it."""
    return not settings.stream.labels_only and binding_for(settings.models, "write").can.follows_prompts


def require_writer(settings: Settings) -> None:
    wanting = [name for name in settings.stream.recipes if name not in LABEL_RECIPES]
    if wanting and not has_writer(settings):
        remedy = (
            "Drop --labels-only"
            if settings.stream.labels_only
            else "Set GEMINI_API_KEY and pass --models gemini"
        )
        raise UsageError(
            f"{', '.join(wanting)} cannot be made without a model that writes questions. {remedy}, "
            f"or choose {' or '.join(LABEL_RECIPES)}, which also work from labels alone."
        )


def described(timeline: Timeline) -> list[Happening]:
    """The events that say more than the name of a class."""
    return [
        event
        for event in timeline.events
        if event.kind in ("caption", "narration", "speech")
        or (event.kind == "step" and len(content_words(event.text)) > 1)
    ]


def refusal(recipe: str, timeline: Timeline) -> str | None:
    """Why nothing may be written about this timeline, if so."""
    events = described(timeline)
    if not timeline.events:
        return "there are no timed events to write from"
    if not events:
        return "bare class labels are too thin, and invite invention"
    if recipe == "rtv-bench" and _changes(events) < MIN_CHANGES:
        return f"what it shows changes fewer than {MIN_CHANGES} times"
    return None


def _changes(events: list[Happening]) -> int:
    """How often one thing seen shares less than half of its words with the one before."""
    words = [content_words(event.text) for event in events if event.modality == "visual"]
    return sum(len(a & b) < len(a ^ b) for a, b in pairwise(words))
