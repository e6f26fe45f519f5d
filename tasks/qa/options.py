"""Builds options. The seed decides their order, never the model."""

from collections.abc import Sequence
from itertools import permutations

from ...schemas.digest import seeded
from ...schemas.questions import Distractor, Evidence, Item


def with_options(item: Item, distractors: Sequence[Distractor], seed: int) -> Item:
    """A multiple-choice item whose right option is `item.answer`."""
    options = [item.answer, *(distractor.text for distractor in distractors)]
    seeded(seed, item.video_id, item.question, options).shuffle(options)
    placed = {"options": options, "answer_index": options.index(item.answer), "distractors": [*distractors]}
    return item.model_copy(update={"format": "mcq", **placed}).identified()


def as_open(item: Item) -> Item:
    """An open item whose answer goes on from its conclusion to its reasoning."""
    conclusion = item.answer if item.answer.endswith(tuple(".!?\"”'。")) else f"{item.answer}."
    answer = f"{conclusion} {item.reasoning}" if item.reasoning else item.answer
    return item.model_copy(update={"format": "open", "answer": answer}).identified()


def ordering_item(item: Item, events: Sequence[tuple[str, Evidence]], seed: int) -> Item:
    """Completes an item from three to six (wording, evidence) pairs in their true order.

    Wrong orders keep the heard events in order and the seen events in order wherever they can, so that
    only someone who has both can tell them from the right one.
    """
    draws = seeded(seed, item.video_id, [text for text, _ in events])
    true_order, *other_orders = permutations(range(len(events)))
    listed = draws.choice(other_orders)

    def spelled(order: Sequence[int]) -> str:
        return " → ".join(f"({listed.index(event) + 1})" for event in order)

    def swaps_within_a_modality(order: Sequence[int]) -> bool:
        heard = [event for event in order if events[event][1].modality == "audio"]
        seen = [event for event in order if event not in heard]
        return heard != sorted(heard) or seen != sorted(seen)

    texts = [events[event][0] for event in listed]
    numbered = "\n".join(f"({number}) {text}" for number, text in enumerate(texts, 1))
    item = item.model_copy(
        update={
            "question": f"{item.question}\n{numbered}",
            "answer": spelled(true_order),
            "events": texts,
            "evidence": [evidence for _, evidence in events],
        }
    )
    if item.format == "open":
        return as_open(item)
    # The order as listed is never right, so as an option it would be a free elimination.
    wrong = [order for order in other_orders if order != listed]
    draws.shuffle(wrong)
    distractors = [
        Distractor(text=spelled(order), kind="swapped" if swaps_within_a_modality(order) else "interleaved")
        for order in sorted(wrong, key=swaps_within_a_modality)[:3]
    ]
    return with_options(item, distractors, seed)
