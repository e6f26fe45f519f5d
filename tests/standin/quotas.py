"""Request and token quotas over a sliding window, for one model."""

import time
from collections import deque

from .refusals import REQUESTS_PER_DAY, REQUESTS_PER_MINUTE, TOKENS_PER_MINUTE, exhausted


class Quotas:
    def __init__(self, options):
        self._options = options
        self._recent = deque()
        self._recent_tokens = 0
        self._today = 0

    def admit(self, tokens):
        options, now = self._options, time.monotonic()
        while self._recent and self._recent[0][0] <= now - options.window_s:
            self._recent_tokens -= self._recent.popleft()[1]
        violated = {
            quota_id: limit
            for quota_id, limit, wanted in [
                (REQUESTS_PER_MINUTE, options.requests_per_window, len(self._recent) + 1),
                (TOKENS_PER_MINUTE, options.tokens_per_window, self._recent_tokens + tokens),
                (REQUESTS_PER_DAY, options.requests_per_day, self._today + 1),
            ]
            if 0 < limit < wanted
        }
        if violated:
            # Like Gemini, it suggests a short delay even where waiting cannot help.
            oldest = self._recent[0][0] if self._recent else now
            raise exhausted(violated, oldest + options.window_s - now)
        self._recent.append((now, tokens))
        self._recent_tokens += tokens
        self._today += 1
