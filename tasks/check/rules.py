"""The checks that code alone can make. A rejection's reason is written for whoever repairs the item."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations

from ...corpus.dataset.duplicates import repeats
from ...schemas.errors import VideoError
from ...schemas.extensions import CHECKS
from ...schemas.questions import Item
from ...schemas.settings.checks import CheckSettings
from ...schemas.verdict import Verdict
from ...text.words import content_words, has_negation, text_length

Rule = Callable[[Item, CheckSettings], Verdict]

_BACKSTAGE = re.compile(
    r"""\b\d{1,3}[:：][0-5]\d\b
    | \b(?:at|around)\ \d{1,4}(?:\.\d{1,3})?\ ?(?:s|secs?|seconds)\b
    | \b\d{1,4}[-\ ](?:second|minute)\ mark\b | \b\d{1,4}\ (?:seconds|minutes)\ into\b
    | (?-i:\b[AELSV]\d{1,4}\b)
    | \b(?:segment|shot|clue|line)\ \#?\d{1,4}\b
    | (?:(?<=\bthe\ )|(?<=\bthis\ ))(?:script|transcript|sound\ log|entity\ list|clue\ group)\b
    | \b(?:provided|given|visual|audio)\ (?:description|analysis|clue|segment)s?\b
    | 第\ ?\d{1,4}(?:\.\d{1,3})?\ ?秒 | \d{1,4}\ ?秒(?:[处處]|の時点)
    | (?:片段|镜头|鏡頭|线索)\ ?\d{1,4}\b(?![个個次])
    | (?:根据|根據)(?:脚本|腳本|剧本|描述) | [脚腳]本(?:中|里|裡|显示|提到)
    | \b(?:el|al|no)\ (?:segundo|minuto)\ \d{1,4}\b | \b(?:segmento|plano|toma)\ \d{1,4}\b
    | (?<=\bel\ )gui[oó]n\b | (?<=\bla\ )transcripción""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,  # Or a time or id that touches a Chinese word would be no word.
)
# Options are rotated for the judge and moved at export, so none may point at another.
_POINTS_AT_OTHERS = re.compile(
    r"(?i:\b(?:all|none|both|neither) of the above\b|\b(?:todas|ninguna de) las anteriores\b)"
    r"|\b[A-D](?: (?:and|or|y|o) | ?[和或与と] ?)[A-D]\b|^以上(?:都|皆|均|全|选项|選項|说法)",
    re.ASCII,
)
_NOTICEABLE_CHARACTERS = 10  # "Red" beside "Yellow" gives nothing away, whatever the ratio.


def both_modalities(item: Item, _: CheckSettings) -> Verdict:
    missing = sorted({"audio", "visual"} - {proof.modality for proof in item.evidence})
    return _verdict("evidence", missing and f"It cites no {' and no '.join(missing)} evidence.")


def clean_text(item: Item, _: CheckSettings) -> Verdict:
    """A clock that reads 10:30, or a V8 engine, is the video's own and may be named."""
    if not (item.question.strip() and item.answer.strip()):
        return _verdict("text", "The question or the answer is empty.")
    in_video = " ".join(proof.text for proof in item.evidence).casefold()
    texts = "\n".join((item.question, item.answer, item.reasoning, *(item.options or [])))
    found = next((text for text in _BACKSTAGE.findall(texts) if text.casefold() not in in_video), None)
    return _verdict("text", found and f'It says "{found}", but a viewer has no times, ids or script.')


def distinct_options(item: Item, _: CheckSettings) -> Verdict:
    if item.format == "open":
        return _verdict("options", None)
    options, index = item.options or [], item.answer_index
    spellings = {" ".join(option.casefold().split()).strip(".!。！।") for option in options}
    fault = None
    if len(options) < 2 or index is None or not 0 <= index < len(options) or options[index] != item.answer:
        fault = "The answer is not one of two or more options."
    elif len(spellings - {""}) < len(options):
        fault = "Two options say the same, or one is empty."
    elif any(map(_POINTS_AT_OTHERS.search, options)):
        fault = "An option refers to other options."
    return _verdict("options", fault)


