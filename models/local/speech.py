"""Finds speech, and turns Whisper's words into timed lines."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ...media.proxy import AUDIO_RATE_HZ
from ...schemas.script import Event, Span

FRAME = 512  # Silero's step, in samples.
FRAME_S = FRAME / AUDIO_RATE_HZ
DETECTOR_FRAMES = 64
DETECTOR_HOP = 16
# Silero's probabilities. A whisper under music and gunfire both stay below SURELY: Whisper decides those.
FAINTLY, MAYBE, LIKELY, SURELY = 0.15, 0.35, 0.5, 0.75
LEAST_FRAMES = 3
PAD_S = 0.5  # With less, Whisper ran sentences together.
DOUBTFUL_PAD_S = 1.0  # Only the loudest part of a faint line is noticed.
SILENCE_S = 0.3
LONGEST_PACK_S = 28.0  # Whisper hears 30 s at once.
PAUSE_S = 1.0
LONG_LINE_S, LONGEST_LINE_S = 2.5, 5.5  # A line must be short enough to name one moment.
LEAST_WORD_CONFIDENCE = 0.35
DOUBTFUL_WORD_CONFIDENCE, DOUBTFUL_LEAST_WORDS = 0.65, 4
LEAST_VOICED_SHARE = 0.25
_SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\bDr)(?<!\bSt)(?<!\b[A-Z])[.!?。！？][\"”']?$")


@dataclass(frozen=True)
class Word:
    start_s: float
    end_s: float
    text: str  # With its leading space, where the language has one.
    probability: float


def speech_probabilities(samples: np.ndarray) -> np.ndarray:
    """Silero's verdict on each frame.

    After seconds of music it stops noticing speech, so it starts afresh on overlapping 2 s windows.
    """
    from faster_whisper.vad import get_vad_model

    padded = np.pad(samples, (0, -len(samples) % FRAME))
    probabilities = np.zeros(len(padded) // FRAME)
    for first in range(0, len(probabilities), DETECTOR_HOP):
        window = probabilities[first : first + DETECTOR_FRAMES]
        heard = get_vad_model()(padded[first * FRAME : (first + len(window)) * FRAME].copy())
        np.maximum(window, heard.ravel(), out=window)
    return probabilities


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """The first index and the end of each stretch that is true."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def surely_speech(probabilities: np.ndarray) -> bool:
    return bool((probabilities >= SURELY).sum() >= LEAST_FRAMES)


def speech_spans(probabilities: np.ndarray) -> list[Span]:
    """Padded stretches of speech, each short enough for Whisper."""
    voiced = np.zeros(len(probabilities), bool)
    for first, end in runs(probabilities >= MAYBE):
        if (probabilities[first:end] >= LIKELY).sum() >= LEAST_FRAMES:
            pad = round((PAD_S if surely_speech(probabilities[first:end]) else DOUBTFUL_PAD_S) / FRAME_S)
            voiced[max(0, first - pad) : end + pad] = True
    longest = int(LONGEST_PACK_S / FRAME_S)
    spans = []
    for first, end in runs(voiced):
        while end - first > longest:
            earliest, latest = first + longest // 2, min(first + longest, end - round(PAUSE_S / FRAME_S))
            calm = np.convolve(probabilities[earliest:latest], np.ones(5), "valid")
            pause = earliest + 2 + int(calm.argmin())
            spans.append(Span(start_s=first * FRAME_S, end_s=pause * FRAME_S))
            first = pause
        spans.append(Span(start_s=first * FRAME_S, end_s=end * FRAME_S))
    return spans


def packs(spans: Sequence[Span]) -> list[list[Span]]:
    """Stretches that are heard together: Whisper costs the same for 2 s as for 30, and gains from context."""
    packed: list[list[Span]] = []
    room_s = 0.0
    for span in spans:
        if span.duration_s > room_s:
            packed.append([])
            room_s = LONGEST_PACK_S
        packed[-1].append(span)
        room_s -= span.duration_s + SILENCE_S
    return packed


def excerpt(samples: np.ndarray, span: Span) -> np.ndarray:
    return samples[round(span.start_s * AUDIO_RATE_HZ) : round(span.end_s * AUDIO_RATE_HZ)]


def joined(samples: np.ndarray, pack: Sequence[Span]) -> np.ndarray:
    silence = np.zeros(round(SILENCE_S * AUDIO_RATE_HZ), np.float32)
    return np.concatenate([part for span in pack for part in (excerpt(samples, span), silence)])


def unpacked(words: Sequence[Word], pack: Sequence[Span]) -> Iterator[Word]:
    """Words of a joined pack, back on the recording's clock."""
    ends_s = list(accumulate(span.duration_s + SILENCE_S for span in pack))
    for word in words:
        # A word's start is stretched back over any silence before it, so its end tells where it belongs.
        n = min(bisect_left(ends_s, word.end_s - 0.01), len(pack) - 1)
        shift_s = pack[n].end_s + SILENCE_S - ends_s[n]
        start_s, end_s = (
            min(max(t + shift_s, pack[n].start_s), pack[n].end_s) for t in (word.start_s, word.end_s)
        )
        yield Word(start_s, end_s, word.text, word.probability)


def lines_of(words: Sequence[Word], probabilities: np.ndarray) -> list[Event]:
    """Sentences and phrases, timed from the onset of the voice. Those that nothing backs are dropped."""
    lines = []
    for phrase in _phrases([_from_onset(word, probabilities) for word in words]):
        start_s, end_s = phrase[0].start_s, phrase[-1].end_s
        text = "".join(word.text for word in phrase).strip()
        heard = probabilities[int(start_s / FRAME_S) : int(end_s / FRAME_S) + 1]
        if re.search(r"\w", text) and _believable(phrase, heard):
            lines.append(Event(id="", start_s=start_s, end_s=end_s, text=text))
    return lines


def _believable(phrase: Sequence[Word], probabilities: np.ndarray) -> bool:
    """The less sure the detector is, the surer Whisper must be. What it invents is short, such as "You"."""
    if (probabilities >= FAINTLY).sum() <= LEAST_VOICED_SHARE * len(probabilities):
        return False
    confidence = sum(word.probability for word in phrase) / len(phrase)
    if surely_speech(probabilities):
        return confidence >= LEAST_WORD_CONFIDENCE
    return confidence >= DOUBTFUL_WORD_CONFIDENCE and len(phrase) >= DOUBTFUL_LEAST_WORDS


def _from_onset(word: Word, probabilities: np.ndarray) -> Word:
    first = int(word.start_s / FRAME_S)
    voiced = runs(probabilities[first : int(word.end_s / FRAME_S) + 1] >= MAYBE)
    if not voiced:
        return word
    onset, _ = max(voiced, key=lambda run: run[1] - run[0])
    return Word(
        min(word.end_s, max(word.start_s, (first + onset) * FRAME_S)), word.end_s, word.text, word.probability
    )


def _phrases(words: Sequence[Word]) -> list[list[Word]]:
    phrases: list[list[Word]] = []
    for word in words:
        if not phrases or _ends_before(phrases[-1], word):
            phrases.append([])
        phrases[-1].append(word)
    return phrases


def _ends_before(phrase: Sequence[Word], word: Word) -> bool:
    last = phrase[-1]
    length_s = last.end_s - phrase[0].start_s
    return (
        _SENTENCE_END.search(last.text) is not None
        or word.start_s - last.end_s >= PAUSE_S
        or length_s >= (LONG_LINE_S if last.text.endswith((",", ";", "，")) else LONGEST_LINE_S)
    )
