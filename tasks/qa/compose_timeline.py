"""The moments of a script that a question can safely point at."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...models.local.captions import THEN, as_phrase, is_caption
from ...models.local.words import PEOPLE, content_words, first_sentence
from ...schemas.script import Line, Script, Shot, Span
from ...text.words import word_count

MOST_SHARED = 1 / 3  # Of the shorter text's content words; with more, two texts may tell of the same thing.
LEAST_WORDS = 2  # "A man" or "A black screen" does not pick out a picture.
QUOTED_WORDS = range(3, 26)


class Take(Span):
    """Shots with no cut between them that are described alike."""

    shots: list[Shot]
    caption: str
    steady: bool  # False where it holds several scenes, whose times are unknown.

    @property
    def text(self) -> str:
        return " ".join(shot.text for shot in self.shots)

    @property
    def phrase(self) -> str:
        """Fit to follow "shows"."""
        return as_phrase(self.caption)

    @property
    def sentence(self) -> str:
        return f"A{self.phrase[1:]}." if is_caption(self.caption) else self.caption

    def shot_at(self, span: Span) -> Shot:
        return max(self.shots, key=span.overlap_s)


@dataclass(frozen=True)
class Timeline:
    lines: list[Line]
    takes: list[Take]
    quotable: list[Line]  # Said once, and neither too short to recognise nor too long to quote.
    describable: list[Take]
    recognisable: list[Take]  # Describable, and like no other take.


def read_timeline(script: Script) -> Timeline:
    takes = _takes(script.shots)
    describable = [take for take in takes if take.steady and len(content_words(take.caption)) >= LEAST_WORDS]
    return Timeline(
        lines=script.lines,
        takes=takes,
        quotable=[
            line
            for line in script.lines
            if word_count(line.text) in QUOTED_WORDS
            and not any(_repeats(other.text, line.text) for other in script.lines if other is not line)
        ],
        describable=describable,
        recognisable=[
            take
            for take in describable
            if all(differ(take.caption, other.text) for other in takes if other is not take)
        ],
    )


def differ(one: str, other: str) -> bool:
    """Clearly about different things."""
    ones, others = _subjects(one), _subjects(other)
    return bool(ones) and len(ones & others) <= MOST_SHARED * min(len(ones), len(others))


def echoes(line: Line, take: Take) -> bool:
    """The words tell of the picture, so that either might give the other away."""
    return bool(set(content_words(line.text)) & set(content_words(take.caption)))


def _takes(shots: Sequence[Shot]) -> list[Take]:
    takes: list[Take] = []
    for shot in shots:
        caption, steady = first_sentence(shot.text), THEN not in shot.text
        last = takes[-1] if takes else None
        if last and last.steady and steady and not shot.after_cut and not differ(last.caption, caption):
            last.shots.append(shot)
            last.end_s = shot.end_s
            last.caption = min(last.caption, caption, key=len)
        else:
            takes.append(
                Take(start_s=shot.start_s, end_s=shot.end_s, shots=[shot], caption=caption, steady=steady)
            )
    return takes


def _repeats(other: str, text: str) -> bool:
    words = set(content_words(text))
    return len(words & set(content_words(other))) >= 0.75 * len(words)


@lru_cache(maxsize=8192)
def _subjects(text: str) -> frozenset[str]:
    """A small model calls one person a woman, a girl and a character by turns."""
    return frozenset("person" if word in PEOPLE else word for word in content_words(text))
