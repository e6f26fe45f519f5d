"""The wording of one-sentence captions: what to trust of them, and how to reuse them."""

import re
from collections.abc import Sequence

from ...schemas.replies import NamedEntity
from .words import PEOPLE, content_words

BLANK = "The screen is blank."
THEN = " Then "
# Below this, SmolVLM2's details were mostly invented: pipes, books and second birds.
LEAST_CONFIDENCE = 0.2

_PARTICIPLES = {
    "sits": "sitting",
    "runs": "running",
    "swims": "swimming",
    "lies": "lying",
    "flies": "flying",
    "rides": "riding",
    "drives": "driving",
    "smiles": "smiling",
    "stares": "staring",
    "gazes": "gazing",
    "uses": "using",
    **{
        f"{verb}s": f"{verb}ing"
        for verb in ("stand", "walk", "look", "hold", "wear", "float", "sail", "rest")
    },
    **{f"{verb}s": f"{verb}ing" for verb in ("work", "play", "lean", "speak", "talk", "soar", "show")},
}
_VERBS = "|".join(_PARTICIPLES)
_PLACES = "in|on|at|against|through|near|under|behind|beside|next|inside|above|below"
_LINKS = f"is|are|with|and|that|which|while|where|{_PLACES}|{_VERBS}"
_PHRASE_START = re.compile(
    rf"(?<!\bis)(?<!\bare),? (?=(?:{_LINKS}|(?:hold|wear|look|featur|stretch)ing|surrounded)\b)"
)
_SUBJECT_END = re.compile(rf",|\.| (?:{_LINKS}|(?!building|painting|drawing)\w{{3,}}ing)\b")
_ANIMALS = """
    animal creature bird cat kitten dog puppy horse cow sheep goat pig rabbit bunny squirrel deer fox wolf
    bear lion tiger elephant monkey fish goldfish shark whale dolphin duck chicken frog snake turtle
    butterfly bee dragon dinosaur
"""
_SCENERY = """
    landscape view scene screen background image picture photo close-up room street alley alleyway city town
    sky field forest desert mountain mountains range ocean beach sunset text logo title group pair
"""


def confident_part(pieces: Sequence[tuple[str, float]]) -> str:
    """The first sentence of (token text, probability) pairs, up to the first phrase the model doubted."""
    text = "".join(piece for piece, _ in pieces)
    finished = re.search(r"[.!?]+(?: |$)|\n", text)
    text = text[: finished.start()] if finished else text
    starts = [match.start() for match in _PHRASE_START.finditer(text)]
    # A sentence that ran into the token limit ends in half a phrase.
    end = len(text) if finished or not starts else starts[-1]
    offset = 0
    for piece, probability in pieces:
        doubted = probability < LEAST_CONFIDENCE and content_words(piece)
        if doubted and starts and starts[0] <= offset < end:
            end = max(start for start in starts if start <= offset)
        offset += len(piece)
    kept = re.sub(r"\b(an? \w+|\w+ \w+) and \1\b", r"\1", text[:end].strip(", "))
    kept = re.sub(r" (?:is|are) (?:shown|seen|captured|depicted|displayed)\b,?", "", kept)
    if end < len(text):  # The cut may have left a verb without its object.
        kept = re.sub(r"(?: (?:is|are|and|that|(?:hold|wear|look|point|us)ing))+$", "", kept)
    return kept + '"' * (kept.count('"') % 2) + "."


def in_sequence(captions: Sequence[str]) -> str:
    first, *later = dict.fromkeys(captions)
    return first + "".join(f"{THEN}{_uncapitalised(caption)}" for caption in later)


def is_caption(text: str) -> bool:
    """Worded as the local model words it, rather than as a larger model's prose."""
    return text.startswith(("A ", "An "))


def as_phrase(caption: str) -> str:
    """Fit to follow a verb: `A boat is sailing.` becomes `a boat sailing`."""
    if not is_caption(caption):
        return f"a scene in which {_uncapitalised(caption.rstrip('.'))}"
    phrase = re.sub(r"(?<!that)(?<!which)(?<!who) (?:is|are)\b", "", caption.rstrip("."), count=1)
    phrase = re.sub(rf"(?<!that)(?<!which) ({_VERBS})\b(?= (?!and\b))", _participle, phrase, count=1)
    return _uncapitalised(phrase)


def subject_of(caption: str) -> NamedEntity | None:
    """None for scenery, and for a person of whom the caption tells nothing."""
    rest = re.sub(r"^an? ", "", caption.casefold())
    end = _SUBJECT_END.search(rest)
    name = rest[: end.start()] if end else rest
    head = name.rpartition(" ")[2]
    if head in PEOPLE and (
        trait := re.match(r" (?:with|in) (?=.*?\b(?:hair|beard|shirt|hat)\b)", rest[len(name) :])
    ):
        after = _SUBJECT_END.search(rest, len(name) + trait.end())
        name = rest[: after.start()] if after else rest
    vague = name in ("person", "character", "figure") or " of " in name or not 0 < len(name.split()) <= 7
    if caption == BLANK or vague or head in _SCENERY.split():
        return None
    kind = "person" if head in PEOPLE else "animal" if head in _ANIMALS.split() else "object"
    return NamedEntity(name=name, kind=kind, description=caption)


def _participle(verb: re.Match[str]) -> str:
    return f" {_PARTICIPLES[verb[1]]}"


def _uncapitalised(text: str) -> str:
    return re.sub(r"^(?:An?|The|Two|Three|Several)\b", lambda word: word[0].lower(), text)
