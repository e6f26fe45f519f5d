"""A question as one user turn and one assistant turn."""

import re
from zlib import crc32

from ...prompts.loader import Prompts
from ...schemas.errors import UsageError
from ...schemas.judging import LETTERS
from ...schemas.questions import Item
from ...schemas.settings import Settings

_TAG = re.compile(r"<([/|A-Za-z][^<>]{0,60})>")


class Turns:
    def __init__(self, settings: Settings) -> None:
        wordings = Prompts(settings.prompts.dir).render("export/instructions")
        self._instructions = re.findall(r"(?m)^(before|after): *(.+)", wordings)
        if not self._instructions:
            raise UsageError("export/instructions.jinja has no line that starts with `before:` or `after:`.")

    def of(self, item: Item) -> tuple[str, str]:
        """The wording follows the item's id, so it stays the same from one export to the next."""
        if item.options is None or item.answer_index is None:
            return inert(item.question), inert(item.answer)
        spell_out, choice = divmod(crc32(item.id.encode()), len(self._instructions))
        question, options = (spell_out % 2 and spelled_out(item)) or (item.question, item.options)
        place, instruction = self._instructions[choice]
        lines = [question, *lettered(options)]
        lines.insert(0 if place == "before" else len(lines), instruction)
        return inert("\n".join(lines)), LETTERS[item.answer_index]


def lettered(options: list[str]) -> list[str]:
    return [f"{letter}. {' '.join(option.split())}" for letter, option in zip(LETTERS, options, strict=False)]


def inert(text: str) -> str:
    """Loaders count `<video>` and its like as media, and tokenizers obey `<|im_end|>`."""
    return _TAG.sub(r"‹\1›", text)


def lead_in(item: Item) -> str:
    """An ordering question without its numbered events."""
    return item.question.partition("\n(1) ")[0]


def order_in(text: str, item: Item) -> list[int] | None:
    """The events of an ordering item, by index, as `text` orders them. None where a reviewer reworded it."""
    count = len(item.events or [])
    order = [int(number) - 1 for number in re.findall(r"\((\d)\)", text)[:count]]
    listed = all(event in item.question for event in item.events or [])
    return order if count and listed and sorted(order) == list(range(count)) else None


def spelled_out(item: Item) -> tuple[str, list[str]] | None:
    """The other rendering of a multiple-choice ordering item, whose options name the events."""
    events = item.events or []
    orders = [order_in(option, item) for option in item.options or []] if events else [None]
    if None in orders:
        return None
    return lead_in(item), [" → ".join(events[index] for index in order or []) for order in orders]
