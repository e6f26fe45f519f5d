"""Gives an item its format. The seed decides the order of options, never the model."""

from collections.abc import Sequence

from ...schemas.digest import seeded
from ...schemas.languages import ENGLISH
from ...schemas.questions import Distractor, Item
from ...text.words import joined_sentences, with_full_stop


def with_options(item: Item, distractors: Sequence[Distractor], seed: int) -> Item:
    """A multiple-choice item whose right option is `item.answer`."""
    options = [item.answer, *(distractor.text for distractor in distractors)]
    seeded(seed, item.video_id, item.question, options).shuffle(options)
    placed = {"options": options, "answer_index": options.index(item.answer), "distractors": [*distractors]}
    return item.model_copy(update={"format": "mcq", **placed}).identified()


def as_open(item: Item) -> Item:
    """An open item whose answer goes on from its conclusion to its reasoning."""
    conclusion = with_full_stop(
        item.answer, ENGLISH if item.events else item.language
    )  # An order is numbers.
    answer = joined_sentences(conclusion, item.reasoning) if item.reasoning else item.answer
    return item.model_copy(update={"format": "open", "answer": answer}).identified()
