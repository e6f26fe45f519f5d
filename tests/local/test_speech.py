"""What is done around Whisper: where it listens, and which of its words are believed."""

import numpy as np
import pytest

from cluereel.models.local import speech
from cluereel.models.local.speech import FRAME_S, Word
from cluereel.schemas.script import Span


def detector(*voiced, seconds=60, level=0.9):
    probabilities = np.zeros(round(seconds / FRAME_S))
    for start_s, end_s in voiced:
        probabilities[round(start_s / FRAME_S) : round(end_s / FRAME_S)] = level
    return probabilities


def said(text, start_s, probability=0.9):
    words = enumerate(text.split())
    return [Word(start_s + n * 0.3, start_s + (n + 1) * 0.3, f" {word}", probability) for n, word in words]


def test_a_monologue_is_cut_into_stretches_that_whisper_hears_whole():
    spans = speech.speech_spans(detector((1, 99), seconds=100))
    assert max(span.duration_s for span in spans) <= speech.LONGEST_PACK_S
    assert sum(span.duration_s for span in spans) == pytest.approx(99, abs=0.2)


def test_words_of_a_pack_return_to_the_recordings_clock():
    pack = [Span(start_s=10, end_s=12), Span(start_s=40, end_s=43)]
    heard = [Word(0.5, 1.0, " one", 1), Word(3.3, 3.8, " two", 1)]
    assert [word.start_s for word in speech.unpacked(heard, pack)] == pytest.approx([10.5, 41.0])


def test_lines_end_at_sentences_but_not_at_titles():
    lines = speech.lines_of(said("Ask Dr. Lane. She knows.", 2), detector((2, 4)))
    assert [line.text for line in lines] == ["Ask Dr. Lane.", "She knows."]


@pytest.mark.parametrize(
    ("text", "level", "kept"),
    [("You", 0, False), ("You", 0.55, False), ("You", 0.9, True), ("I am looking for it", 0.55, True)],
)
def test_the_fainter_the_voice_the_more_whisper_must_show(text, level, kept):
    assert bool(speech.lines_of(said(text, 2), detector((2, 4), level=level))) == kept
