"""What a request may cost at most, and what a reply did cost."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, get_args
from urllib.parse import urlsplit

from ..schemas.errors import UsageError
from ..schemas.requests import Reply, Request, Usage
from ..schemas.settings import Settings
from ..schemas.settings.models import Binding, Role
from .catalog import backend_class, binding_for, catalog

CHARACTERS_PER_TOKEN = 4
AUDIO_TOKENS_PER_S = 32
MEDIA_MARGIN = 1.5  # Services add time stamps and markers to media, in numbers that they do not document.
PART_TOKENS = 16


@dataclass(frozen=True)
class Price:
    """Dollars a million tokens."""

    input_usd: float = 0.0
    cached_usd: float = 0.0
    output_usd: float = 0.0
    frame_tokens: int = 0
    long_prompt: dict[str, Any] | None = None
    cached_share: dict[str, float] | None = None  # By tier, where it is not the tier's usual share.

    def cost_usd(self, usage: Usage, tier: str) -> float:
        rates = vars(self)
        if self.long_prompt and usage.input_tokens > self.long_prompt["over_tokens"]:
            rates = self.long_prompt
        cached = min(usage.cached_tokens, usage.input_tokens)
        share: float = catalog()["tiers"][tier]
        micro_usd = (
            share * (usage.input_tokens - cached) * rates["input_usd"]
            + (self.cached_share or {}).get(tier, share) * cached * rates["cached_usd"]
            + share * (usage.output_tokens + usage.thinking_tokens) * rates["output_usd"]
        )
        return micro_usd / 1e6


def price_of(binding: Binding, role: Role) -> Price:
    if binding.can.in_process:
        return Price()
    listed = _listed(binding)
    price = Price(**{"frame_tokens": binding.can.frame_tokens, **listed})
    if binding.input_usd is not None:
        # Nothing is known of this price's discounts and surcharges.
        price = replace(price, input_usd=binding.input_usd, cached_usd=binding.input_usd)
        price = replace(price, long_prompt=None, cached_share=None)
    if binding.output_usd is not None:
        price = replace(price, output_usd=binding.output_usd, long_prompt=None)
    if not (listed or _is_assumed_free(binding) or None not in (binding.input_usd, binding.output_usd)):
        raise UsageError(
            f"The price of {binding.name} is unknown, so the budget could not hold. Give it in dollars a "
            f"million tokens (0 if it is free): --set models.{role}.input_usd=PRICE "
            f"--set models.{role}.output_usd=PRICE"
        )
    return price


def check_prices(settings: Settings, roles: Iterable[Role] = get_args(Role)) -> list[str]:
    """Raises UsageError for a model without a price. Returns what the user should be told."""
    notes = {}
    for role in roles:
        binding = binding_for(settings.models, role)
        price_of(binding, role)
        if _is_assumed_free(binding):
            notes[binding.name] = (
                f"{binding.name} is served from this machine, so it counts as free. If that server passes "
                f"requests on to a paid service, set models.{role}.input_usd and models.{role}.output_usd."
            )
    return list(notes.values())


def likely_input_tokens(request: Request) -> int:
    characters = sum(map(len, _texts(request)))
    return math.ceil(characters / CHARACTERS_PER_TOKEN + _media_tokens(request))


def most_input_tokens(request: Request) -> int:
    """No token is shorter than a byte, whatever the language."""
    size = sum(len(text.encode(errors="replace")) for text in _texts(request))
    return math.ceil(size + MEDIA_MARGIN * _media_tokens(request)) + PART_TOKENS * len(request.parts)


def ceiling_usd(request: Request, *, in_batch: bool) -> float:
    """Flex counts at the standard price, since a service that ignores the tier would charge that."""
    most = Usage(
        input_tokens=most_input_tokens(request),
        output_tokens=request.max_output_tokens,
        thinking_tokens=request.binding.thinking_tokens,
    )
    return price_of(request.binding, request.role).cost_usd(most, "batch" if in_batch else "standard")


def priced(reply: Reply, request: Request) -> Reply:
    """The reply as it is stored. Counts that the service left out are estimated, so that none is free."""
    usage = reply.usage.model_copy()
    if not request.binding.can.in_process:
        usage.input_tokens = usage.input_tokens or likely_input_tokens(request)
        if not usage.output_tokens:
            likely = math.ceil(len(reply.text) / CHARACTERS_PER_TOKEN)
            usage.output_tokens = min(likely, request.max_output_tokens)
    cost_usd = price_of(request.binding, request.role).cost_usd(usage, reply.tier)
    return reply.model_copy(
        update={"usage": usage, "stage": request.stage, "model": request.binding.name, "cost_usd": cost_usd}
    )


def _listed(binding: Binding) -> dict[str, Any]:
    return catalog()["prices"].get(str(binding.name).removeprefix("models/"), {})


def _is_assumed_free(binding: Binding) -> bool:
    server = backend_class(binding.backend).server(binding)
    return (
        urlsplit(server or "").hostname in ("localhost", "127.0.0.1", "::1")
        and (binding.input_usd, binding.output_usd) == (None, None)
        and not _listed(binding)
    )


def _texts(request: Request) -> list[str]:
    return [*(part for part in request.parts if isinstance(part, str)), json.dumps(request.reply_schema)]


def _media_tokens(request: Request) -> int:
    frame_tokens = price_of(request.binding, request.role).frame_tokens
    per_s = {"visual": frame_tokens, "audio": AUDIO_TOKENS_PER_S, "both": frame_tokens + AUDIO_TOKENS_PER_S}
    media = (part for part in request.parts if not isinstance(part, str))
    return sum(math.ceil(part.end_s - part.start_s) * per_s[part.kind] for part in media)
