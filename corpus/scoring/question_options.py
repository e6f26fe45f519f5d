"""Finds a row's options under whatever names, numbers or labels, in the order of their letters."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ...schemas.judging import LETTERS
from ...text.tables import heading
from .layouts import Row

MAX_OPTIONS_CHARACTERS = 20_000

_STEM = (
    "(?:answer|mc)?(?:options?|choices?)|opt|op|answers?|ans|candidates?|cand|alternatives?|alt|endings?"
    "|opci[oó]n|opção|alternativa|respuesta|réponse|antwort|选项|選項|選択肢|보기"
)
_COLUMN = re.compile(rf"(?:(?:{_STEM})(?:([a-l])|(\d\d?))|([a-j])(?:{_STEM})?|[aoc](\d\d?)|(\d))(?:text)?")
_WRONG_ANSWERS = re.compile(r"(?:(?:wrong|incorrect|false)(?:answer|option|choice)|distractor|foil)s?\w?")
_SERIES = re.compile(r"(\w+?)([012abc])")
_LABEL = re.compile(r"(?i)(?:option )?[(\[（]?([A-JＡ-Ｊ])(?:[.):\]）．：、]| [-–] )\s*")
_NUMBER_LABEL = re.compile(r"\(?(\d)(?:[.):]\s+|、)")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_TEXT_KEYS = ("text", "choice", "option", "content", "value", "answer")


@dataclass(slots=True)
class Options:
    texts: list[str]
    numbered_from: int | None = None  # Where the file numbers them.
    labelled: bool = False
    listed: list[int] | None = None  # For each entry as listed, its option, where the two differ.


def cell_text(value: Any) -> str:
    text = str(value).strip()
    # Our CSV puts an apostrophe before what a spreadsheet would take for a formula.
    return text[1:] if text.startswith(("'=", "'+", "'@", "'-")) else text


def read_options(given: Any, written: Row) -> Options:
    """From the row's `options` field, else from its columns. Raises ValueError rather than lose one."""
    if isinstance(given, str):
        given = _split_cell(given)
    keys = tuple(written)
    if given is None or given == []:
        return _from_slots(written, keys)
    if isinstance(given, dict) and isinstance(given.get("text"), list):  # Parallel lists, as in Parquet.
        given = dict(zip(given["label"], given["text"], strict=True)) if "label" in given else given["text"]
    if isinstance(given, list) and all(isinstance(entry, dict) for entry in given):
        texts = [next((entry[key] for key in _TEXT_KEYS if key in entry), None) for entry in given]
        labels = [entry.get("label") for entry in given]
        given = dict(zip(labels, texts, strict=True)) if len({*map(str, labels)}) == len(given) else texts
    if isinstance(given, dict):
        slots = {str(key): text for key, text in given.items()}
        if len(_slots(tuple(slots))[0]) != len(slots):
            raise ValueError("the options are not under the letters A, B, … or under numbers.")
        return _from_slots(slots, tuple(slots))
    options = _from_list(given)
    columns = [key for key in _slots(keys)[0].values() if written[key] not in (None, "") and key != "A"]
    if len(columns) > 1 and not {cell_text(written[key]) for key in columns} <= {*options.texts, *given}:
        raise ValueError(f"it has a list of options, and others in the column {columns[-1]!r:.40}.")
    return options


def refuse_unread_options(written: Row, answer: str) -> None:
    """For a row that would pass for an open question: raises ValueError if it seems to have options."""
    keys = tuple(key for key, value in written.items() if value not in (None, "", []))
    suspects = _wrong_answer_columns(keys)
    if not suspects and (series := _series(keys)):
        is_key = re.fullmatch(r"\d|[A-Ja-j]", answer) or answer in {cell_text(written[key]) for key in series}
        suspects = series if is_key else []
    if not suspects and re.fullmatch(r"[A-J]", answer):
        suspects = [key for key in keys if re.search("option|choice", heading(key))]
    if suspects:
        raise ValueError(
            f"the column {suspects[0]!r:.40} looks like an option. "
            "Give all options, in the order shown to models, under `options` or A, B, …"
        )


def split_question(text: str) -> tuple[str, Options]:
    """For options that are lettered lines of the question itself. Lines after them stay in the question."""
    lines = text.split("\n")
    found = [line.strip() for line in lines if _LABEL.match(line.strip())]
    if len(found) < 2:
        return text, Options([])
    return "\n".join(line for line in lines if line.strip() not in found).strip(), _from_list(found)


@lru_cache(maxsize=256)
def _slots(keys: tuple[str, ...]) -> tuple[dict[int, str], int | None]:
    """The keys that name options, by their position, and the first number if they are numbered."""
    lettered: dict[int, str] = {}
    numbered: dict[int, str] = {}
    for key in keys:
        if found := _COLUMN.fullmatch(heading(key)):
            letter, number = found[1] or found[3], found[2] or found[4] or found[5]
            slots, slot = (lettered, ord(letter) - ord("a")) if letter else (numbered, int(number))
            if slot in slots:
                raise ValueError(f"the columns {slots[slot]!r:.30} and {key!r:.30} name the same option.")
            slots[slot] = key
    if len(lettered) > 1 and numbered:
        raise ValueError("some columns of options have letters, and some have numbers.")
    if not numbered:
        return lettered, None
    first = min(1, *numbered)
    return {number - first: key for number, key in numbered.items()}, first


@lru_cache(maxsize=256)
def _wrong_answer_columns(keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if _WRONG_ANSWERS.fullmatch(heading(key))]


