"""Chat completions on the wire, with what vLLM, llama.cpp and Ollama each refuse or silently drop."""

import base64
from dataclasses import replace

from .media import see
from .prompt import CHARACTERS_PER_TOKEN, Prompt
from .refusals import Refusal, invalid

_PART_TYPES = {
    "vllm": {"text", "image_url", "input_audio", "audio_url", "video_url"},
    "llamacpp": {"text", "image_url", "input_audio"},
    "ollama": {"text", "image_url", "input_audio"},
}
_VLLM_DEFAULT_FRAMES = 32
_FINISH_REASONS = {"STOP": "stop", "MAX_TOKENS": "length", "PROHIBITED_CONTENT": "content_filter"}


def read_prompt(body, options, totals):
    dialect = options.dialect
    if "unknown" in body["model"]:
        raise Refusal(404, "NotFoundError", f"The model `{body['model']}` does not exist.")
    wire_parts = []
    for message in body["messages"]:
        content = message["content"]
        wire_parts += [{"type": "text", "text": content}] if isinstance(content, str) else content
    kinds = {part["type"] for part in wire_parts}
    if unsupported := kinds - _PART_TYPES[dialect]:
        raise invalid(f"unsupported content[].type: {min(unsupported)}")
    if _hears_video(body) and ("video_url" not in kinds or kinds & {"audio_url", "input_audio"}):
        raise invalid("use_audio_in_video requires as many audio items as video items")
    for name in ("mm_processor_kwargs", "media_io_kwargs"):
        if dialect == "vllm" and body.get(name) and not options.trust_request_mm_kwargs:
            raise invalid(f"Per-request {name} are disabled by default. Use --trust-request-mm-kwargs.")
    prompt = Prompt(
        model=body["model"],
        parts=[_as_taken(_read_part(part, body, totals), options) for part in wire_parts],
        temperature=body.get("temperature", 1.0),
        schema=body.get("response_format", {}).get("json_schema", {}).get("schema"),
        max_output_tokens=body.get("max_completion_tokens") or body.get("max_tokens") or 2**20,
    )
    return _truncated(prompt, ollama_context(options)) if dialect == "ollama" else prompt


def ollama_context(options):
    return options.context_tokens or 4096


def _truncated(prompt, context):
    """Ollama makes a message of each part and drops them from the front. The last loses its start."""
    while prompt.tokens > context and len(prompt.parts) > 1:
        prompt = replace(prompt, parts=prompt.parts[1:])
    if (excess := prompt.tokens - context) > 0:
        prompt = replace(prompt, parts=[prompt.parts[0][CHARACTERS_PER_TOKEN * excess :]])
    return prompt


def _as_taken(part, options):
    """What reaches the model."""
    if isinstance(part, str):
        return part
    if (sense := "picture" if part.has_video else "sound") not in options.senses:
        if options.dialect == "ollama":
            return "[img-0]"
        raise Refusal(500, "server_error", f"{sense} input is not supported - you may need the mmproj")
    if "sound" not in options.senses:
        part = replace(part, has_audio=False, audible=False)
    # What is left out shows as a shorter medium.
    is_video = part.has_video and part.duration_s > 1
    most_s = options.max_video_frames if is_video else options.max_sound_s
    return replace(part, duration_s=min(part.duration_s, most_s or part.duration_s))


def _hears_video(body):
    return body.get("mm_processor_kwargs", {}).get("use_audio_in_video", False)


def _read_part(part, body, totals):
    kind = part["type"]
    if kind == "text":
        return part["text"]
    if kind == "input_audio":
        if part[kind]["format"] not in ("wav", "mp3"):
            raise invalid("input_audio.format must be either 'wav' or 'mp3'")
        mime_type, encoded = f"audio/{part[kind]['format']}", part[kind]["data"]
    else:
        mime_type, _, encoded = part[kind]["url"].removeprefix("data:").partition(";base64,")
    totals.uploaded_bytes += len(encoded)
    seen = see(base64.b64decode(encoded, validate=True), mime_type)
    if kind != "video_url":
        return seen
    if _hears_video(body) and not seen.has_audio:
        raise invalid("use_audio_in_video is set, but the video has no audio track")
    frames = body.get("media_io_kwargs", {}).get("video", {}).get("num_frames", _VLLM_DEFAULT_FRAMES)
    # The frames that vLLM leaves out show as a shorter video.
    seen = replace(seen, duration_s=min(seen.duration_s, frames))
    return seen if _hears_video(body) else replace(seen, has_audio=False, audible=False)


def write_response(call, dialect):
    completion_tokens = call.output_tokens + call.thinking_tokens
    message = {"role": "assistant", "content": call.reply or None}
    return {
        "id": f"chatcmpl-{call.fingerprint:x}",
        "object": "chat.completion",
        "created": 0,
        "model": call.model,
        "system_fingerprint": "fp_ollama" if dialect == "ollama" else None,
        "choices": [{"index": 0, "message": message, "finish_reason": _FINISH_REASONS[call.finish]}],
        "usage": {
            "prompt_tokens": call.input_tokens,
            "completion_tokens": completion_tokens,
            "total_tokens": call.input_tokens + completion_tokens,
            "prompt_tokens_details": {"cached_tokens": call.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": call.thinking_tokens},
        },
    }
