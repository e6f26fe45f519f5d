"""An AudioSet classifier, such as the Audio Spectrogram Transformer."""

import re

import numpy as np
import torch
from transformers import AutoFeatureExtractor, AutoModelForAudioClassification

from ...media.proxy import AUDIO_RATE_HZ
from .weights import loading, torch_device

MOST_TAGS = 2
# Speech belongs to the transcript, and these others describe the recording rather than an event.
_NOT_A_SOUND = re.compile(r"speech|conversation|narration|silence|^inside|^outside", re.IGNORECASE)


class Tagger:
    def __init__(self, name: str, device: str) -> None:
        with loading(name, "a sound tagger (local.sound_tagger)") as folder:
            self._features = AutoFeatureExtractor.from_pretrained(folder)
            self._model = AutoModelForAudioClassification.from_pretrained(folder).to(torch_device(device))

    @torch.inference_mode()
    def tags(self, samples: np.ndarray, threshold: float) -> list[str]:
        inputs = self._features(samples, sampling_rate=AUDIO_RATE_HZ, return_tensors="pt")
        confidences = self._model(**inputs.to(self._model.device)).logits[0].sigmoid()
        ranked = confidences.argsort(descending=True)[: int((confidences >= threshold).sum())]
        labels = (self._model.config.id2label[n] for n in ranked.tolist())
        return [label for label in labels if not _NOT_A_SOUND.search(label)][:MOST_TAGS]
