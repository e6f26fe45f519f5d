"""How often, and after how long, a request that got no reply is tried again."""

import random
from dataclasses import dataclass

from ...schemas.errors import Paused, VideoError
from ...schemas.settings.spend import SpendSettings
from ..backend import NoRoom, RateLimited, Transient

FIRST_PAUSE_S = 0.5
MAX_PAUSE_S = 120.0
MAX_MAYBE_BILLED = 3  # Each of these may have cost as much as a reply.
MAX_REFUSALS = 10
MAX_WAITS_FOR_ROOM = 120
OUTAGE_REQUESTS = 20  # When so many in a row run out of tries, the trouble is not with the videos.


class Outage(Paused):
    """The model answers nobody. Pausing keeps the rest of the night's videos from failing one by one."""


@dataclass
class Health:
    """What all the requests to one model have met."""

    replies: int = 0
    given_up: int = 0  # Since the last reply.


class Retries:
    """The tries of one request."""

    def __init__(self, settings: SpendSettings, health: Health | None = None) -> None:
        self._health = health or Health()
        self._replies_before = self._health.replies
        usual = 10 if settings.tier == "flex" else 6
        self._allowed = usual if settings.retries is None else settings.retries
        self._failures = 0
        self._maybe_billed = 0
        self._refusals = 0
        self._waits_for_room = 0

    def pause_s(self, error: Transient) -> float:
        """The pause before the next try. Raises when there is to be none."""
        if isinstance(error, NoRoom):
            self._waits_for_room += 1
            if self._waits_for_room > MAX_WAITS_FOR_ROOM:
                raise Paused("quota", str(error))
            return min(error.retry_s or MAX_PAUSE_S, MAX_PAUSE_S)
        if isinstance(error, RateLimited):
            self._refusals += 1
            if self._refusals >= MAX_REFUSALS:
                kind = Outage if self._health.replies == self._replies_before else Paused
                raise kind("quota", f"Refused {self._refusals} times for its rate. {error}")
            return 0.0  # The delay is kept by the quota, for all requests alike.
        self._failures += 1
        self._maybe_billed += error.maybe_billed
        if self._failures > self._allowed or self._maybe_billed >= MAX_MAYBE_BILLED:
            self._health.given_up += 1
            if self._health.given_up >= OUTAGE_REQUESTS:
                raise Outage(
                    "model_unavailable", f"{OUTAGE_REQUESTS} requests in a row got no reply. {error}"
                )
            raise VideoError("model_unavailable", f"{error} (try {self._failures} of this request)")
        return min(FIRST_PAUSE_S * 2 ** (self._failures - 1), MAX_PAUSE_S) * random.uniform(0.5, 1.5)
