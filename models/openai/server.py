"""Any server that speaks OpenAI's chat completions: vLLM, llama.cpp, Ollama or a hosted one."""

import asyncio
import json
import os
import re
from dataclasses import dataclass

import openai

from ...schemas.errors import Paused, UsageError, VideoError
from ...schemas.requests import Media, Reply, Request, Usage
from ...schemas.settings import Settings
from ..backend import MediaLoader, RateLimited, Transient
from ..connections import allow_many_connections, redact
from .media import Json, chat_content, text_part

_OPENAI_URL = "https://api.openai.com/v1"
_TIMEOUT_S = 600.0
_CONNECT_TIMEOUT_S = 10.0
_TOO_LONG = re.compile(
    r"context (length|size|window)|maximum model length|too (long|large)|at most \d+", re.I
)
_UNSUPPORTED = re.compile(
    r"not support|unsupported|not a multimodal|mmproj|invalid message format|at most 0|unrecognized", re.I
)
# Left in the text by servers that run a reasoning model without a parser, or that ignore the schema.
_WRAPPED = re.compile(r"\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?(.*)```\s*|(.*))", re.DOTALL)


@dataclass(frozen=True)
class _Server:
    client: openai.AsyncOpenAI
    url: str
    key: str
    key_variable: str
    headers: dict[str, openai.Omit]
    slots: asyncio.Semaphore


class Servers:
    def __init__(self, settings: Settings, load_media: MediaLoader) -> None:
        self._timeout_s = settings.spend.timeout_s or _TIMEOUT_S
        self._load_media = load_media
        self._servers: dict[tuple[str, str | None], _Server] = {}
        self._slots: dict[str, asyncio.Semaphore] = {}
        allow_many_connections()

    async def generate(self, request: Request) -> Reply:
        server = self._server(request)
        # Queueing here, before the media is cut and the clock starts, keeps a slow server from timing out.
        async with server.slots:
            body = await self._body(request, server)
            try:
                async with asyncio.timeout(self._timeout_s):
                    response = await server.client.chat.completions.with_raw_response.create(
                        model=str(request.binding.name),
                        messages=body.pop("messages"),
                        extra_body=body,
                        extra_headers=server.headers,
                    )
            except openai.APIStatusError as error:
                raise _classify(error, request, server) from None
            except TimeoutError:
                message = f"{server.url} gave no answer within {self._timeout_s:g} s."
                raise Transient(message, maybe_billed=True) from None
            except openai.APIConnectionError as error:
                cause = error.__cause__ or error
                message = f"Could not reach {server.url}: {redact(repr(cause), server.key)}"
                raise Transient(
                    message, maybe_billed=not type(cause).__name__.startswith("Connect")
                ) from None
        try:
            return _read_reply(json.loads(response.text))
        except (ValueError, LookupError, TypeError):
            message = f"{server.url} sent no chat completion: {redact(response.text, server.key)}"
            raise Transient(message, maybe_billed=True) from None

    async def close(self) -> None:
        for server in self._servers.values():
            await server.client.close()

    async def _body(self, request: Request, server: _Server) -> Json:
        binding = request.binding
        blobs = {part: await self._load_media(part) for part in request.parts if isinstance(part, Media)}
        parts, media_fields = await asyncio.to_thread(chat_content, request, blobs)
        # Local servers enforce the schema without showing it to the model.
        parts.append(text_part(json.dumps({"reply_in_json_schema": request.reply_schema})))
        content = parts if blobs else "\n\n".join(part["text"] for part in parts)
        schema = {"name": "reply", "schema": request.reply_schema}
        # OpenAI refuses the older name, and Ollama ignores the newer.
        limit = "max_completion_tokens" if server.url == _OPENAI_URL else "max_tokens"
        return {
            "messages": [{"role": "user", "content": content}],
            "response_format": {"type": "json_schema", "json_schema": schema},
            limit: request.max_output_tokens + binding.thinking_tokens,
            **({"reasoning_effort": binding.thinking} if binding.thinking else {}),
            **media_fields,
        }

    def _server(self, request: Request) -> _Server:
        place = request.role, request.binding.base_url
        if place not in self._servers:
            self._servers[place] = self._connect(request)
        return self._servers[place]

    def _connect(self, request: Request) -> _Server:
        """The OPENAI_* variables belong to the address in OPENAI_BASE_URL, and go to no other server."""
        usual_url = (os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL).rstrip("/")
        url = (request.binding.base_url or usual_url).rstrip("/")
        variable = f"OPENAI_API_KEY_{request.role.upper()}"
        if url == usual_url and not os.environ.get(variable):
            variable = "OPENAI_API_KEY"
        key = os.environ.get(variable, "").strip()
        if url == _OPENAI_URL and not key:
            raise UsageError(
                f"`{request.role}` needs a server: set models.{request.role}.base_url, or OPENAI_API_KEY."
            )
        withheld = [] if key else ["Authorization"]
        if url != usual_url:
            custom = re.findall(
                r"^\s*([\w-]+)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""), re.MULTILINE
            )
            withheld += ["OpenAI-Organization", "OpenAI-Project"]
            withheld += [name for name in custom if name.lower() != "authorization"]
        client = openai.AsyncOpenAI(
            base_url=url,
            api_key=key or "none",
            default_headers={"Authorization": f"Bearer {key or 'none'}"},  # Overrides a custom header.
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_TIMEOUT_S),
        )
        slots = self._slots.setdefault(url, asyncio.Semaphore(request.binding.max_concurrent))
        return _Server(client, redact(url), key, variable, dict.fromkeys(withheld, openai.omit), slots)


