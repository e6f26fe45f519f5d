"""SmolVLM on single frames. Given several at once, it invents what happens between them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoTokenizer

from ...prompts.loader import Prompts
from .captions import confident_part
from .weights import loading, torch_device

MOST_TOKENS = 24
OPENING = "A"  # Begun for it, so that it names the subject and skips "In this image we can see".

# Left to itself it writes "A scene from a movie", which is true and tells nothing.
EVASIONS = ("scene", "screenshot", "movie", "film", "video", "still")


class Captioner:
    """Prepares its own input, because the stock processor needs torchvision."""

    def __init__(self, name: str, device: str) -> None:
        with loading(name, "a SmolVLM model") as folder:
            self._device = torch_device(device)
            native_half = self._device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
            self._dtype = torch.bfloat16 if native_half else torch.float32
            self._tokenizer: Any = AutoTokenizer.from_pretrained(folder)
            self._model: Any = AutoModelForImageTextToText.from_pretrained(folder, dtype=self._dtype)
            self._model.to(self._device)
            config = self._model.config
            self._side = config.vision_config.image_size
            image_tokens = (self._side // config.vision_config.patch_size // config.scale_factor) ** 2
        image = f"<fake_token_around_image><global-img>{'<image>' * image_tokens}<fake_token_around_image>"
        request = Prompts().render("local/caption")
        self._prompt = f"<|im_start|>User:{image}{request}<end_of_utterance>\nAssistant: {OPENING}"
        self._ends = self._tokenizer.convert_tokens_to_ids([".", '."', '".', "<end_of_utterance>"])
        spellings = (self._tokenizer.encode(f" {word}", add_special_tokens=False) for word in EVASIONS)
        self._banned = [tokens[0] for tokens in spellings if len(tokens) == 1]

    @torch.inference_mode()
    def captions(self, frames: Sequence[Image.Image]) -> list[str]:
        """Decoding several frames together costs little more than decoding one."""
        prompts = self._tokenizer([self._prompt] * len(frames), return_tensors="pt", add_special_tokens=False)
        written = self._model.generate(
            **prompts.to(self._device),
            pixel_values=torch.cat([self._pixels(frame) for frame in frames]),
            max_new_tokens=MOST_TOKENS,
            do_sample=False,
            eos_token_id=self._ends,
            suppress_tokens=self._banned,
            output_scores=True,
            return_dict_in_generate=True,
        )
        scores = self._model.compute_transition_scores(
            written.sequences, written.scores, normalize_logits=True
        )
        tokens = written.sequences[:, -scores.shape[1] :]
        return [self._caption(*row) for row in zip(tokens.tolist(), scores.exp().tolist(), strict=True)]

    def _pixels(self, frame: Image.Image) -> torch.Tensor:
        tile = np.array(frame.resize((self._side, self._side), Image.Resampling.LANCZOS))
        return (torch.from_numpy(tile).permute(2, 0, 1) / 127.5 - 1)[None, None].to(self._device, self._dtype)

    def _caption(self, tokens: list[int], probabilities: list[float]) -> str:
        pieces = [(OPENING, 1.0)]
        for token, probability in zip(tokens, probabilities, strict=True):
            if token in self._ends:
                return confident_part([*pieces, (".", 1.0)])
            pieces.append((self._tokenizer.decode([token]), probability))
        return confident_part(pieces)
