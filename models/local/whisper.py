"""Whisper, run by CTranslate2, which is twice as fast on a CPU as the published weights in PyTorch."""

import os
import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import platformdirs
from ctranslate2.converters import TransformersConverter
from faster_whisper import WhisperModel

from ...media.proxy import AUDIO_RATE_HZ
from ...schemas.digest import digest
from .speech import Word
from .weights import loading, say, torch_device

_TAG = re.compile(r"\s*[\[(*]([^\])*]{3,40})[\])*]")
_NOT_A_SOUND = re.compile(r"blank|silen|audible|audio|speak|speech|language|pause|indistinct", re.IGNORECASE)


class Whisper:
    def __init__(self, name: str, device: str) -> None:
        with loading(name, "a Whisper model") as folder:
            self._model = _open(_converted(folder), device)

    def words(self, samples: np.ndarray, language: str | None) -> tuple[list[Word], str]:
        """What is said in at most 30 s, and in which language."""
        segments, found = self._model.transcribe(
            samples,
            language=language,
            word_timestamps=True,
            condition_on_previous_text=False,
            temperature=[0.0, 0.2, 0.4],  # Above zero only when it gets stuck in a loop.
            log_prob_threshold=None,
            no_speech_threshold=None,  # The speech detector has already decided.
        )
        heard = (word for segment in segments for word in segment.words or ())
        return [Word(float(w.start), float(w.end), w.word, w.probability) for w in heard], found.language

    def tag(self, samples: np.ndarray) -> str | None:
        """The subtitle it would give a stretch without speech, such as `Music`."""
        segments, _ = self._model.transcribe(
            samples,
            language="en",
            beam_size=1,
            temperature=0,
            suppress_tokens=[],
            no_speech_threshold=None,
            max_new_tokens=16,
        )
        tag = _TAG.match(next((segment.text for segment in segments), ""))
        return None if not tag or _NOT_A_SOUND.search(tag[1]) else tag[1].strip().capitalize()


def _converted(folder: Path) -> Path:
    if (folder / "model.bin").exists():
        return folder
    weights = [(str(file.resolve()), file.stat().st_mtime) for file in sorted(folder.glob("*.safetensors"))]
    target = platformdirs.user_cache_path("cluereel", ensure_exists=True) / f"whisper-{digest(weights)}"
    if not target.exists():
        with TemporaryDirectory(dir=target.parent) as scratch:
            converter = TransformersConverter(
                str(folder), copy_files=["tokenizer.json", "preprocessor_config.json"]
            )
            staged = Path(converter.convert(f"{scratch}/model", quantization="int8"))
            with suppress(OSError):  # Another worker finished first.
                staged.rename(target)
    return target


def _open(folder: Path, device: str) -> WhisperModel:
    if torch_device(device) == "cuda":
        try:
            model = WhisperModel(str(folder), device="cuda", compute_type="auto")
            # CTranslate2 looks for its CUDA libraries only on first use, and they may not be PyTorch's.
            model.encode(model.feature_extractor(np.zeros(AUDIO_RATE_HZ, np.float32)))
            return model
        except (RuntimeError, ValueError) as error:
            say(f"Whisper runs on the CPU, because CTranslate2 cannot use the GPU: {error}")
    return WhisperModel(
        str(folder), device="cpu", compute_type="int8", cpu_threads=min(8, os.cpu_count() or 1)
    )
