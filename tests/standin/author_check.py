"""The judge's replies. It answers only from what its prompt holds, and otherwise admits to a guess.

A question's cue is a passage that it quotes; an answer is supported by a passage that holds its words.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from cluereel.schemas.judging import LETTERS

from . import words
from .author import author, draws

QUOTE_WORDS = 4
# The share of guesses that it passes off as knowledge, for benchmarks of cost.
BLUFFS = {"share": 0.0}
_INTENDED = defaultdict(dict)  # Question: the answers meant by its writer, as an ordered set.
_ANSWERED = {}  # What it said with the whole script, which stands in for perceiving the media.


class Passage(NamedTuple):
    id: str
    start_s: float | None
    end_s: float | None
    seen: bool
    text: str
    plain: str


def remember(question, answer):
    """Word salad has no meaning to reason from, so the writer says which passage it means."""
    _INTENDED[_plain(question)][answer] = None


def forget():
    """Before the same questions are written again with other answers."""
    _INTENDED.clear()
    _ANSWERED.clear()


@author("AnswersReply")
def answers(prompt, schema, media):
    passages = [
        Passage(id, start and float(start), end and float(end), kind == "Seen", text, _plain(text))
        for id, start, end, kind, text in (
            match.groups()
            for match in re.finditer(
                r"^\[(.+?)\](?: ([\d.]+)(?:-([\d.]+))?s)? (Seen|Heard|.*? says): (.*)", prompt, re.M
            )
        )
    ]
    replies = []
    for tag, number, body in re.findall(
        r'^(<question number="(\d+)".*?>)\n(.*?)\n</question>', prompt, re.M | re.S
    ):
        question, *options = body.split("\n")
        options = [option[3:] for option in options]
        key = (question, frozenset(options))
        rng = draws(f"{tag.partition('take')[2]} {body} {len(passages)}", media)
        if media:
            found = _ANSWERED.get(key) if media[0].has_video and media[0].has_audio else None
        elif found := _order(question, passages) or _lookup(question, options, passages):
            _ANSWERED[key] = found
        replies.append({"number": int(number), **_reply(found, options, passages, rng)})
    return {"answers": replies}


@author("GradesReply")
def grades(prompt, schema, media):
    pairs = re.findall(r'^<pair number="(\d+)".*\n.*\nReference: (.*)\nAnswer: (.*)', prompt, re.M)
    return {
        "grades": [
            {
                "number": int(number),
                "reason": "The conclusion was set against that of the reference.",
                "grade": "correct" if _plain(answer) in _plain(reference) else "wrong",
            }
            for number, reference, answer in pairs
        ]
    }


def _reply(found, options, passages, rng):
    """Reasons are about as long as the prompt allows, so that costs are not flattered."""
    answer, cites = found or ("", [])
    if answer and (not options or answer in options):
        reason = (
            "The moment in the question is here, and another passage holds just the detail that it asks for."
        )
        letter = LETTERS[options.index(answer)] if options else answer
        return {"reason": reason, "cites": cites, "answer": letter, "guess": False, "also": []}
    reason = (
        "Nothing here ties the moment in the question to any one answer, so several of them remain possible."
    )
    guess = rng.choice(LETTERS[: len(options)]) if options else ""
    if rng.random() < BLUFFS["share"]:
        cites, guess = [passage.id for passage in passages[:2]], guess or words.seen_prose(rng, 14)
        return {"reason": reason, "cites": cites, "answer": guess, "guess": False, "also": []}
    return {"reason": reason, "cites": [], "answer": guess, "guess": True, "also": []}


def _order(question, passages):
    events = re.split(r" \(\d\) ", question)[1:]
    places = [_quoted(event, passages) for event in events]
    if len(events) < 3 or None in places:
        return None
    order = sorted(range(len(events)), key=lambda event: passages.index(places[event]))
    return " → ".join(f"({event + 1})" for event in order), [place.id for place in places]


def _lookup(question, options, passages):
    cue = _quoted(question, passages)
    if cue is None:
        return None
    others = [passage for passage in passages if passage is not cue]
    meant = [answer for answer in _INTENDED.get(_plain(question), ()) if not options or answer in options]
    if not meant:
        others = [passage for passage in others if passage.seen != cue.seen and _together(cue, passage)]
    for answer in meant or options or [passage.text for passage in others]:
        if support := next((passage for passage in others if _plain(answer) in passage.plain), None):
            return answer, [cue.id, support.id]
    return None


def _together(first, second):
    if None in (first.end_s, second.end_s):
        return False
    return first.start_s < second.end_s and second.start_s < first.end_s


def _quoted(text, passages):
    """The passage with the most runs of words in common with the text."""
    plain = _plain(text)
    said = plain.split()
    runs = [f" {' '.join(said[n : n + QUOTE_WORDS])} " for n in range(len(said) - QUOTE_WORDS + 1)]

    def shared(passage):
        return sum(run in passage.plain for run in runs) + (passage.plain in plain)

    best = max(passages, key=shared, default=None)
    return best if best and shared(best) else None


def _plain(text):
    return " " + " ".join(re.findall(r"\w+", text.casefold())) + " "
