"""One role's connection to an OpenAI-compatible server, and the meaning of its answers."""

import asyncio
import json
import os
import re

import openai

from ...schemas.errors import Paused, UsageError, VideoError
from ...schemas.requests import Reply, Request, Usage
from ...schemas.settings.models import Binding, Role
from ..backend import RateLimited, Transient, allow_many_connections, redact
from .content import Content, Json

VLLM_VIDEO_FLAGS = """--trust-request-mm-kwargs --media-io-kwargs '{"video": {"num_frames": -1}}'"""
_OPENAI_URL = "https://api.openai.com/v1"
_CONNECT_TIMEOUT_S = 10.0
# Sent none, Ollama samples at 1.0 whatever the model's own file says.
_TEMPERATURES = {"hear": 0.2, "see": 0.2, "write": 0.7, "judge": 0.2}
_TOO_LONG = re.compile(
    r"context (length|size|window)|maximum model length|too (long|large)|at most \d+", re.I
)
_UNSUPPORTED = re.compile(
    r"not support|unsupported|not a multimodal|mmproj|invalid (message format|reasoning)|at most 0"
    r"|unrecognized|temperature",
    re.I,
)
# Left in the text by servers that run a reasoning model without a parser, or that ignore the schema.
_WRAPPED = re.compile(r"\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?(.*)```\s*|(.*))", re.DOTALL)