def option_length(item: Item, settings: CheckSettings) -> Verdict:
    lengths = [max(text_length(option), 1) for option in _wrong_options(item)]
    if not lengths:
        return _verdict("length", None)
    right = text_length(item.answer)
    if right >= min(lengths):
        nearest, limit, way = max(lengths), settings.max_length_ratio, "longer"
        stands_out = right > nearest * limit
    else:
        nearest, limit, way = min(lengths), settings.min_length_ratio, "shorter"
        stands_out = right < nearest * limit
    stands_out &= abs(right - nearest) >= _NOTICEABLE_CHARACTERS
    fault = f"The right option is much {way} than all the others."
    return _verdict("length", stands_out and fault, right / nearest, limit)


def shared_wording(item: Item, settings: CheckSettings) -> Verdict:
    if item.events:  # An order repeats the question's events by design.
        return _verdict("wording", None)
    meaning = partial(content_words, language=item.language)
    asked, answer = meaning(item.question), meaning(item.conclusion)
    if not item.options:
        given_away = len(answer) > 1 and answer <= asked
        return _verdict("wording", given_away and "The question already holds every word of the answer.")
    rival = max((len(asked & meaning(option)) for option in _wrong_options(item)), default=0)
    lead = len(asked & answer) - rival
    fault = f"The right option stands out by echoing the question: {', '.join(sorted(asked & answer))}."
    return _verdict("wording", lead > settings.max_shared_words and fault, lead, settings.max_shared_words)


def odd_one_out(item: Item, settings: CheckSettings) -> Verdict:
    wrong = _wrong_options(item)
    if len(wrong) < 3 or item.family:  # In a family, the option that stands out is right for one cue in four.
        return _verdict("odd_one_out", None)
    negates = partial(has_negation, language=item.language)
    for name, form in (("a negation", negates), ("a number in digits", partial(re.search, r"\d"))):
        marked = bool(form(item.answer))
        if all(bool(form(option)) != marked for option in wrong):
            return _verdict("odd_one_out", f"Only the right option {'holds' if marked else 'lacks'} {name}.")
    among_wrong = min(likeness(*pair, item.language) for pair in combinations(wrong, 2))
    oddness = among_wrong - max(likeness(item.answer, option, item.language) for option in wrong)
    fault = "The wrong options are variations of each other, and the right one stands apart."
    return _verdict("odd_one_out", oddness > settings.max_oddness and fault, oddness, settings.max_oddness)


def not_repeated(item: Item, others: Iterable[Item], settings: CheckSettings) -> Verdict:
    twin = next((other for other in others if _repeats(item, other, settings.duplicate_similarity)), None)
    if twin is None:
        return _verdict("duplicate", None)
    return Verdict(check="duplicate", outcome="reject", reason="It repeats another.", proof={"of": twin.id})


def _repeats(item: Item, other: Item, similarity: float) -> bool:
    """Members of two families also repeat each other when they rest on one conclusion."""
    rivals = item.family and other.family not in (None, item.family) and not (item.events or other.events)
    same_conclusion = rivals and likeness(item.conclusion, other.conclusion, item.language) >= similarity
    return bool(same_conclusion) or repeats(item, other, similarity)


def all_rules(*, but: str = "") -> list[Rule]:
    """Ours, and then those that other packages have installed."""
    return [partial(_or_error, name, rule) for name, rule in CHECKS.functions(Verdict).items() if name != but]


def _or_error(name: str, rule: Rule, item: Item, settings: CheckSettings) -> Verdict:
    try:
        return rule(item, settings)
    except VideoError as error:
        return Verdict(check=name, outcome="error", reason=error.message, proof={"cause": error.cause})


def _wrong_options(item: Item) -> list[str]:
    return [option for option in item.options or [] if option != item.answer]


def likeness(first: str, second: str, language: str | None = None) -> float:
    words, other = content_words(first, language), content_words(second, language)
    return len(words & other) / max(len(words | other), 1)


def _verdict(
    check: str, fault: object, value: float | None = None, threshold: float | None = None
) -> Verdict:
    """`fault` is a sentence, or anything false."""
    return Verdict(
        check=check,
        outcome="reject" if fault else "pass",
        reason=str(fault or ""),
        value=None if value is None else round(value, 2),
        threshold=threshold,
    )
