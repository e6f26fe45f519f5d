"""A question as one user turn and one assistant turn."""

import re
from functools import cache
from zlib import crc32

from ...prompts.loader import Prompts
from ...prompts.phrases import load_phrases, untranslated
from ...schemas.errors import UsageError
from ...schemas.judging import LETTERS
from ...schemas.phrases import Phrases
from ...schemas.questions import Item
from ...schemas.settings import Settings

_TAG = re.compile(r"<([/|A-Za-z][^<>]{0,60})>")


class Turns:
    """Instructions are in each item's own language. `notes` is told of a language that has none."""

    def __init__(self, settings: Settings, notes: list[str]) -> None:
        self._user_dir, self._notes = settings.prompts.dir, notes
        self._prompts = Prompts(self._user_dir)
        self._instructions = cache(self._read_instructions)
        self._benchmark = cache(self._read_benchmark)

    def of(self, item: Item) -> tuple[str, str]:
        """The wording follows the item's id, so it stays the same from one export to the next."""
        if item.options is None or item.answer_index is None:
            return inert(item.question), inert(item.answer)
        instructions = self._instructions(item.language)
        spell_out, choice = divmod(crc32(item.id.encode()), len(instructions))
        question, options = (spell_out % 2 and spelled_out(item)) or (item.question, item.options)
        place, instruction = instructions[choice]
        lines = [question, *lettered(options)]
        lines.insert(0 if place == "before" else len(lines), instruction)
        return inert("\n".join(lines)), LETTERS[item.answer_index]

    def for_benchmark(self, item: Item) -> str:
        """The user's turn of a multiple-choice item, with the one wording that all items share."""
        return inert(
            "\n".join([item.question, *lettered(item.options or []), self._benchmark(item.language)])
        )

    def _read_instructions(self, language: str) -> list[tuple[str, str]]:
        wordings = "\n".join(self._phrases(language).instructions) or self._prompts.render(
            "export/instructions"
        )
        if instructions := re.findall(r"(?m)^(before|after): *(.+)", wordings):
            return instructions
        raise UsageError("export/instructions.jinja has no line that starts with `before:` or `after:`.")

    def _read_benchmark(self, language: str) -> str:
        return self._phrases(language).benchmark or self._prompts.render("export/benchmark")

    def _phrases(self, language: str) -> Phrases:
        phrases = load_phrases(language, self._user_dir)
        if not phrases.is_translated:
            note = f"Instructions are in English: {untranslated(language)}."
            self._notes += [note] * (note not in self._notes)
        return phrases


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
