"""What was received and billed."""

from collections import Counter, deque
from dataclasses import dataclass, field

# Dollars a million tokens: input, cached, output. Apart from the product's catalogue, so as to check it.
PRICES = {
    "gemini-4-hydrogen": (1.5, 0.075, 7.5),
    "gemini-4-neon": (3, 0.15, 15),
    "gemini-4-carbon": (4, 0.2, 20),
    "gemini-4-argon": (4, 0.2, 20),
    "gemini-3.8-flash": (1.5, 0.15, 7.5),
    "gemini-3.5-flash-lite": (0.3, 0.03, 2.5),
    "gemini-3.1-pro-preview": (2, 0.2, 12),
}
_LONG_PROMPT_TOKENS = 200_000
_LONG_PROMPT_PRICES = {"gemini-3.1-pro-preview": (4, 0.4, 18)}
# Flex and Batch halve every price but these, for cached tokens.
_CACHED_SHARES = {
    ("gemini-3.1-pro-preview", "flex"): 1,
    ("gemini-3.1-pro-preview", "batch"): 1,
    ("gemini-3.5-flash-lite", "flex"): 2 / 3,
}


@dataclass(slots=True)
class Call:
    """One billed call to a model."""

    model: str
    title: str  # Of the reply's schema.
    prompt: str
    media: list
    tier: str
    max_output_tokens: int
    fingerprint: int
    input_tokens: int  # Includes the cached ones.
    cached_tokens: int
    output_tokens: int
    thinking_tokens: int
    reply: str
    finish: str
    started_s: float  # On time.monotonic().
    depth: int  # One more than the deepest call that had ended when this one began.
    temperature: float | None = None
    repeat: bool = False  # The same request was billed before.

    @property
    def cost_usd(self):
        prices = {**PRICES, **(_LONG_PROMPT_PRICES if self.input_tokens > _LONG_PROMPT_TOKENS else {})}
        fresh, cached, output = prices.get(self.model, (0, 0, 0))
        if self.tier != "standard":
            fresh, output = fresh / 2, output / 2
            cached *= _CACHED_SHARES.get((self.model, self.tier), 1 / 2)
        micro_usd = (
            fresh * (self.input_tokens - self.cached_tokens)
            + cached * self.cached_tokens
            + output * (self.output_tokens + self.thinking_tokens)
        )
        return micro_usd / 1e6


@dataclass
class Totals:
    requests: int = 0  # Billed ones.
    billed_twice: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    thinking_tokens: int = 0
    cost_usd: float = 0.0
    prompt_characters: int = 0
    video_s: float = 0.0
    audio_s: float = 0.0
    uploads: int = 0
    uploaded_bytes: int = 0  # Files, and inline media as encoded.
    files_stored: int = 0
    batches: int = 0
    longest_chain: int = 0  # Meaningful for one video, with enough latency for parallel calls to overlap.
    in_flight: int = 0
    peak_in_flight: int = 0
    rate_limited: int = 0  # Replies with status 429.
    refused: int = 0  # Replies with any error status.
    faults: int = 0
    by_title: Counter = field(default_factory=Counter)


class Meter:
    def __init__(self, keep):
        self.totals = Totals()
        self.log = deque(maxlen=keep)
        self._billed = set()

    def bill(self, call):
        totals = self.totals
        call.repeat = call.fingerprint in self._billed
        self._billed.add(call.fingerprint)
        self.log.append(call)
        totals.requests += 1
        totals.billed_twice += call.repeat
        totals.input_tokens += call.input_tokens
        totals.cached_tokens += call.cached_tokens
        totals.output_tokens += call.output_tokens
        totals.thinking_tokens += call.thinking_tokens
        totals.cost_usd += call.cost_usd
        totals.prompt_characters += len(call.prompt)
        totals.video_s += sum(medium.duration_s for medium in call.media if medium.has_video)
        totals.audio_s += sum(medium.duration_s for medium in call.media if medium.has_audio)
        totals.by_title[call.title] += 1
