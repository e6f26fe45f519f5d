"""Finds which option a row's key means. A key may be a letter, a number or the option's text."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from ...schemas.judging import LETTERS
from ...text.choices import plain
from .layouts import Row
from .question_options import Options, cell_text

Kind = Literal["letter", "text", "number"]
_LETTER = re.compile(r"(?is)(?:option[ _]?|choice[ _]?)?[(\[]?([a-j])(?:[.):\]、]\s*(.*))?")
_NUMBER = re.compile(r"(?i)(?:option[ _]?|choice[ _]?|a)?(\d\d?)(?:[.,]0+)?")
STRAY_SHARE = 0.1  # Up to this share of keys may lie outside a numbering, as mistakes.


@dataclass(slots=True)
class Key:
    """All that one key could mean. Where that is not one option, the rest of its file decides."""

    written: str
    options: Options
    readings: dict[Kind, int]

    @property
    def index(self) -> int | None:
        indexes = set(self.readings.values())
        return indexes.pop() if len(indexes) == 1 and "number" not in self.readings else None


def read_key(row: Row, options: Options) -> Key:
    """An index outranks the text beside it: in OVO-Bench the two often differ."""
    for name, first in (("answer_index", 0), ("answer_number", 1)):
        if name in row and not (name == "answer_index" and _LETTER.fullmatch(cell_text(row[name]))):
            number = _NUMBER.fullmatch(written := cell_text(row[name]))
            index = _numbered(int(number[1]) if number else -1, first, options, f"{name} {written:.20}")
            return Key(written, options, {"text": index})
    name = next((n for n in ("answer_letter", "answer_index", "answer_text", "answer") if n in row), None)
    if name is None:
        raise ValueError("no answer. Name its column `answer`.")
    written = cell_text(row[name])
    spelling = written if written.isascii() else unicodedata.normalize("NFKC", written)
    readings: dict[Kind, int] = {}
    text_index = _by_text(written, options.texts)
    label = name != "answer_text" and _LETTER.fullmatch(spelling)
    if label and (index := LETTERS.index(label[1].upper())) < len(options.texts):
        if not label[2] and (name == "answer_letter" or options.labelled):
            return Key(written, options, {"letter": index})
        if label[2] and text_index is None and _by_text(label[2], options.texts) not in (None, index):
            raise ValueError(f"the answer {written!r:.40} has one option's letter and another's text.")
        if not label[2] or text_index is None:
            readings["letter"] = index
    if text_index is not None:
        readings["text"] = text_index
    number = name != "answer_text" and _NUMBER.fullmatch(spelling)
    if number and int(number[1]) <= len(options.listed or options.texts):
        readings["number"] = int(number[1])
    if not readings:
        last = LETTERS[len(options.texts) - 1]
        raise ValueError(
            f"the answer {written!r:.40} is not a letter from A to {last}, or one option's text."
        )
    return Key(written, options, readings)


class KeyColumn:
    """What the keys of one file show together: whether they are letters, texts or numbers, and from where."""

    def __init__(self) -> None:
        self._kinds: Counter[Kind] = Counter()
        self._firsts: Counter[int] = Counter()

    def add(self, key: Key) -> None:
        if len(key.readings) == 1:
            self._kinds.update(key.readings.keys())
        if (number := key.readings.get("number")) in (0, len(key.options.texts)):
            self._firsts[int(number != 0)] += 1

    def index(self, key: Key) -> int:
        """Once every key has been added. Raises ValueError if the file does not settle it."""
        most = max(self._kinds[kind] for kind in key.readings)
        kinds: list[Kind] = [kind for kind in key.readings if self._kinds[kind] == most]
        # Numbers that are all the text of an option are texts, unless the options have numbers too.
        if kinds == ["text", "number"] and key.options.numbered_from is None:
            return key.readings["text"]
        if len(indexes := {self._as(kind, key) for kind in kinds}) > 1:
            raise ValueError(
                f"the answer {key.written!r:.20} is one option's text, and another's letter or number. "
                "Name the column answer_text, answer_letter or answer_index."
            )
        return indexes.pop()

    def _first_number(self, options: Options) -> int | None:
        """A 0 cannot count from 1, and the number of options cannot count from 0."""
        shown = [first for first in (0, 1) if self._firsts[first] > STRAY_SHARE * self._firsts.total()]
        mostly_numbers = self._kinds["number"] >= self._kinds["letter"] + self._kinds["text"]
        if options.numbered_from is not None and (not shown or options.numbered_from in shown):
            return options.numbered_from
        return shown[0] if len(shown) == 1 and mostly_numbers else None

    def _as(self, kind: Kind, key: Key) -> int:
        if kind != "number":
            return key.readings[kind]
        if (first := self._first_number(key.options)) is None:
            raise ValueError(
                f"the answer {key.written:.20} may count from 0 or from 1. "
                "Name the column answer_index (from 0) or answer_number (from 1)."
            )
        return _numbered(key.readings[kind], first, key.options, f"the answer {key.written:.20}")


def _numbered(number: int, first: int, options: Options, what: str) -> int:
    """A number counts the entries as they are listed."""
    listed = options.listed or range(len(options.texts))
    if not 0 <= number - first < len(listed):
        raise ValueError(f"{what} is not from {first} to {len(listed) - 1 + first}.")
    return listed[number - first]


def _by_text(answer: str, texts: list[str]) -> int | None:
    if answer in texts:
        return texts.index(answer) if texts.count(answer) == 1 else None
    wording = plain(answer)
    alike = [n for n, text in enumerate(texts) if len(text) <= 3 * len(answer) + 9 and plain(text) == wording]
    return alike[0] if wording and len(alike) == 1 else None
