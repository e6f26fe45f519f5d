"""Whether a block of on-screen text reads like speech, and whether two blocks say the same."""

import re
from collections.abc import Sequence
from enum import Enum

from rapidfuzz import fuzz

from .ocr import Reading

LEGIBLE = 0.9  # The reader's confidence in a script that it knows.
SENTENCE_ASPECT = 5  # An unreadable line this many heights wide holds three words or so.
LONG_WORD = 7
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_ENDS_A_CLAUSE = re.compile(r"[.,!?…。，！？][\"'”’]?$")
# Names, titles and labels do without these.
_SPOKEN = re.compile(
    r"\b(?:i|you|your|we|he|she|it|they|me|my|is|are|was|were|do|did|have|has|not|this|that|what|how|so|just"
    r"|\w+['’](?:t|re|ll|ve|m))\b",
    re.IGNORECASE,
)


class Wording(Enum):
    LABEL = "a name, a title or a number"
    TERSE = "a word or two"
    SENTENCE = "running speech"


def wording(lines: Sequence[Reading]) -> Wording:
    text = " ".join(line.text for line in lines)
    if any(_is_name(line.text) for line in lines if is_legible(line)):
        return Wording.LABEL
    if all(map(_is_whole, lines)) and _is_number(text):
        return Wording.LABEL
    if not all(map(is_legible, lines)):  # Its length is all that we know.
        return Wording.SENTENCE if sum(line.aspect for line in lines) >= SENTENCE_ASPECT else Wording.TERSE
    spaced, characters = _UNSPACED.subn(" ", text)
    # The reader often drops the spaces of a long line.
    words = sum(max(1, len(word) / LONG_WORD) for word in _WORD.findall(spaced)) + characters * 0.75
    spoken = bool(_SPOKEN.search(text) or _ENDS_A_CLAUSE.search(text))
    return Wording.SENTENCE if words >= (2 if spoken else 4 if text.isupper() else 3) else Wording.TERSE


def same_words(first: Sequence[Reading], second: Sequence[Reading]) -> bool:
    """Digits are left out, so that a clock or a score counts as unchanged."""
    ours, theirs = (
        "".join(c for line in lines for c in line.text.lower() if c.isalpha()) for lines in (first, second)
    )
    if min(len(ours), len(theirs)) < 4:
        return bool(ours) and ours == theirs
    return fuzz.ratio(ours, theirs) >= 70 or fuzz.partial_ratio(ours, theirs) >= 90


def is_headline_or_chat(lines: Sequence[Reading]) -> bool:
    """What is usually meant by text that is set flush left."""
    texts = [line.text for line in lines if is_legible(line)]
    return any(text.isupper() or re.match(r"[@<\[]|\S+ ?:", text) for text in texts)


def is_legible(line: Reading) -> bool:
    return line.confidence >= LEGIBLE and _is_whole(line)


def _is_whole(line: Reading) -> bool:
    """Of a script that it does not know, the reader gives only the punctuation, and is sure of it."""
    return sum(map(str.isalnum, line.text)) >= 0.6 * line.aspect


def _is_number(text: str) -> bool:
    digits, letters = sum(map(str.isdigit, text)), sum(map(str.isalpha, text))
    return letters == 0 or digits >= 0.4 * letters


def _is_name(text: str) -> bool:
    """Such as `Ada Okafor` or `Head of Marine Research`."""
    if _SPOKEN.search(text) or _ENDS_A_CLAUSE.search(text) or _UNSPACED.search(text):
        return False
    words = _WORD.findall(text)
    # Cyrillic is read as look-alikes in mixed case, which no title has.
    titled = sum(word.istitle() for word in words)
    others = [
        word for word in words if not (word.istitle() or word.isupper() or (word.islower() and len(word) < 4))
    ]
    return titled >= 2 and titled >= len(words) / 2 and not others
