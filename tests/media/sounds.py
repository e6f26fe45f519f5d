"""Compares sounds."""

import wave

import numpy as np

from cluereel.media.proxy import AUDIO_RATE_HZ


def samples_of(path):
    with wave.open(str(path)) as wav:
        return np.frombuffer(wav.readframes(wav.getnframes()), "<i2") / 32768


def likeness(heard, spoken, slack_s=0.07):
    """The best correlation of the two, give or take an encoder's delay."""
    size = min(len(heard), len(spoken))
    heard, spoken, slack = heard[:size], spoken[:size], round(slack_s * AUDIO_RATE_HZ)
    shifted = np.fft.irfft(np.fft.rfft(heard, 2 * size) * np.fft.rfft(spoken, 2 * size).conj())
    return np.abs(np.roll(shifted, slack)[: 2 * slack + 1]).max() / np.sqrt(
        (heard @ heard) * (spoken @ spoken) + 1e-9
    )
