"""Finds replies that are well formed but cannot describe a real video. Faults are worded for the model."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from ...schemas.replies import TimedText
from ...schemas.times import parse_time
from ...text.words import text_length, without_quotations

# Fast talk reaches 25 letters a second.
_MOST_LETTERS_PER_S = 50
_LEAST_LETTERS = 40
_CLEAR_SPEECH_S, _CLEAR_SPEECH_SHARE = 4.0, 0.05  # Less may be the detector's own mistake.
_LOOP_REPEATS = 8
# People do say "no, no, no" eight times, but not for 80 letters.
_PHRASE_LOOP = re.compile(rf"(.{{2,120}}?)\1{{{_LOOP_REPEATS - 1},}}")
_LOOP_LETTERS = 80
_MEDIUM = r"(?:video|clip|image|frame|picture|footage|audio|recording|file|media|content)s?"
_NO_MEDIUM = re.compile(
    rf"""\bI(?:\ am|['’]m)?\ (?:can\ ?not|can['’]t|unable|not\ able|do\ not|don['’]t|could\ not|couldn['’]t)
        \b.{{0,50}}\b{_MEDIUM}\b
    | \b(?:no\ {_MEDIUM}(?:\ \w+)?\ (?:was|were|is|are|has\ been|have\ been)
        |{_MEDIUM}\ (?:was|is|were)\ not|no\ {_MEDIUM})
        \ (?:provided|attached|supplied|uploaded|available|included)
    | ^(?:unable\ to|cannot|can['’]t)\ (?:see|view|access|process|describe|hear)
    | \bas\ an\ AI\b | \bplease\ (?:provide|upload|share|attach)\ (?:the|an?)\ {_MEDIUM}
    | 我(?:无法|不能|看不到|没有看到).{{0,12}}(?:视频|画面|图像|音频)
    | \bno\ puedo\ (?:ver|acceder|o[ií]r)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOCK_ADVICE = "Write each entry's own times as MM:SS.s: 56 seconds is 00:56.0, never 0.56."


def transcript_faults(lines: Sequence[TimedText], voiced_s: float, duration_s: float) -> list[str]:
    """`voiced_s` is how long a detector heard clear speech. The lines' times must be readable."""
    if not lines:
        unheard = f"The recording holds about {voiced_s:.0f} s of clear speech, and no line was given."
        return [unheard] if voiced_s >= max(_CLEAR_SPEECH_S, _CLEAR_SPEECH_SHARE * duration_s) else []
    if all(_NO_MEDIUM.search(line.text) for line in lines):
        return ["The lines speak of a missing recording. Transcribe the one that is attached."]
    starts = [parse_time(line.start) for line in lines]
    letters = sum(len(_letters(line.text)) for line in lines)
    spanned_s = max(parse_time(line.end) for line in lines) - min(starts)
    if letters >= _LEAST_LETTERS and letters > _MOST_LETTERS_PER_S * spanned_s:
        return [f"Nobody can say all these words in {spanned_s:.1f} s. {_CLOCK_ADVICE}"]
    if len(lines) >= 3 and 2 * Counter(starts).most_common(1)[0][1] > len(lines) + 1:
        return [f"Most lines start at the same moment. {_CLOCK_ADVICE}"]
    texts = [_letters(line.text) for line in lines]
    if (len(texts) >= 4 and len(set(texts)) == 1) or _lines_loop(texts) or any(map(_loops, texts)):
        return ["One line or phrase is repeated over and over. Write only what is really said."]
    return []


def sound_faults(sounds: Sequence[TimedText], duration_s: float) -> list[str]:
    """The sounds' times must be readable."""
    times = [time for sound in sounds for time in (sound.start, sound.end)]
    latest_s = max(map(parse_time, times), default=0)
    # Minutes and seconds written as a decimal all fall within the first seconds.
    as_decimals = ":" not in "".join(times) and latest_s <= duration_s // 60 + 0.6 < duration_s / 10
    if len(sounds) >= 2 and (as_decimals or not latest_s):
        return [f"All the sounds are timed within the first {latest_s:.1f} s. {_CLOCK_ADVICE}"]
    return [fault for n, sound in enumerate(sounds, 1) for fault in prose_faults(f"Entry {n}", sound.text)]


def prose_faults(where: str, text: str) -> list[str]:
    """For a description. What it quotes, such as a sign, may say anything."""
    if _NO_MEDIUM.search(without_quotations(text)):
        return [f"{where} speaks of missing media. Describe the media that is attached."]
    return [f"{where} repeats one phrase over and over."] if _loops(_letters(text)) else []


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


def _lines_loop(texts: Sequence[str]) -> bool:
    """Whether a line, or a round of two or three, comes again and again."""
    again = ([text == earlier for text, earlier in zip(texts[n:], texts, strict=False)] for n in (1, 2, 3))
    return any(same and len([*run]) >= _LOOP_REPEATS for flags in again for same, run in groupby(flags))


def _loops(letters: str) -> bool:
    return any(text_length(loop[0]) >= _LOOP_LETTERS for loop in _PHRASE_LOOP.finditer(letters))
