"""Reads back, from what the observer saved, which moments of its video a row brought to the model."""

import math

import numpy as np

from . import clock


class Observed:
    def __init__(self, path, tokenizer):
        self._saved, self._tokenizer = dict(np.load(path)), tokenizer
        self.text = self._decode(tokens := self._saved["tokens"])
        self.tokens, self.pixels = len(tokens), int(self._saved["pixels"])
        self._video_at = np.flatnonzero(np.isin(tokens, self._ids("VIDEO", "video_pad")))
        self._sound_at = np.flatnonzero(np.isin(tokens, self._ids("AUDIO", "audio_pad")))
        self.frames_s = clock.frame_times_s(self._saved["frames"])
        features = self._saved.get("sound", np.zeros((128, 0)))
        self.sound_s, self.seconds = features.shape[1] / 100, clock.sound_seconds(features)
        self.is_muted = bool((self.seconds < 0).all())

    @property
    def trained_on(self):
        """The text that the loss fell on, or None when scoring."""
        return self._decode(self._saved["targets"]) if "targets" in self._saved else None

    def covers(self, evidence, first_s):
        """Every second of a sound, and at least one frame of a sight."""
        start_s, end_s = first_s + evidence.start_s, first_s + evidence.end_s
        if evidence.modality == "audio":
            return set(range(math.floor(start_s), math.ceil(end_s))) <= set(self.seconds)
        return any((start_s < self.frames_s + 1 / clock.FPS) & (self.frames_s <= end_s))

    def out_of_step_s(self):
        """The widest gap between a pair of frames and the sound next to it, or at its position in time."""
        positions = self._saved["positions"]
        pairs_at = self._video_at.reshape(len(self.frames_s) // 2, -1)[:, 0]
        beside = np.searchsorted(self._sound_at, pairs_at)
        at_position = np.searchsorted(positions[self._sound_at], positions[pairs_at])
        into_s = np.stack([beside, at_position]) * self.sound_s / len(self._sound_at)
        whole = np.minimum(into_s.astype(int), len(self.seconds) - 1)
        return float(abs(self.seconds[whole] + into_s - whole - self.frames_s[::2]).max())

    def changed_from(self, other):
        """The shares of the sound's and of the picture's embeddings that differ from the other row's."""
        ours, theirs = self._saved["embeddings"], other._saved["embeddings"]
        return tuple(float((ours[at] != theirs[at]).any(1).mean()) for at in (self._sound_at, self._video_at))

    def _ids(self, *names):
        return [found for name in names if (found := self._tokenizer.token_to_id(f"<|{name}|>")) is not None]

    def _decode(self, tokens):
        return self._tokenizer.decode(tokens.tolist(), skip_special_tokens=False)