def _classify(error: openai.APIStatusError, request: Request, server: _Server) -> Exception:
    code, setting = error.status_code, f"models.{request.role}"
    message = redact(
        error.body.get("message", error.body) if isinstance(error.body, dict) else error.body, server.key
    )
    said = f"{server.url} answered {code}: {message}"
    if code == 402 or error.code == "insufficient_quota":
        return Paused("credit", said)
    if code == 429:
        if "per day" in message.lower():
            return Paused("quota", said)
        delay = error.response.headers.get("retry-after", "")
        return RateLimited(said, retry_s=float(delay) if re.fullmatch(r"\d+(\.\d+)?", delay) else None)
    if code in (401, 403):
        return UsageError(f"{server.url} refused access ({code}): check {server.key_variable}.")
    if code in (404, 405):
        return UsageError(f"Check {setting}.name, and that {setting}.base_url ends in /v1. {said}")
    # Before the 5xx: llama.cpp answers 500 to media that its model cannot take.
    if _UNSUPPORTED.search(message):
        return UsageError(
            f"{request.binding.name} cannot serve `{request.role}` as set. Check {setting}.inputs, or bind "
            f"the role to another model. {said}"
        )
    if code == 413 or _TOO_LONG.search(message):
        advice = f"Give the server more context, or lower {setting}.max_frames or {setting}.thinking_tokens."
        return VideoError("too_long", f"{advice} {said}")
    return Transient(said) if code in (408, 409) or code >= 500 else VideoError("refused", said)


def _read_reply(body: Json) -> Reply:
    choice = body["choices"][0]
    message, reason = choice["message"], choice.get("finish_reason") or ""
    unwrapped = _WRAPPED.fullmatch(message.get("content") or "")
    text = (unwrapped[1] or unwrapped[2] or "").strip() if unwrapped else ""
    if reason == "content_filter" or message.get("refusal"):
        finish, reason = "blocked", message.get("refusal") or reason
    elif reason == "length":
        finish = "cut_off"
    else:
        finish = "complete" if text else "empty"
    usage = body.get("usage") or {}
    thinking_tokens = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
    return Reply(
        text=text,
        finish=finish,
        detail=reason,
        usage=Usage(
            input_tokens=usage.get("prompt_tokens") or 0,
            cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
            output_tokens=max(0, (usage.get("completion_tokens") or 0) - thinking_tokens),
            thinking_tokens=thinking_tokens,
        ),
        model_version=body.get("model") or "",
    )
