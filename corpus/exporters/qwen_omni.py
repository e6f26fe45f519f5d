"""The two Qwen-Omni models, with the OmniVideo-100K paper's settings for them."""

from dataclasses import dataclass, replace

from ...schemas.settings import Settings
from .limits import Limits

# lmms-eval scores both models under this prompt, so they are trained under it.
SYSTEM_PROMPT = (
    "You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving "
    "auditory and visual inputs, as well as generating text and speech."
)


@dataclass(frozen=True)
class QwenOmni:
    name: str  # Of its files in `configs/`.
    repository: str
    template: str  # LLaMA-Factory's.
    needs_plugin: bool  # LLaMA-Factory's own handling of its sound is wrong.
    lmms_eval_name: str
    learning_rate: str
    pixels: int  # The most in a frame.
    limits: Limits


MODELS = (
    QwenOmni(
        name="qwen2_5_omni_7b",
        repository="Qwen/Qwen2.5-Omni-7B",
        template="qwen2_omni",
        needs_plugin=False,
        lmms_eval_name="qwen2_5_omni",
        learning_rate="1.0e-5",
        pixels=448 * 448,
        # A token covers 28 by 28 pixels of two frames. The feature extractor's `chunk_length` is 300 s.
        limits=Limits(
            "Qwen2.5-Omni", frames=180, sound_s=300, context=32_768, frame_tokens=128, sound_tokens_per_s=25
        ),
    ),
    QwenOmni(
        name="qwen3_omni_30b",
        repository="Qwen/Qwen3-Omni-30B-A3B-Instruct",
        template="qwen3_omni_nothink",
        needs_plugin=True,
        lmms_eval_name="qwen3_omni",
        learning_rate="5.0e-6",
        pixels=256 * 256,
        # A token covers 32 by 32 pixels of two frames.
        limits=Limits("Qwen3-Omni", frames=150, context=65_536, frame_tokens=32, sound_tokens_per_s=13),
    ),
)


def qwen_limits(settings: Settings, *, in_llamafactory: bool = False) -> dict[QwenOmni, Limits]:
    """ms-swift and lmms-eval take an even number of frames, each within the limit on pixels.

    LLaMA-Factory takes any number, and may round a frame's sides up after applying the limit.
    """
    multiple, growth = (1, 1.07) if in_llamafactory else (2, 1)
    return {
        model: replace(limits, frame_multiple=multiple, frame_tokens=limits.frame_tokens * growth)
        for model in MODELS
        for limits in [model.limits.under(settings.export)]
    }
