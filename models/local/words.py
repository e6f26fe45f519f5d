"""Compares short English texts by their content words. No model takes part."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ...text.words import split_unspaced

_FUNCTION_WORDS = """
    a an the this that these those some any another other each it its he his him she her they their them
    i me my we us our you your is are was were be been being am do does did has have had will would can
    could should s t d ll m re ve of in on at to from by for with into onto over under through as while
    when during and or but so then than there here what which who whom whose how why where if about
"""
# These frame a question about a video, and say nothing of what is in it.
_FRAMING_WORDS = """
    someone say says said saying speak speaks spoken line words hear heard show shows shown see seen
    video shot picture image screen scene change changes background foreground
"""
_IGNORED = frozenset(f"{_FUNCTION_WORDS} {_FRAMING_WORDS}".split())
_PEOPLE = """
    person people man men woman women boy girl child children baby lady guy character figure couple crowd
"""
PEOPLE = frozenset(_PEOPLE.split())
_SENTENCE_END = re.compile(r"(?:(?<=[.!?])|(?<=[.!?][\"”]))\s+(?=[A-Z“\"])")


@lru_cache(maxsize=8192)
def content_words(text: str) -> tuple[str, ...]:
    """In their order, in lower case and without plural or participle endings."""
    words = re.findall(r"\w+", " ".join(split_unspaced(text)).casefold())
    return tuple(re.sub(r"(?<=\w{3})(?:ing|(?<!s)s)$", "", word) for word in words if word not in _IGNORED)


def share_found(words: Sequence[str], within: Sequence[str]) -> float:
    """The share of `words` that also stand in `within`."""
    return len(set(words) & set(within)) / len(set(words)) if words else 0.0


def share_in_order(words: Sequence[str], within: Sequence[str]) -> float:
    """As `share_found`, counting only as many as keep their order: "A, then B" is not "B, then A"."""
    longest = [0] * (len(words) + 1)
    for other in within:
        before = longest.copy()
        for n, word in enumerate(words, 1):
            longest[n] = before[n - 1] + 1 if word == other else max(longest[n - 1], before[n])
    return longest[-1] / len(words) if words else 0.0


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text.strip())


def first_sentence(text: str) -> str:
    return sentences(text)[0]
