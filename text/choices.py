"""Finds the option that a free-text reply chose. It never guesses.

Exports for lmms-eval carry a copy of this file, so it imports only the standard library.
"""

import re
from collections.abc import Sequence

_MAX_CHARACTERS = 4000
_MARKUP = re.compile(r"\\(?:boxed|text(?:bf)?)|[*_`${}]|</?answer>")
# A capital that stands alone. "A" and "I" before an ordinary word are words themselves.
_LETTER = (
    r"(?<![A-Za-z0-9'])\(?((?![AI] (?!(?:because|since|as|is|or|and)\b)[a-z0-9]|I')[A-J])\)?(?![\w'-]|\.\w)"
)
_OR_ANOTHER = re.compile(rf" ?(?:or|and|/|,)(?: (?i:option))? ?{_LETTER}(?! is\b)")
_VERDICTS = re.compile(
    r"(?i:(?<!wrong )(?<!incorrect )\b(?:answer|(?:correct|best|right|my|most likely) (?:option|choice))"
    r"(?: (?:is|would be|should be|must be))?"
    r"|^(?:I (?:think|believe) )?it(?:'s| is)"
    r"|\bI(?: would| will|'d|'ll)? (?:choose|pick|select|say|go with)|答案[是为]?)"
    rf"[\s:=\"'\[：]*(?i:option )?{_LETTER}(?! is (?:not|wrong|incorrect))"
    rf"|{_LETTER} is (?:the )?(?:correct|right|best|answer)"
)
_LEAD_IN = re.compile(r"^(?:the )?(?:(?:correct|final|best) )?(?:answer|option|choice)(?: is)? ")
_LABELS = re.compile(r"(?m)^ ?(?i:option )?[(\[]?([A-J])(?:[.):,\]](?!\w)| -| because\b|$)")
_DOUBT = re.compile(r"\b(?:not|no|never|neither|cannot|unable|wrong|incorrect|or)\b|n't", re.IGNORECASE)


def read_choice(reply: str, options: Sequence[str]) -> int | None:
    """The index of the chosen option, or None where the reply chooses none or several."""
    text = reply.rpartition("</think>")[2][-_MAX_CHARACTERS:].replace("’", "'")
    text = re.sub(r"[^\S\n]+", " ", _MARKUP.sub("", text.replace("<answer>", " Answer: "))).strip()
    said = _LEAD_IN.sub("", plain(text))
    wordings = [plain(option) for option in options]
    if len(said) == 1 and (index := _index(said.upper(), options)) is not None:
        return index
    if said and wordings.count(said) == 1:
        return wordings.index(said)
    if verdicts := list(_VERDICTS.finditer(text)):
        last = verdicts[-1]
        return None if _OR_ANOTHER.match(text, last.end()) else _index(last[1] or last[2], options)
    if labels := set(_LABELS.findall(text)):
        several = len(labels) > 1 or _OR_ANOTHER.match(text, 1)
        return None if several else _index(labels.pop(), options)
    if _DOUBT.search(text):
        return None
    if len(named := set(re.findall(r"\(([A-J])\)|\b[Oo]ption ([A-J])\b", text))) == 1:
        return _index("".join(named.pop()), options)
    quoted = [n for n, wording in enumerate(wordings) if " " in wording and f" {wording} " in f" {said} "]
    return quoted[0] if len(quoted) == 1 else None


def plain(text: str) -> str:
    """Lower-case words, without punctuation."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _index(letter: str, options: Sequence[str]) -> int | None:
    index = ord(letter[0]) - ord("A")
    return index if 0 <= index < len(options) else None
