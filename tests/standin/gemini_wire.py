"""generateContent on the wire: what Gemini accepts, and the shape of what it returns."""

import base64
import re
from dataclasses import replace

from .media import see
from .meter import PRICES
from .prompt import Prompt
from .refusals import invalid, unknown_model

MAX_OUTPUT_TOKENS = 65_536
_MAX_VIDEOS = 10
_HIGH_TOKENS_PER_FRAME = 280
_SCHEMA_KEYWORDS = {
    *("$id", "$defs", "$ref", "$anchor", "type", "format", "title", "description", "enum", "items"),
    *("prefixItems", "minItems", "maxItems", "minimum", "maximum", "anyOf", "oneOf", "properties"),
    *("additionalProperties", "required", "propertyOrdering"),
}
# Gemini's bound is not published. This one refuses what users report: long arrays nested in long arrays.
_MAX_SCHEMA_STATES = 10_000


def fields(message, known):
    """Protobuf's JSON takes camelCase and snake_case alike, and no unknown name."""
    found = {re.sub(r"_(\w)", lambda m: m[1].upper(), name): value for name, value in message.items()}
    if unknown := found.keys() - set(known.split()):
        raise invalid(f'Invalid JSON payload received. Unknown name "{min(unknown)}": Cannot find field.')
    return found


def check_model(model):
    if model not in PRICES:
        raise unknown_model(model)


def check_version(version, model, body):
    """The Developer API's stable version has neither previews nor the newer fields."""
    if version != "v1":
        return
    if "-preview" in model:
        raise unknown_model(model)
    for part in (part for content in body.get("contents", []) for part in content.get("parts", [])):
        fields(part, "text inlineData fileData videoMetadata mediaResolution")


def read_prompt(model, body, files, totals):
    """`files` is None on Vertex, which has no Files API."""
    check_model(model)
    body = fields(body, "model contents systemInstruction generationConfig safetySettings serviceTier labels")
    config = fields(
        body.get("generationConfig", {}),
        "responseMimeType responseSchema responseJsonSchema maxOutputTokens thinkingConfig "
        "mediaResolution temperature topP topK seed candidateCount stopSequences",
    )
    _check_config(model, config)
    contents = [body.get("systemInstruction", {}), *body.get("contents", [])]
    parts = [
        _read_part(part, config, files, totals) for content in contents for part in content.get("parts", [])
    ]
    if not any(parts):
        raise invalid("* GenerateContentRequest.contents: contents is not specified")
    if sum(not isinstance(part, str) and part.has_video for part in parts) > _MAX_VIDEOS:
        raise invalid(f"Please use fewer than {_MAX_VIDEOS} videos in your request to this model.")
    return Prompt(
        model=model,
        parts=parts,
        schema=config.get("responseJsonSchema") or config.get("responseSchema"),
        max_output_tokens=config.get("maxOutputTokens", MAX_OUTPUT_TOKENS),
        tier="flex" if files is not None and body.get("serviceTier") == "flex" else "standard",
    )


def _check_config(model, config):
    schemas = config.keys() & {"responseSchema", "responseJsonSchema"}
    if len(schemas) > 1 or (schemas and config.get("responseMimeType") != "application/json"):
        raise invalid("Set one response schema, together with the response mime type 'application/json'.")
    schema = config.get("responseJsonSchema", {})
    if _count_states(schema, schema.get("$defs", {}), ()) > _MAX_SCHEMA_STATES:
        raise invalid("The specified schema produces a constraint that has too many states for serving.")
    if not 0 < config.get("maxOutputTokens", 1) <= MAX_OUTPUT_TOKENS:
        raise invalid(f"The supported range of maxOutputTokens is from 1 to {MAX_OUTPUT_TOKENS}.")
    thinking = fields(config.get("thinkingConfig", {}), "thinkingLevel thinkingBudget includeThoughts")
    if "-pro" in model and thinking.get("thinkingLevel", "").upper() == "MINIMAL":
        raise invalid("Thinking level MINIMAL is not supported for this model.")


