"""Answers a question from a view and nothing else, and grades open answers.

Matching words settles what it can. The language model reads the retrieved passages for the rest.
"""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...schemas.judging import Answer, Grade, Graded, Pair, Passage, Shown
from .retrieval import Context, context_for, locate
from .words import content_words, first_sentence, share_found, share_in_order

if TYPE_CHECKING:
    from .reader import Reader

SUPPORTED = 0.8
LEAD = 0.2
HALF_SUPPORTED = 0.5
ENTAILED = 0.7
_LISTED_EVENT = re.compile(r"^\((\d)\) (.+)$", re.MULTILINE)
_ORDER = re.compile(r"\(?\d\)?(?:\s*(?:→|->|,)\s*\(?\d\)?){2,}")
_DECISIVE = re.compile(r"\b(?:not|no|never|nobody|nothing|\d+|one|two|three|four|five|six)\b|n't\b")
# Loading waits for the first question that needs it.
ReaderSource = Callable[[], "Reader"]


def answer(shown: Shown, passages: Sequence[Passage], reader: ReaderSource) -> Answer:
    if len(events := _LISTED_EVENT.findall(shown.question)) >= 3:
        return _order(shown, dict(events), passages)
    context = context_for(shown.question, passages)
    if shown.options:
        return _choose(shown, shown.options, passages, context, reader)
    return _tell(shown, context, reader)


def grade(pair: Pair, reader: ReaderSource) -> Graded:
    """Against the reference's first sentence, since a local description may run on."""
    conclusion = first_sentence(pair.reference)

    def graded(grade: Grade) -> Graded:
        return Graded(number=pair.number, grade=grade)

    if order := _order_in(conclusion):
        return graded("correct" if order == _order_in(pair.answer) else "wrong")
    asked = content_words(pair.question)
    needed = [word for word in content_words(conclusion) if word not in asked] or content_words(conclusion)
    given = content_words(pair.answer)
    share = share_found(needed, given)
    agrees = set(_DECISIVE.findall(conclusion.casefold())) == set(_DECISIVE.findall(pair.answer.casefold()))
    if agrees and share_in_order(needed, given) >= SUPPORTED:
        return graded("correct")
    adds_nothing = set(given) <= set(asked)
    if not adds_nothing and reader().entails(pair.answer, conclusion) >= ENTAILED:
        return graded("correct")
    return graded("partial" if share >= HALF_SUPPORTED else "wrong")


def _with_odds(shown: Shown, weights: Sequence[float], reason: str) -> Answer:
    odds = list(weights) if any(weights) else [1.0] * len(weights)
    return Answer(number=shown.number, reason=reason, odds=odds, answer="")


def _choose(
    shown: Shown, options: Sequence[str], passages: Sequence[Passage], context: Context, reader: ReaderSource
) -> Answer:
    if not passages:
        return _with_odds(shown, reader().choose([], shown.question, options), "Judged by the wording.")
    if not (context.cues or context.around):
        return _with_odds(shown, _support(options, passages), "The view has nothing that the question names.")
    support = _support(options, [*context.around, *context.cues])
    if context.cues and max(support) >= SUPPORTED:
        leaders = [float(share == 1 if 1 in support else share > max(support) - LEAD) for share in support]
        return _with_odds(shown, leaders, f"{sum(leaders):.0f} of the options match what goes with the cue.")
    chances = reader().choose(context.sentences(), shown.question, options)
    scores = [chance + share for chance, share in zip(chances, support, strict=True)]
    return _with_odds(shown, scores, "Judged from the nearest passages.")


def _support(options: Sequence[str], passages: Sequence[Passage]) -> list[float]:
    text = [word for passage in passages for word in content_words(passage.text)]
    return [share_in_order(content_words(option), text) for option in options]


def _tell(shown: Shown, context: Context, reader: ReaderSource) -> Answer:
    modalities = {cue.modality for cue in context.cues}
    if context.timed and (other := [p.text for p in context.around if p.modality not in modalities]):
        text, reason = " Then: ".join(dict.fromkeys(other)), "This goes with the cue."
    else:
        text = reader().answer(context.sentences(), shown.question) or "Nothing."
        reason = "Read from the nearest passages." if context.sentences() else "There is nothing to go by."
    return Answer(number=shown.number, reason=reason, odds=[], answer=text)


def _order(shown: Shown, events: dict[str, str], passages: Sequence[Passage]) -> Answer:
    """Places the events that the view holds. A few of them may be enough to rule out the other options."""
    found = {number: matches[0] for number, text in events.items() if (matches := locate(text, passages))}
    known = sorted(found, key=lambda number: passages.index(found[number]))
    reason = f"The view holds {len(known)} of the {len(events)} events."
    if shown.options:
        fits = [
            [number for number in _order_in(option) if number in known] == known for option in shown.options
        ]
        return _with_odds(shown, [*map(float, fits)], reason)
    order = [*known, *(number for number in events if number not in known)]
    return Answer(number=shown.number, reason=reason, odds=[], answer=" → ".join(f"({n})" for n in order))


def _order_in(text: str) -> list[str]:
    order = _ORDER.search(text)
    return re.findall(r"\d", order[0]) if order else []
