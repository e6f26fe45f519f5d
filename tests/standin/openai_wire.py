"""Chat completions on the wire, with the media that vLLM, llama.cpp and Ollama each accept."""

import base64
from dataclasses import replace

from .media import see
from .prompt import Prompt
from .refusals import Refusal, invalid

_PART_TYPES = {
    "vllm": {"text", "image_url", "input_audio", "audio_url", "video_url"},
    "llamacpp": {"text", "image_url", "input_audio"},
    "ollama": {"text", "image_url"},
}
_VLLM_DEFAULT_FRAMES = 32
_FINISH_REASONS = {"STOP": "stop", "MAX_TOKENS": "length", "PROHIBITED_CONTENT": "content_filter"}


def read_prompt(body, dialect, totals):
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
    return Prompt(
        model=body["model"],
        parts=[_read_part(part, body, totals) for part in wire_parts],
        schema=body.get("response_format", {}).get("json_schema", {}).get("schema"),
        max_output_tokens=body.get("max_completion_tokens") or body.get("max_tokens") or 2**20,
    )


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


def write_response(call):
    completion_tokens = call.output_tokens + call.thinking_tokens
    message = {"role": "assistant", "content": call.reply or None}
    return {
        "id": f"chatcmpl-{call.fingerprint:x}",
        "object": "chat.completion",
        "created": 0,
        "model": call.model,
        "choices": [{"index": 0, "message": message, "finish_reason": _FINISH_REASONS[call.finish]}],
        "usage": {
            "prompt_tokens": call.input_tokens,
            "completion_tokens": completion_tokens,
            "total_tokens": call.input_tokens + completion_tokens,
            "prompt_tokens_details": {"cached_tokens": call.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": call.thinking_tokens},
        },
    }
