"""Builds Qwen2.5-Omni and Qwen3-Omni with one narrow layer of random weights, under their published names.

    TRAINER_PYTHON tiny_models.py FOLDER

The preprocessor settings, special tokens and rates are the published ones. The tokenizer is ours: one token
for each byte. Neither model has a talker.
"""

import json
import sys
from pathlib import Path

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

WIDTH = 16
PREPROCESSOR = {
    "feature_extractor_type": "WhisperFeatureExtractor",
    "feature_size": 128,
    "hop_length": 160,
    "n_fft": 400,
    "n_samples": 4_800_000,
    "nb_max_frames": 30_000,
    "sampling_rate": 16_000,
    "return_attention_mask": True,
    "image_processor_type": "Qwen2VLImageProcessor",
    "min_pixels": 3136,
    "max_pixels": 12_845_056,
    "merge_size": 2,
    "temporal_patch_size": 2,
}
ROLES = ["image", "video", "audio", "vision_bos", "vision_eos", "audio_bos", "audio_eos"]
CHAT = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}"
    "{{ 'VIDEO' if part.type == 'video' else part.text }}{% endfor %}{% endif %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
TEXT = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 1}
TEXT |= {"num_key_value_heads": 1, "tie_word_embeddings": False}
ROPE = {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [4, 2, 2]}
AUDIO = {"d_model": WIDTH, "encoder_ffn_dim": WIDTH, "output_dim": WIDTH}
AUDIO |= {"encoder_layers": 1, "encoder_attention_heads": 1}
VISION = {"depth": 1, "num_heads": 1, "hidden_size": WIDTH, "intermediate_size": WIDTH}
VISION |= {"out_hidden_size": WIDTH}


def save_processor(folder, names, preprocessor):
    """Returns the id of each special token, by its role, and the size of the vocabulary."""
    folder.mkdir(parents=True, exist_ok=True)
    special = {f"{role}_token": f"<|{name}|>" for role, name in zip(ROLES, names.split(), strict=True)}
    vocabulary = {byte: number for number, byte in enumerate(sorted(ByteLevel.alphabet()))}
    tokenizer = transformers.Qwen2Tokenizer(
        vocab=vocabulary, merges=[], eos_token="<|im_end|>", extra_special_tokens=special
    )
    tokenizer.add_tokens(["<|im_start|>"], special_tokens=True)
    tokenizer.add_tokens(["<think>", "</think>"])
    video = special["vision_bos_token"] + special["video_token"] + special["vision_eos_token"]
    tokenizer.chat_template = CHAT.replace("VIDEO", video)
    tokenizer.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(PREPROCESSOR | preprocessor))
    return {role: tokenizer.convert_tokens_to_ids(special[f"{role}_token"]) for role in ROLES}, len(tokenizer)


def delimiters(ids):
    return {
        f"{medium}_{edge}_token_id": ids[f"{medium}_{role}"]
        for medium in ("audio", "vision")
        for edge, role in (("start", "bos"), ("end", "eos"))
    }


def qwen2_5_omni(folder):
    ids, size = save_processor(
        folder,
        "IMAGE VIDEO AUDIO vision_bos vision_eos audio_bos audio_eos",
        {"processor_class": "Qwen2_5OmniProcessor", "patch_size": 14, "chunk_length": 300}
        | {"image_mean": [0.48145466, 0.4578275, 0.40821073]}
        | {"image_std": [0.26862954, 0.26130258, 0.27577711]},
    )
    thinker = {
        "text_config": TEXT | {"vocab_size": size, "rope_parameters": ROPE},
        "audio_config": AUDIO,
        "vision_config": VISION | {"fullatt_block_indexes": [0]},
        **{f"{medium}_token_index": ids[medium] for medium in ROLES[:3]},
        **delimiters(ids),
    }
    config = transformers.Qwen2_5OmniConfig(thinker_config=thinker, enable_audio_output=False)
    transformers.Qwen2_5OmniForConditionalGeneration(config).save_pretrained(folder)
    torch.save({"Chelsie": {}}, folder / "spk_dict.pt")


def qwen3_omni(folder):
    ids, size = save_processor(
        folder,
        "image_pad video_pad audio_pad vision_start vision_end audio_start audio_end",
        # It has no `chunk_length`, so the feature extractor falls back to 30 s and ignores `n_samples`.
        {"processor_class": "Qwen3OmniMoeProcessor", "patch_size": 16}
        | {"image_mean": [0.5] * 3, "image_std": [0.5] * 3},
    )
    experts = {"num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": WIDTH}
    thinker = {
        "text_config": TEXT | experts | {"vocab_size": size, "rope_parameters": ROPE},
        "audio_config": AUDIO | {"n_window": 50, "n_window_infer": 800, "downsample_hidden_size": 4},
        "vision_config": VISION | {"deepstack_visual_indexes": [0]},
        "position_id_per_seconds": 13,
        **{f"{medium}_token_id": ids[medium] for medium in ROLES[:3]},
        **delimiters(ids),
    }
    config = transformers.Qwen3OmniMoeConfig(thinker_config=thinker, enable_audio_output=False)
    transformers.Qwen3OmniMoeForConditionalGeneration(config).save_pretrained(folder)


if __name__ == "__main__":
    torch.manual_seed(0)
    qwen2_5_omni(Path(sys.argv[1], "Qwen/Qwen2.5-Omni-7B"))
    qwen3_omni(Path(sys.argv[1], "Qwen/Qwen3-Omni-30B-A3B-Instruct"))