@lru_cache(maxsize=256)
def _series(keys: tuple[str, ...]) -> list[str]:
    """Columns that differ only in a last letter or digit."""
    stems: dict[str, list[str]] = {}
    for key in keys:
        if found := _SERIES.fullmatch(heading(key)):
            stems.setdefault(found[1], []).append(key)
    return next((series for series in stems.values() if len(series) > 1), [])


def _from_slots(written: Row, keys: tuple[str, ...]) -> Options:
    slots, first = _slots(keys)
    filled = {slot: written[key] for slot, key in slots.items() if written[key] not in (None, "")}
    if not filled or (len(slots) == 1 and 0 in filled):  # A lone `A` is an answer.
        return Options([])
    if gaps := [slot for slot in range(len(filled)) if slot not in filled]:
        name = chr(ord("A") + gaps[0]) if first is None else gaps[0] + first
        raise ValueError(f"option {name} is missing or empty.")
    options = _from_list([filled[slot] for slot in range(len(filled))])
    options.numbered_from = options.numbered_from if first is None else first
    return options


def _from_list(given: Any) -> Options:
    if not isinstance(given, list) or not all(isinstance(option, str | int | float) for option in given):
        raise ValueError("the options are not a list of texts.")
    options = _by_labels([cell_text(option) for option in given[: 3 * len(LETTERS)]])
    if not 2 <= len(options.texts) <= len(LETTERS):
        raise ValueError(
            f"{max(len(given), len(options.texts))} options; there should be 2 to {len(LETTERS)}."
        )
    return options


def _by_labels(entries: list[str]) -> Options:
    """A label outranks its entry's position. Real files spill an option over two entries, or join two."""
    found = [_LABEL.match(entry) for entry in entries]
    if not any(found):
        return _by_numbers(entries)
    labels = [label and (ord(label[1].upper()) - ord("A")) % 0xFEE0 for label in found]  # Full width too.
    bare = [entry[label.end() :] if label else entry for entry, label in zip(entries, found, strict=True)]
    if labels == list(range(len(entries))) and len(entries) > 1 and not _next_label(bare[-1], len(bare)):
        return Options(bare, labelled=True)
    given = [label for label in labels if label is not None]
    if sorted(labels, key=lambda label: label or 0) == list(range(len(entries))) != labels:
        return Options([bare[labels.index(n)] for n in range(len(bare))], labelled=True, listed=given)
    if labels[0] == 0 and (options := _regrouped(entries, labels, bare)):
        return options
    in_place = [label == n for n, label in enumerate(labels)]
    if sum(in_place) > 1 and sum(in_place) == len(given):
        return Options(bare, labelled=True)
    if len(given) > 1 and max(given) <= len(entries) and (sum(in_place) > 1 or given == sorted(given)):
        raise ValueError(f"the options are labelled {', '.join(chr(ord('A') + label) for label in given)}.")
    return Options(entries)  # Names, such as "A. Lincoln" and "J. Adams".


def _regrouped(entries: list[str], labels: list[int | None], bare: list[str]) -> Options | None:
    """None unless the labels run A, B, C… once entries are joined and split, and that changes something."""
    texts: list[str] = []
    listed = []
    for n, (entry, label, text) in enumerate(zip(entries, labels, bare, strict=True)):
        # Without a label, an entry is an option of its own unless a later one claims the next letter.
        if label != len(texts) and len(texts) in labels[n + 1 :]:
            texts[-1] = f"{texts[-1]} {entry}".strip()
        elif label is None or label == len(texts):
            texts.append(text)
        else:
            return None
        listed.append(len(texts) - 1)
        while len(texts) not in labels and (inside := _next_label(texts[-1], len(texts))):
            texts[-1:] = texts[-1][: inside.start()], texts[-1][inside.end() :]
    if listed == list(range(len(texts))):
        return None
    return Options(texts, labelled=True, listed=listed)


def _next_label(text: str, index: int) -> re.Match[str] | None:
    """Option `index` as it begins inside the text of the one before."""
    letter = chr(ord("A") + index)
    if letter not in text:
        return None
    return re.search(rf"(?<=\S)(?<!\band)(?<!\bor)[,;]?\s+\(?{letter}(?:[.):]\s+|、)(?=\S)", text)


def _by_numbers(entries: list[str]) -> Options:
    if not entries or not _NUMBER_LABEL.match(entries[0]):
        return Options(entries)
    found = [label for entry in entries if (label := _NUMBER_LABEL.match(entry))]
    first = int(found[0][1])
    texts = [label.string[label.end() :] for label in found]
    # "(1) → (2) → (3)" is an order, not a label.
    if first > 1 or [int(label[1]) for label in found] != list(range(first, first + len(entries))):
        return Options(entries)
    return Options(entries) if any(re.match(r"\W*\d\)", text) for text in texts) else Options(texts, first)


def _split_cell(cell: str) -> Any:
    if len(cell) > MAX_OPTIONS_CHARACTERS:
        raise ValueError(f"the options are longer than {MAX_OPTIONS_CHARACTERS} characters.")
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            # NumPy prints no commas, and Python would join its strings into one.
            if re.fullmatch(r"\[[\s,]*\]", _QUOTED.sub("", cell)):
                return [ast.literal_eval(text) for text in _QUOTED.findall(cell)]
            return ast.literal_eval(cell)
    separator = next((mark for mark in "\n|;；" if mark in cell), "\n")
    return [option for option in cell.split(separator) if option.strip()]
