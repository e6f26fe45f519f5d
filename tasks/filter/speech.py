"""Our speech filters: the language and the density of what is said, judged from the words themselves."""

import re
import textwrap
import threading
from collections import defaultdict
from functools import cache
from itertools import groupby

from langdetect import DetectorFactory, LangDetectException
from langdetect.detector_factory import PROFILES_DIRECTORY

from ...media.languages import language_code
from ...schemas.errors import UsageError
from ...schemas.script import Transcript
from ...schemas.settings import Settings
from ...schemas.verdict import Verdict
from .rules import bounded
from .video import Video

# Captions mark sounds with brackets and songs with notes.
_NOT_SPOKEN = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|[♪♫][^♪♫]*[♪♫]?")
# Thai, Japanese and Chinese are written without spaces.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
UNSPACED_CHARACTERS_PER_WORD = 2
MIN_WORDS = 4  # Given music, Whisper writes "You" or "Thank you."
FEW_WORDS = 15  # Below this, langdetect often takes English for Dutch, Somali or Welsh.
PASSAGE_CHARACTERS = 300
MAX_PASSAGES = 40
MIN_LANGUAGE_SHARE = 0.6
_loading = threading.Lock()


def language(video: Video, settings: Settings) -> Verdict | None:
    if not (wanted := settings.filter.language):
        return None
    return _language_verdict(_spoken(video.transcript), language_code(video.transcript.language), wanted)


def word_density(video: Video, settings: Settings) -> Verdict:
    density = round(_word_count(_spoken(video.transcript)) / video.measured.duration_s, 3)
    return bounded("word_density", density, settings.filter.min_words_per_s, None, "too few words a second")


def detected_language(text: str) -> str | None:
    """The language of most of a text. None where there is too little to tell it from English."""
    if _word_count(text) < (FEW_WORDS if text.isascii() else MIN_WORDS):
        return None
    shares = _language_shares(text, "en")
    return next((language for language, share in shares.items() if share >= MIN_LANGUAGE_SHARE), None)


def _spoken(transcript: Transcript) -> str:
    lines = (" ".join(_NOT_SPOKEN.sub(" ", line.text).split()) for line in transcript.lines)
    # A recogniser that loops says one line many times over.
    return " ".join(line for line, _ in groupby(filter(None, lines)))


def _word_count(text: str) -> int:
    spaced, unspaced = _UNSPACED.subn(" ", text)
    words = sum(any(map(str.isalnum, word)) for word in spaced.split())
    return words + unspaced // UNSPACED_CHARACTERS_PER_WORD


def _language_verdict(text: str, claimed: str | None, wanted: str) -> Verdict:
    """A recogniser's own guess only settles a few words: it calls music English, and an accent foreign."""
    words = _word_count(text)
    if words < MIN_WORDS:
        reason = "there is too little speech to be in any language"
        return Verdict(check="language", outcome="reject", reason=reason, value="none", threshold=wanted)
    shares = _language_shares(text, wanted)
    proof = {"shares": shares, "sample": text[:160]}
    short_and_claimed = words < FEW_WORDS and claimed == wanted and (wanted != "en" or text.isascii())
    if shares.get(wanted, 0) >= MIN_LANGUAGE_SHARE or short_and_claimed:
        return Verdict(check="language", outcome="pass", value=wanted, threshold=wanted, proof=proof)
    other = next((language for language in shares if language != wanted), "unknown")
    reason = f"only {shares.get(wanted, 0):.0%} of the speech is in the wanted language"
    return Verdict(
        check="language", outcome="reject", reason=reason, value=other, threshold=wanted, proof=proof
    )


def _language_shares(text: str, wanted: str) -> dict[str, float]:
    """By passage, because langdetect gives a whole text to one language. The largest share is first."""
    with _loading:
        factory = _detectors()
    if wanted not in (known := sorted({name[:2] for name in factory.get_lang_list()})):
        raise UsageError(f"filter.language = {wanted!r} cannot be detected. These can: {', '.join(known)}.")
    passages = textwrap.wrap(text.lower(), PASSAGE_CHARACTERS)  # It skips words in capitals.
    weights: dict[str, float] = defaultdict(float)
    for passage in passages[:: 1 + len(passages) // MAX_PASSAGES]:
        detector = factory.create()
        detector.append(passage)
        try:
            guesses = detector.get_probabilities()
        except LangDetectException:
            continue  # Only digits and signs.
        for guess in guesses:
            weights[_by_script(guess.lang[:2], passage)] += guess.prob * len(passage)
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    return {language: round(weights[language] / sum(weights.values()), 2) for language in ranked}


def _by_script(guess: str, passage: str) -> str:
    """langdetect often takes Chinese for Korean, which is not written without Hangul."""
    if guess != "ko" or re.search("[가-힣]", passage):
        return guess
    return "ja" if re.search("[\u3040-\u30ff]", passage) else "zh"


@cache
def _detectors() -> DetectorFactory:
    factory = DetectorFactory()
    factory.load_profile(PROFILES_DIRECTORY)
    factory.set_seed(0)
    return factory
