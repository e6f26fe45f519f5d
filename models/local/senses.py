"""What the local models hear and see in a stretch of video."""

from collections import OrderedDict
from collections.abc import Hashable, Sequence
from functools import partial
from hashlib import sha256
from typing import Generic, TypeVar

import numpy as np

from ...media.proxy import AUDIO_RATE_HZ, audio_samples, read_frames
from ...schemas.errors import VideoError
from ...schemas.requests import Media
from ...schemas.script import Event, Span
from ...schemas.settings.local import LocalSettings
from ..backend import MediaLoader
from . import speech, worker
from .captions import BLANK, in_sequence
from .key_frames import Thumbnails, without_bars
from .sounds import audible_spans, sound_log
from .worker import on_worker

T = TypeVar("T")
FRAMES_AT_ONCE = 8
WHISPER_TAG_S = 10.0
TAGGER_S = 5.0


class _Recent(Generic[T], OrderedDict[Hashable, T]):
    """Forgets its oldest entries, so that a night's run does not grow."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def keep(self, key: Hashable, value: T) -> T:
        self[key] = value
        if len(self) > self._most:
            self.popitem(last=False)
        return value


class Senses:
    """Stages that look at the same frame or sound share the work. One call at a time."""

    def __init__(self, settings: LocalSettings, load_media: MediaLoader) -> None:
        self._settings = settings
        self._load_media = load_media
        self._captions: _Recent[str] = _Recent(20_000)
        self._transcripts: _Recent[tuple[list[Event], str | None]] = _Recent(64)
        self._sounds: _Recent[list[Event]] = _Recent(64)

    async def lines(self, media: Media, model: str) -> tuple[list[Event], str | None]:
        """The spoken lines, and their language."""
        if (key := (model, _sound_of(media))) in self._transcripts:
            return self._transcripts[key]
        samples, probabilities = await self._listen(media)
        packs = speech.packs(speech.speech_spans(probabilities))
        words: list[speech.Word] = []
        language = None
        # The most speech first, since that pack settles the language.
        for pack in sorted(packs, key=lambda pack: -sum(span.duration_s for span in pack)):
            heard, language = await on_worker(
                partial(self._words, model, speech.joined(samples, pack), language)
            )
            words += speech.unpacked(heard, pack)
        lines = speech.lines_of(sorted(words, key=lambda word: word.start_s), probabilities)
        return self._transcripts.keep(key, (lines, language if lines else None))

    async def sounds(self, media: Media, model: str) -> list[Event]:
        if (key := (model, _sound_of(media))) in self._sounds:
            return self._sounds[key]
        samples, probabilities = await self._listen(media)
        if self._settings.sound_tagger:
            spans = audible_spans(samples, TAGGER_S)
        else:
            spans = audible_spans(samples, WHISPER_TAG_S, outside=speech.speech_spans(probabilities))
        tagged = [
            (span, tag)
            for span in spans
            for tag in await on_worker(partial(self._tags, model, speech.excerpt(samples, span)))
        ]
        return self._sounds.keep(key, sound_log(tagged))

    async def shots(self, media: Media, model: str, spans: Sequence[Span] | None = None) -> list[Event]:
        """A description of each span, or without spans of each take that the frames themselves suggest."""
        clip = (await self._load_media(media.model_copy(update={"kind": "visual"}))).data
        thumbnails = await on_worker(lambda: Thumbnails(read_frames(clip)))
        takes = (
            thumbnails.takes() if spans is None else [range(round(s.start_s), round(s.end_s)) for s in spans]
        )
        chosen = [thumbnails.key_frames(take) for take in takes]
        seconds = sorted({second for frames in chosen for second in frames})
        keys = await on_worker(
            lambda: [(model, sha256(f.tobytes()).digest()) for f in read_frames(clip, seconds)]
        )
        captions = {key: self._captions[key] for key in keys if key in self._captions}
        new = list(
            {key: second for key, second in zip(keys, seconds, strict=True) if key not in captions}.items()
        )
        for first in range(0, len(new), FRAMES_AT_ONCE):
            batch = dict(new[first : first + FRAMES_AT_ONCE])
            written = await on_worker(partial(self._caption, model, clip, [*batch.values()]))
            captions |= {
                key: self._captions.keep(key, text) for key, text in zip(batch, written, strict=True)
            }
        at = {second: captions[key] for second, key in zip(seconds, keys, strict=True)}
        return [
            Event(
                id="",
                start_s=take.start,
                end_s=take.stop,
                text=in_sequence([at[s] for s in frames] or [BLANK]),
            )
            for take, frames in zip(takes, chosen, strict=True)
        ]

    async def _listen(self, media: Media) -> tuple[np.ndarray, np.ndarray]:
        try:
            clip = (await self._load_media(_sound_of(media))).data
        except VideoError as error:
            if error.cause != "no_audio":
                raise
            return np.zeros(0, np.float32), np.zeros(0)
        samples = (await on_worker(partial(audio_samples, clip)))[: round(media.duration_s * AUDIO_RATE_HZ)]
        return samples, await on_worker(partial(speech.speech_probabilities, samples))

    def _words(self, model: str, samples: np.ndarray, language: str | None) -> tuple[list[speech.Word], str]:
        return worker.whisper(model, self._settings.device).words(samples, language)

    def _tags(self, model: str, samples: np.ndarray) -> list[str]:
        local = self._settings
        if local.sound_tagger:
            return worker.tagger(local.sound_tagger, local.device).tags(samples, local.sound_threshold)
        tag = worker.whisper(model, local.device).tag(samples)
        return [tag] if tag else []

    def _caption(self, model: str, clip: bytes, seconds: Sequence[int]) -> list[str]:
        frames = [without_bars(frame) for frame in read_frames(clip, seconds)]
        return worker.captioner(model, self._settings.device).captions(frames)


def _sound_of(media: Media) -> Media:
    return media.model_copy(update={"kind": "audio"})
