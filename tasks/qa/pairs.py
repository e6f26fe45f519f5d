"""What is safely heard during each seen event. The writer is shown this, so that it does no sums."""

import re
from collections import Counter

from ...schemas.script import Event, Line, Script, Sound
from ...text.words import is_unspaced, text_length, words
from .timing import letters, linked, occurrences, word_margin

_NOTICEABLE_LETTERS = 4


def safe_pairs(script: Script, margin_s: float) -> dict[str, list[str]]:
    """By seen id. An entry is a heard id and, for a line, those of its words that could serve as a cue."""
    counts = Counter(word for line in script.lines for word in words(line.text))
    all_letters = " ".join(letters(line.text) for line in script.lines)

    def is_said_once(word: str) -> bool:
        """Without spaces, it may also be heard as a part of other words."""
        return counts[word] == 1 and not (is_unspaced(word) and all_letters.count(word) > 1)

    def entry(heard: Line | Sound, seen: Event) -> str | None:
        usable = []
        if isinstance(heard, Line):
            # The piece before an apostrophe is no word.
            whole = words(re.sub(r"\w+['’]\w+", " ", heard.text))
            usable = [
                word
                for word in whole
                if is_said_once(word) and text_length(word) >= _NOTICEABLE_LETTERS
                if any(
                    linked(when, seen, "while", word_margin(heard, margin_s))
                    for when in occurrences(heard, word)
                )
            ]
        together = linked(heard, seen, "while", margin_s) or linked(seen, heard, "while", margin_s)
        return " ".join([heard.id, *usable]) if usable or together else None

    return {
        seen.id: [found for heard in during if (found := entry(heard, seen))]
        for shot in script.shots
        for during in [script.heard_in(shot)]
        for seen in (shot, *shot.actions)
    }
