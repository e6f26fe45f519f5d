"""The model behind every API: it waits, answers within the output limit, caches prefixes and bills."""

import asyncio
import json
import time
import traceback
from collections import OrderedDict, defaultdict

from .meter import Call
from .prompt import CHARACTERS_PER_TOKEN, count_tokens
from .quotas import Quotas
from .refusals import invalid

MIN_CACHED_TOKENS = 4096
NO_CACHE_HITS = range(9000, 18_000)  # Prompt sizes, as reported in googleapis/python-genai#2064.
_MAX_PREFIXES = 100_000


class Model:
    def __init__(self, options, meter):
        self._options = options
        self._meter = meter
        self._quotas = defaultdict(lambda: Quotas(options))
        self._prefixes = OrderedDict()

    async def serve(self, prompt, fault):
        """An interactive call. It is billed even if the caller leaves meanwhile."""
        totals = self._meter.totals
        self._check_length(prompt)
        self._quotas[prompt.model].admit(prompt.tokens)
        call = self.begin(prompt, fault)
        totals.in_flight += 1
        totals.peak_in_flight = max(totals.peak_in_flight, totals.in_flight)
        try:
            await asyncio.sleep(self._options.latency_s)
        finally:
            totals.in_flight -= 1
            self.end(prompt, call)
        return call

    def begin(self, prompt, fault):
        self._check_length(prompt)
        reply, finish, thinking_tokens = self._answer(prompt, fault)
        known = (tokens for key, tokens in prompt.prefixes if key in self._prefixes)
        call = Call(
            model=prompt.model,
            title=prompt.title,
            prompt=prompt.text,
            media=prompt.media,
            tier=prompt.tier,
            max_output_tokens=prompt.max_output_tokens,
            fingerprint=prompt.fingerprint,
            input_tokens=prompt.tokens,
            cached_tokens=0 if prompt.tokens in NO_CACHE_HITS else max(known, default=0),
            output_tokens=count_tokens(reply),
            thinking_tokens=thinking_tokens,
            reply=reply,
            finish=finish,
            started_s=time.monotonic(),
            temperature=prompt.temperature,
            depth=self._meter.totals.longest_chain + 1,
        )
        self._meter.bill(call)
        return call

    def end(self, prompt, call):
        """Only now can another request find this one's prefixes."""
        totals = self._meter.totals
        totals.longest_chain = max(totals.longest_chain, call.depth)
        for key, tokens in prompt.prefixes:
            if tokens >= MIN_CACHED_TOKENS:
                self._prefixes[key] = None
                self._prefixes.move_to_end(key)
        while len(self._prefixes) > _MAX_PREFIXES:
            self._prefixes.popitem(last=False)

    def _check_length(self, prompt):
        if prompt.tokens > (most := self._options.context_tokens or 2**20):
            raise invalid(
                f"The input token count ({prompt.tokens}) exceeds the maximum number of tokens "
                f"allowed ({most})."
            )

    def _answer(self, prompt, fault):
        limit = prompt.max_output_tokens
        if fault == "blocked":
            return "", "PROHIBITED_CONTENT", 0
        thinking_tokens = limit if fault == "thinking" else min(limit, self._options.thinking_tokens)
        if fault == "empty":
            return "", "STOP", thinking_tokens
        reply = _compose(prompt, fault)
        room = (limit - thinking_tokens) * CHARACTERS_PER_TOKEN
        if fault == "cut_off":
            room = min(room, len(reply) // 2)
        return reply[:room], "STOP" if len(reply) <= room else "MAX_TOKENS", thinking_tokens


def _compose(prompt, fault):
    from .author import compose  # It imports this package.

    if fault == "not_json" or not prompt.schema or prompt.max_output_tokens == 1:
        return "I would rather describe this in prose."
    try:
        content = compose(prompt.text, prompt.schema, prompt.clips)
        return json.dumps(fault(content) if callable(fault) else content, ensure_ascii=False)
    except Exception as error:
        # Not a 500, which would be retried until the cause is hard to see.
        traceback.print_exc()
        raise invalid(f"The stand-in could not write {prompt.title}: {error!r}") from error