class Server:
    def __init__(self, role: Role, binding: Binding, timeout_s: float) -> None:
        """The OPENAI_* variables belong to the address in OPENAI_BASE_URL, and go to no other server."""
        usual_url = (os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL).rstrip("/")
        url = (binding.base_url or usual_url).rstrip("/")
        self._key_variable = f"OPENAI_API_KEY_{role.upper()}"
        if url == usual_url and not os.environ.get(self._key_variable):
            self._key_variable = "OPENAI_API_KEY"
        self._key = os.environ.get(self._key_variable, "").strip()
        if url == _OPENAI_URL and not self._key:
            raise UsageError(f"`{role}` needs a server: set models.{role}.base_url, or OPENAI_API_KEY.")
        withheld = [] if self._key else ["Authorization"]
        if url != usual_url:
            custom = re.findall(r"^\s*([\w-]+)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""), re.M)
            withheld += ["OpenAI-Organization", "OpenAI-Project"]
            withheld += [name for name in custom if name.lower() != "authorization"]
        self.url = redact(url)
        self._ollama_url = f"{url.removesuffix('/v1')}/api/ps"
        self._is_ollama = False
        self._lists_models: bool | None = None
        self._timeout_s = timeout_s
        self._headers = dict.fromkeys(withheld, openai.omit)
        self._usual_temperature = None if url == _OPENAI_URL else _TEMPERATURES[role]
        self._client = openai.AsyncOpenAI(
            base_url=url,
            api_key=self._key or "none",
            default_headers={"Authorization": f"Bearer {self._key or 'none'}"},  # Overrides a custom header.
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_TIMEOUT_S),
        )
        allow_many_connections()

    async def complete(self, request: Request, content: Content, max_tokens: int) -> Reply:
        """One chat completion of `content`, with the request's model and schema."""
        binding = request.binding
        temperature = self._usual_temperature if binding.temperature is None else binding.temperature
        schema = {"name": "reply", "schema": request.reply_schema}
        fields = {
            "response_format": {"type": "json_schema", "json_schema": schema},
            # OpenAI refuses the older name, and Ollama ignores the newer.
            "max_completion_tokens" if self.url == _OPENAI_URL else "max_tokens": max_tokens,
            "reasoning_effort": binding.thinking,
            "temperature": temperature,
            **content.fields,
        }
        try:
            async with asyncio.timeout(self._timeout_s):
                response = await self._client.chat.completions.with_raw_response.create(
                    model=str(binding.name),
                    messages=[{"role": "user", "content": content.message}],
                    extra_body={name: value for name, value in fields.items() if value is not None},
                    extra_headers=self._headers,
                )
        except openai.APIStatusError as error:
            is_our_choice = binding.temperature is None and temperature is not None
            if is_our_choice and error.status_code in (400, 422) and "temperature" in str(error.body):
                self._usual_temperature = None  # Hosted reasoning models take none. No work was done.
                return await self.complete(request, content, max_tokens)
            raise self._classify(error, request) from None
        except TimeoutError:
            message = f"{self.url} gave no answer within {self._timeout_s:g} s."
            raise Transient(message, maybe_billed=True) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            message = f"Could not reach {self.url}: {redact(repr(cause), self._key)}"
            raise Transient(message, maybe_billed=not type(cause).__name__.startswith("Connect")) from None
        try:
            reply = _read_reply(body := json.loads(response.text))
        except (ValueError, LookupError, TypeError):
            message = f"{self.url} sent no chat completion: {redact(response.text, self._key)}"
            raise Transient(message, maybe_billed=True) from None
        self._is_ollama = body.get("system_fingerprint") == "fp_ollama"
        return reply

    async def lists_models(self) -> bool:
        """Whether it serves `/models`, as inference servers do and thin relays do not. Asked once."""
        if self._lists_models is None:
            try:
                await self._get("/models")
                self._lists_models = True
            except openai.APIStatusError as error:
                self._lists_models = None if error.status_code == 503 else False  # It may still be loading.
            except openai.APIError:
                pass  # The request itself reports a server that cannot be reached.
        return bool(self._lists_models)

    async def silent_context_limit(self, model: str) -> int | None:
        """The context past which the server drops tokens without an error, if it is one that tells."""
        if not self._is_ollama:
            return None
        try:
            loaded = json.loads(await self._get(self._ollama_url))
            sizes = {entry["name"].lower(): entry["context_length"] for entry in loaded["models"]}
        except (openai.APIError, ValueError, LookupError, TypeError):
            return None  # A gateway in front of it may serve only /v1.
        return sizes.get(model.lower()) or sizes.get(f"{model.lower()}:latest")

    async def close(self) -> None:
        await self._client.close()

    async def _get(self, url: str) -> str:
        options = openai.RequestOptions(headers=self._headers, timeout=_CONNECT_TIMEOUT_S)
        return await self._client.get(url, cast_to=str, options=options)

    def _classify(self, error: openai.APIStatusError, request: Request) -> Exception:
        code, setting = error.status_code, f"models.{request.role}"
        message = redact(
            error.body.get("message", error.body) if isinstance(error.body, dict) else error.body, self._key
        )
        said = f"{self.url} answered {code}: {message}"
        if code == 402 or error.code == "insufficient_quota":
            return Paused("credit", said)
        if code == 429:
            if "per day" in message.lower():
                return Paused("quota", said)
            delay = error.response.headers.get("retry-after", "")
            return RateLimited(said, retry_s=float(delay) if re.fullmatch(r"\d+(\.\d+)?", delay) else None)
        if code in (401, 403):
            return UsageError(f"{self.url} refused access ({code}): check {self._key_variable}.")
        if code in (404, 405):
            return UsageError(f"Check {setting}.name, and that {setting}.base_url ends in /v1. {said}")
        if "trust-request-mm-kwargs" in str(error.body):
            return UsageError(f"Start vLLM with {VLLM_VIDEO_FLAGS}, or change {setting}.inputs. {said}")
        # Before the 5xx: llama.cpp answers 500 to media that its model cannot take.
        if _UNSUPPORTED.search(message):
            return UsageError(
                f"{request.binding.name} cannot serve `{request.role}` as set. Check `inputs`, `thinking` "
                f"and `temperature` under {setting}, or bind the role to another model. {said}"
            )
        if code == 413 or _TOO_LONG.search(message):
            advice = f"Give the server more context, or lower {setting}.thinking_tokens"
            advice += " or max_frames." if request.role == "see" else "."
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
