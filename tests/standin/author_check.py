"""The judge's replies. It answers from what its prompt holds, and otherwise guesses as the trial's did.

A question's cue is a passage that it quotes; an answer is supported by a passage that holds its words.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from . import words
from .author import author, draws

QUOTE_WORDS = 4
# Every other family has one fair member. Of all others, the share that one sense gives away when it is asked
# open, and the share of the rest that options give away. Yields are then near the trial's in docs/figures.md.
LEAKS = {"open": 0.95, "mcq": 0.8}
_MAY_LEAK = set()
_SENSES = {"audio": "but not seen it", "visual": "with the sound off", "both": "have seen and heard"}
_INTENDED = defaultdict(dict)  # Question: the answers meant by its writer, as an ordered set.
_ANSWERED = {}  # What it said with the whole script, which stands in for perceiving the media.


class Passage(NamedTuple):
    id: str
    start_s: float | None
    end_s: float | None
    seen: bool
    text: str
    plain: str


def remember(question, answer, *, may_leak=False):
    """Word salad has no meaning to reason from, so the writer says which passage it means."""
    _INTENDED[_plain(question)][answer] = None
    if may_leak:
        _MAY_LEAK.add(_plain(question))


def forget():
    """Before the same questions are written again with other answers."""
    _INTENDED.clear()
    _ANSWERED.clear()
    _MAY_LEAK.clear()


@author("AnswersReply")
def answers(prompt, schema, media):
    passages = [
        Passage(id, start and float(start), end and float(end), kind == "Seen", text, _plain(text))
        for id, start, end, kind, text in (
            match.groups()
            for match in re.finditer(
                r"^\[(.+?)\](?: ([\d.]+)(?:-([\d.]+))?s)? (Seen|Heard|.*? says): (?:\(cut\) )?(.*)",
                prompt,
                re.M,
            )
        )
    ]
    senses = next((name for name, phrase in _SENSES.items() if phrase in prompt), "none")
    replies = []
    for number, body in re.findall(r'^<question number="(\d+)">\n(.*?)\n</question>', prompt, re.M | re.S):
        question, *options = body.split("\n")
        options = [option[3:] for option in options]
        key = (question, frozenset(options))
        if media:
            found = _ANSWERED.get(key) if senses == "both" else None
        elif found := _order(question, passages) or _lookup(question, options, passages):
            _ANSWERED[key] = found
        else:
            found = _leaked(question, options, senses)
        reply = reply_of(found, options, prompt, draws(f"{body} {senses}"))
        replies.append({"number": int(number), **reply})
    return {"answers": replies}


@author("GradesReply")
def grades(prompt, schema, media):
    pairs = re.findall(r'^<pair number="(\d+)".*\n.*\nReference: (.*)\nAnswer: (.*)', prompt, re.M)
    return {
        "grades": [
            {
                "number": int(number),
                "grade": "correct"
                if _plain(answer) in _plain(reference)
                or _plain(reference.partition(", like a")[0]) in _plain(answer)
                else "wrong",
            }
            for number, reference, answer in pairs
        ]
    }


def _leaked(question, options, senses):
    """The answer, if this is the one sense that gives it away. The judge does not know that it knows."""
    plain, rng = _plain(question), draws(question)
    leaks_from, in_open, in_options = rng.choice(["audio", "visual"]), rng.random(), rng.random()
    leaks = in_options < LEAKS["mcq"] if options else in_open < LEAKS["open"]
    return next(iter(_INTENDED[plain])) if plain in _MAY_LEAK and senses == leaks_from and leaks else None


def reply_of(found, options, prompt, rng):
    """Reasons are as long as the prompt allows, so that costs are not flattered."""
    reason = "Only a guess, from what seems to suit that part of the video."
    if options:
        right = [_plain(option) == _plain(found or "") for option in options]
        odds = [88 if hit else 4 for hit in right] if any(right) else [rng.randint(20, 30) for _ in options]
        return {"reason": reason, "odds": odds, "answer": ""}
    return {
        "reason": reason,
        "odds": [],
        "answer": found or words.seen_prose(rng, 14) * ("Always give one" in prompt),
    }


def _order(question, passages):
    events = re.split(r" \(\d\) ", question)[1:]
    places = [_quoted(event, passages) for event in events]
    if len(events) < 3 or None in places:
        return None
    order = sorted(range(len(events)), key=lambda event: passages.index(places[event]))
    return " → ".join(f"({event + 1})" for event in order)


def _lookup(question, options, passages):
    cue = _quoted(question, passages)
    if cue is None:
        return None
    others = [passage for passage in passages if passage is not cue]
    meant = [
        answer
        for answer in _INTENDED.get(_plain(question), ())
        if not options or _plain(answer) in map(_plain, options)
    ]
    if not meant:
        others = [passage for passage in others if passage.seen != cue.seen and _together(cue, passage)]
        if not options:
            return " ".join(passage.text for passage in others)
    for answer in meant or options:
        if any(_plain(answer.partition(", like a")[0]) in passage.plain for passage in others):
            return answer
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
