"""Requests and replies in Gemini's own JSON, which direct calls and Batch files share."""

from collections.abc import Mapping
from typing import Any, Literal

from ...schemas.errors import UsageError
from ...schemas.requests import Media, Reply, Request, Usage

Json = dict[str, Any]

_MAX_OUTPUT_TOKENS = 65_536
_PLAIN_KEYWORDS = {
    *("type", "format", "title", "description", "enum", "required"),
    *("minItems", "maxItems", "minimum", "maximum"),
}
_BLOCKS = {
    *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR"),
    *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION", "ESCALATION", "PUP_LIMITED_DISABLED"),
}
_CUT_OFFS = {"MAX_TOKENS", "CONTINUATION"}


def generation_config(request: Request) -> Json:
    """No sampling settings: current models ignore them, and later ones are to refuse them."""
    binding = request.binding
    config = {
        "responseMimeType": "application/json",
        "responseJsonSchema": supported_schema(request.reply_schema),
        "maxOutputTokens": min(request.max_output_tokens + binding.thinking_tokens, _MAX_OUTPUT_TOKENS),
    }
    if binding.thinking:
        config["thinkingConfig"] = {"thinkingLevel": binding.thinking.upper()}
    return config


def media_in(request: Request) -> list[Media]:
    return [part for part in request.parts if isinstance(part, Media)]


def contents(request: Request, media_parts: Mapping[Media, Json]) -> list[Json]:
    videos, most = sum(media.kind != "audio" for media in media_in(request)), request.binding.can.max_videos
    if most and videos > most:
        raise UsageError(
            f"Gemini takes {most} videos a request, and {request.stage} has {videos}. "
            "Lower script.segments_per_request."
        )
    parts = [{"text": part} if isinstance(part, str) else media_parts[part] for part in request.parts if part]
    return [{"role": "user", "parts": parts}]


def media_part(source: Literal["fileData", "inlineData"], mime_type: str, **content: Any) -> Json:
    part: Json = {source: {"mimeType": mime_type, **content}}
    if mime_type.startswith("video/"):
        part["mediaProcessing"] = "STATIC"  # Otherwise the model may choose what to watch, and the cost.
    return part


def supported_schema(schema: Any) -> Any:
    """Without the keywords that Gemini lacks. Replies are validated against the whole schema later."""
    if not isinstance(schema, dict):
        return schema
    kept: Json = {}
    for keyword, value in schema.items():
        if "$ref" in schema and not keyword.startswith("$"):
            continue
        if keyword in ("properties", "$defs"):
            kept[keyword] = {name: supported_schema(child) for name, child in value.items()}
        elif keyword in ("anyOf", "oneOf", "prefixItems"):
            kept[keyword] = [supported_schema(child) for child in value]
        elif keyword in ("items", "additionalProperties"):
            kept[keyword] = supported_schema(value)
        elif keyword == "const" and not isinstance(value, bool):
            kept["enum"] = [value]
        elif keyword in _PLAIN_KEYWORDS or keyword == "$ref":
            kept[keyword] = value
    return kept


def read_reply(body: Json, tier: Literal["standard", "flex", "batch"]) -> Reply:
    """Any field may be absent, even with HTTP 200."""
    candidate = (body.get("candidates") or [{}])[0]
    parts = candidate.get("content", {}).get("parts", [])
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    block = body.get("promptFeedback", {}).get("blockReason")
    reason = block or candidate.get("finishReason", "")
    if block or reason in _BLOCKS:
        finish = "blocked"
    elif reason in _CUT_OFFS:
        finish = "cut_off"
    else:
        finish = "complete" if text.strip() else "empty"
    counts = body.get("usageMetadata", {})
    served_as = counts.get("serviceTier") or counts.get("trafficType")
    if tier == "flex" and served_as and "flex" not in served_as.lower():
        tier = "standard"
    return Reply(
        text=text,
        finish=finish,
        detail=reason,
        usage=Usage(
            input_tokens=counts.get("promptTokenCount", 0),
            cached_tokens=counts.get("cachedContentTokenCount", 0),
            output_tokens=counts.get("candidatesTokenCount", 0),
            thinking_tokens=counts.get("thoughtsTokenCount", 0),
        ),
        model_version=body.get("modelVersion", ""),
        tier=tier,
    )