def _count_states(schema, definitions, within):
    """Also refuses the keywords that Gemini does not support."""
    if not isinstance(schema, dict):
        return 0
    if unsupported := schema.keys() - _SCHEMA_KEYWORDS:
        raise invalid(f"response_json_schema: unsupported keyword {min(unsupported)}")
    if reference := schema.get("$ref"):
        name = reference.rpartition("/")[2]
        if name not in definitions or not all(keyword.startswith("$") for keyword in schema):
            raise invalid(f"response_json_schema: {reference} is undefined or has other properties beside it")
        return 0 if name in within else _count_states(definitions[name], definitions, (*within, name))
    children = [
        *schema.get("properties", {}).values(),
        *(child for keyword in ("anyOf", "oneOf", "prefixItems") for child in schema.get(keyword, [])),
        schema.get("items"),
        schema.get("additionalProperties"),
    ]
    inner = sum(_count_states(child, definitions, within) for child in children)
    return 1 + len(schema.get("enum", [])) + inner * schema.get("maxItems", 1)


def _read_part(part, config, files, totals):
    part = fields(part, "text inlineData fileData videoMetadata mediaProcessing mediaResolution")
    if "inlineData" in part:
        blob = fields(part["inlineData"], "data mimeType displayName")
        totals.uploaded_bytes += len(blob["data"])
        seen = see(base64.urlsafe_b64decode(blob["data"]), blob.get("mimeType"))
    elif "fileData" in part:
        uri = fields(part["fileData"], "fileUri mimeType")["fileUri"]
        if files is None or "/files/" not in uri:
            raise invalid(f"Unsupported file uri: {uri}")
        seen = files.medium(uri.rpartition("/")[2])
    else:
        return part.get("text", "")
    if "HIGH" in str(part.get("mediaResolution") or config.get("mediaResolution")):
        seen = replace(seen, tokens_per_frame=_HIGH_TOKENS_PER_FRAME)
    return _sampled(seen, part["videoMetadata"]) if "videoMetadata" in part else seen


def _sampled(seen, metadata):
    metadata = fields(metadata, "startOffset endOffset fps")
    start_s = float(metadata.get("startOffset", "0s").removesuffix("s"))
    end_s = min(seen.duration_s, float(metadata.get("endOffset", "infs").removesuffix("s")))
    fps = metadata.get("fps", 1)
    if not (0 <= start_s < end_s and 0 < fps <= 24):
        raise invalid("Request contains an invalid argument.")
    return replace(seen, duration_s=end_s - start_s, fps=fps, digest=f"{seen.digest} {start_s} {end_s} {fps}")


def write_response(prompt, call, *, vertex=False):
    counts = {
        "promptTokenCount": call.input_tokens,
        "cachedContentTokenCount": call.cached_tokens,
        "candidatesTokenCount": call.output_tokens,
        "thoughtsTokenCount": call.thinking_tokens,
        "totalTokenCount": call.input_tokens + call.output_tokens + call.thinking_tokens,
    }
    usage = {name: count for name, count in counts.items() if count}
    usage["promptTokensDetails"] = [
        {"modality": modality, "tokenCount": count}
        for modality, count in prompt.tokens_by_modality.items()
        if count
    ]
    if vertex:
        usage["trafficType"] = "ON_DEMAND_FLEX" if call.tier == "flex" else "ON_DEMAND"
    else:
        usage["serviceTier"] = "flex" if call.tier == "flex" else "standard"  # Batch, too, says standard.
    response = {"usageMetadata": usage, "modelVersion": call.model, "responseId": f"{call.fingerprint:x}"}
    if call.finish == "PROHIBITED_CONTENT":
        return {**response, "promptFeedback": {"blockReason": call.finish}}
    content = {"role": "model", **({"parts": [{"text": call.reply}]} if call.reply else {})}
    return {**response, "candidates": [{"content": content, "finishReason": call.finish, "index": 0}]}
