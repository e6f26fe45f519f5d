"""How the stand-in behaves. Each field is also a flag of `python -m tests.standin`."""

from dataclasses import dataclass


@dataclass
class Options:
    """Any field may be changed while the server runs."""

    latency_s: float = 0.0
    thinking_tokens: int = 0  # Spent before each answer, out of its output limit.
    # Quotas hold for each model apart. Zero is no limit.
    window_s: float = 60.0
    requests_per_window: int = 0
    tokens_per_window: int = 0
    requests_per_day: int = 0
    # The share of model calls that meet one of `fault_kinds`. The default kinds are all unbilled.
    fault_rate: float = 0.0
    fault_kinds: str = "500,503,429,reset"
    seed: int = 0
    processing_s: float = 0.0  # How long an uploaded video stays in PROCESSING.
    file_life_s: float = 48 * 3600.0
    storage_bytes: int = 20 * 2**30
    batch_s: float = 0.0  # How long a Batch job waits before it runs.
    context_tokens: int = 0  # Zero is the default: 4,096 for Ollama, else 1,048,576.
    dialect: str = "vllm"  # Which OpenAI-compatible server it imitates: vllm, llamacpp or ollama.
    senses: str = "picture,sound"  # What its model takes. llama.cpp refuses the rest; Ollama ignores it.
    max_sound_s: float = 0.0  # Its model ignores sound past this. Zero is no limit.
    trust_request_mm_kwargs: int = 0  # 1 is vLLM's flag of that name.
    max_video_frames: int = 0  # vLLM loads no more, whatever a request asks for. Zero is no limit.
    keep: int = 2000  # How many calls the log holds. Totals count all of them.
