"""What the latest replies say about the next: how long a model thinks, and what a reply costs."""

from collections import defaultdict, deque
from dataclasses import replace
from statistics import fmean, median_low

from ...schemas.requests import Reply, Request

SAMPLES = 15
MOST_THINKING_TOKENS = 60_000  # Current models put out no more than 65,536 tokens in all.
MARGIN = 1.5
# A reply that was cut off while thinking shows only that it wanted more, and is paid for in vain.
MARGIN_WHEN_CUT_OFF = 8
NOTABLE_THINKING_TOKENS = 3000


class RecentReplies:
    def __init__(self) -> None:
        self.reply_usd = 0.0  # The mean price of a usable reply, once there has been one.
        # The leading zero keeps one runaway thought from setting the median.
        self._wanted: dict[str, deque[float]] = defaultdict(lambda: deque([0], SAMPLES))
        self._costs_usd: deque[float] = deque(maxlen=SAMPLES)
        self._thinking: deque[int] = deque(maxlen=SAMPLES)

    def add(self, reply: Reply) -> None:
        usage = reply.usage
        thought_out = reply.finish == "cut_off" and usage.thinking_tokens > usage.output_tokens
        self._wanted[reply.model].append(
            usage.thinking_tokens * (MARGIN_WHEN_CUT_OFF if thought_out else MARGIN)
        )
        self._thinking.append(usage.thinking_tokens)
        if reply.finish == "complete" and reply.cost_usd:
            self._costs_usd.append(reply.cost_usd)
            self.reply_usd = fmean(self._costs_usd)

    def with_room(self, request: Request) -> Request:
        """The request, with as much room for thinking as its model has been needing. Its key is the same."""
        binding = request.binding
        room = min(int(median_low(self._wanted[str(binding.name)])), MOST_THINKING_TOKENS)
        if room <= binding.thinking_tokens:
            return request
        return replace(request, binding=binding.model_copy(update={"thinking_tokens": room}))

    def advice(self) -> str:
        """For a run that is out of money: a sentence if thinking is where it went, else nothing."""
        if (tokens := median_low(self._thinking or [0])) < NOTABLE_THINKING_TOKENS:
            return ""
        most = max(self._thinking)
        return (
            f" Replies spend {tokens:,}{f' to {most:,}' * (most > tokens)} tokens on thinking, which is "
            "billed as output. Try --set models.ROLE.thinking=minimal for each role, or another model."
        )
