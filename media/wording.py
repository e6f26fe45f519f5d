"""Whether a block of on-screen text reads like speech, and whether two blocks say the same."""

import re
from collections.abc import Sequence
from enum import Enum

from rapidfuzz import fuzz

from .ocr import Reading

LEGIBLE = 0.9  # The reader's confidence in a script that it knows.
SENTENCE_ASPECT = 6  # An unreadable line this many heights wide holds three words or so.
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


def wording(lines: Sequence[Reading], aspect: float) -> Wording:
    """`aspect` is the lines' total width in line heights, which is all we know of an unreadable script."""
    legible = [line.text for line in lines if line.confidence >= LEGIBLE]
    text = " ".join(legible)
    if any(map(_is_name, legible)) or (len(legible) == len(lines) and _is_number(text)):
        return Wording.LABEL
    if len(legible) < len(lines):
        return Wording.SENTENCE if aspect >= SENTENCE_ASPECT else Wording.TERSE
    spaced, characters = _UNSPACED.subn(" ", text)
    words = len(_WORD.findall(spaced)) + characters / 1.7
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
    return any(line.text.isupper() or re.match(r"[@<\[]|\S+ ?:", line.text) for line in lines)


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
