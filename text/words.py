"""Words, lengths and negations of a text, in any language and with or without spaces.

`language` is a code such as `es` or `zh-Hant`. With English, which is also what stands for an unknown
language, every language's rules apply that cannot be mistaken for another's.
"""

import re
import unicodedata
from functools import cache
from itertools import filterfalse

from ..schemas.languages import ENGLISH, primary
from .vocabulary import AMBIGUOUS, FUNCTION_WORDS, NEGATIONS, NEGATIONS_IN_WORDS

# Thai, Lao, Burmese, Khmer, kana and Chinese characters.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_ASCII_WORDS = bytes(ord(chr(code).lower() if chr(code).isalnum() else " ") for code in range(128)).ljust(256)
_ASCII_SIGNS = dict.fromkeys(code for code in range(128) if not (chr(code).isalnum() or chr(code).isspace()))
# Arabic's article and Korean's particles are written as part of the noun.
_ATTACHED = re.compile(
    r"^[وبفك]?ال(?=\w\w)|(?<=[가-힣])(?:에서|에게|으로|[은는을를])$|(?<=[가-힣]{2})[이가의에와과로]$"
)
_KANA_ENDING = re.compile(r"[\u3041-\u3096]{1,2}")
_QUOTATION = re.compile(r'"([^"]+)"|„([^“”]+)[“”]|“([^”]+)”|«([^»]+)»|»([^«]+)«|「([^」]+)」|『([^』]+)』')
_SENTENCE_ENDS = ".!?\"”'。！？؟۔।॥։።"
_FULL_STOPS = {
    "zh": "。",
    "yue": "。",
    "ja": "。",
    "hi": "।",
    "bn": "।",
    "ne": "।",
    "ur": "۔",
    "th": "",
    "lo": "",
}
# About how many letters of English one character says.
_WEIGHTS = (
    (re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]"), 3.0),
    (re.compile("[\uac00-\ud7a3]"), 2.5),
    (re.compile("[\u3040-\u30ff]"), 1.5),
)


class _Gaps(dict[int, str]):
    """For `str.translate`. Unlike `\\w`, it keeps the vowel signs of Thai and Hindi inside their words."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind = unicodedata.category(character)
        # Arabic and Hebrew vowels are optional, and joiners and the like are not seen.
        optional = (kind == "Mn" and (0x590 <= code < 0x700 or code >= 0xFE00)) or code == 0x640
        if optional or (kind == "Cf" and code != 0x200B):
            self[code] = ""
        else:
            self[code] = character if kind[0] in "LMN" else " "
        return self[code]


_GAPS = _Gaps()


def words(text: str) -> list[str]:
    """The words in order, in lower case and without punctuation. An apostrophe or hyphen parts two."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).decode().split()
    # Splitting comes before NFKC, which would take Thai vowels apart that the dictionary has whole.
    spaced = " ".join(split_unspaced(text.translate(_GAPS)))
    return unicodedata.normalize("NFKC", spaced).casefold().split()


def split_unspaced(text: str) -> list[str]:
    """The text in pieces that join to it again, cut between the words of scripts that have no spaces."""
    parts = _UNSPACED_RUN.split(text)
    if len(parts) == 1:
        return parts
    from icu4py.breakers import WordBreaker

    pieces = (WordBreaker(part, "und") if n % 2 else [part] for n, part in enumerate(parts) if part)
    return [piece for group in pieces for piece in group]


def content_words(text: str, language: str | None = None) -> frozenset[str]:
    """The words that carry the meaning."""
    if text.isascii():
        return frozenset(filterfalse(_function_words(language).__contains__, words(text)))
    return frozenset(found for word in words(text) if (found := content_word(word, language)) is not None)


def content_word(word: str, language: str | None = None) -> str | None:
    """What one of `words` adds to `content_words`."""
    if word in _function_words(language) or _KANA_ENDING.fullmatch(word):
        return None
    return _ATTACHED.sub("", word)


def word_count(text: str) -> int:
    """As a writer counts: `don't` and `well-known` are one word each."""
    if text.isascii():
        return len(text.translate(_ASCII_SIGNS).split())
    pieces = " ".join(split_unspaced(text)).split()
    return sum(piece.isalnum() or any(map(str.isalnum, piece)) for piece in pieces)


def text_length(text: str) -> int:
    """The length in characters of English, so that one limit serves every script."""
    if text.isascii():
        return len(text)
    text = unicodedata.normalize("NFC", text)
    letters = sum(unicodedata.category(character) not in ("Mn", "Cf") for character in text)
    return round(letters + sum((weight - 1) * len(script.findall(text)) for script, weight in _WEIGHTS))


def has_negation(text: str, language: str | None = None) -> bool:
    if "n't" in (lower := text.lower()) or "n’t" in lower:
        return True
    if not _negations(language).isdisjoint(words(text)):
        return True
    return not text.isascii() and bool(NEGATIONS_IN_WORDS.search(text))


def with_full_stop(text: str, language: str) -> str:
    """The text as a sentence, with the mark that ends one in its language."""
    stop = _FULL_STOPS.get(primary(language), ".")
    return text if text.endswith(tuple(_SENTENCE_ENDS)) else f"{text}{stop}"


def joined_sentences(first: str, second: str) -> str:
    """Full-width punctuation brings its own space."""
    return f"{first}{'' if first.endswith(tuple('。！？')) else ' '}{second}"


def quotations(text: str) -> list[str]:
    """What stands between double quotation marks, of any language."""
    return [found[found.lastindex or 0] for found in _QUOTATION.finditer(text)]


def without_quotations(text: str) -> str:
    return _QUOTATION.sub("", text)


def is_unspaced(text: str) -> bool:
    """Whether it holds a script that is written without spaces."""
    return not text.isascii() and bool(_UNSPACED_RUN.search(text))


@cache
def _function_words(language: str | None) -> frozenset[str]:
    return _listed(FUNCTION_WORDS, language)


@cache
def _negations(language: str | None) -> frozenset[str]:
    return _listed(NEGATIONS, language)


def _listed(lists: dict[str, str], language: str | None) -> frozenset[str]:
    code = primary((language or ENGLISH).lower().replace("_", "-"))
    if code != ENGLISH and (own := lists.get(code)):
        return frozenset(_spelt(own))
    return frozenset(_spelt(" ".join(lists.values())) - _spelt(AMBIGUOUS) | _spelt(lists["en"]))


def _spelt(listing: str) -> set[str]:
    return set(unicodedata.normalize("NFKC", listing).casefold().split())
