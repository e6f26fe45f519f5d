"""An instruction-tuned T5 that answers from a few sentences."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from ...prompts.loader import Prompts
from ...schemas.judging import LETTERS
from .weights import loading, torch_device

MOST_INPUT_TOKENS = 512
MOST_ANSWER_TOKENS = 32


class Reader:
    def __init__(self, name: str, device: str) -> None:
        with loading(name, "a text-to-text model such as FLAN-T5") as folder:
            # An overlong prompt loses the start of its context, never its question.
            self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, truncation_side="left")
            self._model: Any = AutoModelForSeq2SeqLM.from_pretrained(folder).to(torch_device(device))
        self._prompts = Prompts()
        # The gate asks again with the options rotated, which `choose` has already tried.
        self._shares = lru_cache(maxsize=1024)(self._shares)

    def choose(self, context: Sequence[str], question: str, options: Sequence[str]) -> list[float]:
        """Each option's probability, averaged over every rotation so that position counts for nothing."""
        ordered = sorted(options)
        rotations = [ordered[n:] + ordered[:n] for n in range(len(ordered))]
        facts = {"context": context, "question": question}
        prompts = (
            self._prompts.render("local/choose", **facts, options=zip(LETTERS, turn, strict=False))
            for turn in rotations
        )
        shares = self._shares(tuple(prompts), tuple(LETTERS[: len(options)]))
        return [
            sum(row[turn.index(option)] for row, turn in zip(shares, rotations, strict=True)) / len(rotations)
            for option in options
        ]

    @torch.inference_mode()
    def answer(self, context: Sequence[str], question: str) -> str:
        """Empty where the context does not tell."""
        prompt = self._prompts.render("local/answer", context=context, question=question)
        written = self._model.generate(**self._encoded([prompt]), max_new_tokens=MOST_ANSWER_TOKENS)
        text = self._tokenizer.decode(written[0], skip_special_tokens=True).strip()
        return "" if "unanswerable" in text.casefold() else text

    def entails(self, premise: str, hypothesis: str) -> float:
        prompt = self._prompts.render("local/entails", premise=premise, hypothesis=hypothesis)
        return self._shares((prompt,), ("yes", "no"))[0][0]

    @torch.inference_mode()
    def _shares(self, prompts: tuple[str, ...], replies: tuple[str, ...]) -> list[list[float]]:
        """For each prompt, how its first token's probability divides among the one-token replies."""
        start = torch.full((len(prompts), 1), self._model.generation_config.decoder_start_token_id)
        logits = self._model(**self._encoded(prompts), decoder_input_ids=start.to(self._model.device)).logits
        tokens = [self._tokenizer(reply, add_special_tokens=False).input_ids[0] for reply in replies]
        return logits[:, 0, tokens].float().softmax(-1).tolist()

    def _encoded(self, prompts: Sequence[str]) -> Any:
        # T5's vocabulary has neither curly quotation marks nor arrows.
        plain = [prompt.translate(str.maketrans({"“": '"', "”": '"', "→": ","})) for prompt in prompts]
        encoded = self._tokenizer(
            plain, return_tensors="pt", padding=True, truncation=True, max_length=MOST_INPUT_TOKENS
        )
        return encoded.to(self._model.device)
