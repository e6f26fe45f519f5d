"""Answers a question from a view and nothing else, and grades open answers.

Matching words settles what it can. The language model reads the retrieved passages for the rest.
"""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...schemas.judging import LETTERS, Answer, Grade, Graded, Pair, Passage, Shown
from .retrieval import Context, context_for, locate
from .words import content_words, first_sentence, share_found, share_in_order

if TYPE_CHECKING:
    from .reader import Reader

SUPPORTED = 0.8
LEAD = 0.2
HALF_SUPPORTED = 0.5
SURE_BLIND = 0.8
SURE_READING = 0.6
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
    return _tell(shown, passages, context, reader)


def grade(pair: Pair, reader: ReaderSource) -> Graded:
    """Against the reference's first sentence: its conclusion, without the reasoning that follows."""
    conclusion = first_sentence(pair.reference)

    def graded(grade: Grade, reason: str) -> Graded:
        return Graded(number=pair.number, reason=reason, grade=grade)

    if order := _order_in(conclusion):
        return graded("correct" if order == _order_in(pair.answer) else "wrong", "Compared the two orders.")
    asked = content_words(pair.question)
    needed = [word for word in content_words(conclusion) if word not in asked] or content_words(conclusion)
    given = content_words(pair.answer)
    share = share_found(needed, given)
    agrees = set(_DECISIVE.findall(conclusion.casefold())) == set(_DECISIVE.findall(pair.answer.casefold()))
    if agrees and share_in_order(needed, given) >= SUPPORTED:
        return graded("correct", "It has the reference's words, in their order.")
    adds_nothing = set(given) <= set(asked)
    if not adds_nothing and reader().entails(pair.answer, conclusion) >= ENTAILED:
        return graded("correct", "It entails the reference.")
    return graded(
        "partial" if share >= HALF_SUPPORTED else "wrong", f"It has {share:.0%} of the reference's words."
    )


def _choose(
    shown: Shown, options: Sequence[str], passages: Sequence[Passage], context: Context, reader: ReaderSource
) -> Answer:
    def chosen(scores: Sequence[float], reason: str, *, guess: bool, also: Sequence[int] = ()) -> Answer:
        # Ties go by wording, so that a rotation of the options cannot change the choice.
        best = max(range(len(options)), key=lambda n: (scores[n], options[n]))
        cites = [] if guess else [passage.id for passage in (*context.cues, *context.around)]
        others = [LETTERS[n] for n in also if n != best]
        return Answer(
            number=shown.number, reason=reason, cites=cites, answer=LETTERS[best], guess=guess, also=others
        )

    if not passages:
        chances = reader().choose([], shown.question, options)
        return chosen(
            chances, f"{max(chances):.0%} likely from the wording.", guess=max(chances) < SURE_BLIND
        )
    if not (context.cues or context.around):
        return chosen(
            _support(options, passages), "The view has nothing that the question names.", guess=True
        )
    support = _support(options, [*context.around, *context.cues])
    leaders = [n for n, share in enumerate(support) if share > max(support) - LEAD]
    if context.cues and max(support) >= SUPPORTED:
        if len(leaders) == 1:
            return chosen(support, "It alone matches what goes with the cue.", guess=False)
        if len(full := [n for n in leaders if support[n] == 1]) >= 1:
            return chosen(support, f"{len(full)} of the options match word for word.", guess=False, also=full)
    chances = reader().choose(context.sentences(), shown.question, options)
    scores = [chance + share for chance, share in zip(chances, support, strict=True)]
    best = scores.index(max(scores))
    settled = bool(context.cues) and chances[best] >= SURE_READING and support[best] >= HALF_SUPPORTED
    return chosen(
        scores, f"{chances[best]:.0%} likely after reading the nearest passages.", guess=not settled
    )


def _support(options: Sequence[str], passages: Sequence[Passage]) -> list[float]:
    text = [word for passage in passages for word in content_words(passage.text)]
    return [share_in_order(content_words(option), text) for option in options]


def _tell(shown: Shown, passages: Sequence[Passage], context: Context, reader: ReaderSource) -> Answer:
    def told(text: str, reason: str, *, guess: bool) -> Answer:
        cites = [] if guess else [passage.id for passage in (*context.cues, *context.around)]
        return Answer(number=shown.number, reason=reason, cites=cites, answer=text, guess=guess)

    if not passages:
        return told(reader().answer([], shown.question), "There is nothing to go by.", guess=True)
    modalities = {cue.modality for cue in context.cues}
    if context.at_once and (other := [p.text for p in context.around if p.modality not in modalities]):
        return told(" Then: ".join(dict.fromkeys(other)), "This goes with the cue.", guess=False)
    if not (context.cues or context.around):
        return told("", "The view has nothing that the question names.", guess=True)
    text = reader().answer(context.sentences(), shown.question)
    new = [word for word in content_words(text) if word not in content_words(shown.question)]
    if not new:
        return told("", "The view does not hold the answer.", guess=True)
    backed = share_found(new, content_words(" ".join(context.sentences()))) >= HALF_SUPPORTED
    return told(text, "Read from the nearest passages.", guess=not (backed and context.cues))


def _order(shown: Shown, events: dict[str, str], passages: Sequence[Passage]) -> Answer:
    """Places the events that the view holds. A few of them may be enough to rule out the other options."""
    found = {number: matches[0] for number, text in events.items() if (matches := locate(text, passages))}
    known = sorted(found, key=lambda number: passages.index(found[number]))
    reason = f"The view holds {len(known)} of the {len(events)} events."
    if shown.options:
        fitting = [
            o for o in shown.options if [number for number in _order_in(o) if number in known] == known
        ]
        text, guess = LETTERS[shown.options.index(min(fitting or shown.options))], len(fitting) != 1
    else:
        guess = len(known) < len(events)
        text = "" if guess else " → ".join(f"({number})" for number in known)
    cites = [] if guess else [found[number].id for number in known]
    return Answer(number=shown.number, reason=reason, cites=cites, answer=text, guess=guess)


def _order_in(text: str) -> list[str]:
    order = _ORDER.search(text)
    return re.findall(r"\d", order[0]) if order else []
