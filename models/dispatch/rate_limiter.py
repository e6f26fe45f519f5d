"""One process's traffic to one remote model: who goes next, and how fast."""

import asyncio
import random
import time
from contextlib import suppress

from ...schemas.errors import Paused, VideoError
from ...schemas.requests import Reply, Request
from ...schemas.settings.spend import SpendSettings
from ...store.lease import Lease
from ..backend import Backend, NoRoom, RateLimited
from ..prices import likely_input_tokens, most_input_tokens
from .quota import Quota
from .retries import Health
from .waiting import Halt, PriorityLock, wait_for

# A refusal comes at once, while a reply may take minutes. So concurrency is a limit on the requests that
# are younger than this and might yet be refused: it halves on a 429, and grows with each that is not.
YOUNG_S = 1.0
FIRST_WINDOW = 16
MAX_WINDOW = 64
MIN_DELAY_S = 0.1
MAX_DELAY_S = 90.0  # No per-minute quota takes longer to clear.


class RateLimiter:
    """A request takes `lock`, awaits `wait_for_room` and `take_quota`, lets go, and is sent by `call`."""

    def __init__(self, model: str, settings: SpendSettings, lease: Lease, halt: Halt) -> None:
        self.lock = PriorityLock()
        self._quota = Quota(model, settings)
        self.health = Health()
        self._settings = settings
        self._lease = lease
        self._halt = halt
        self._window = FIRST_WINDOW
        self._young: set[str] = set()
        self._aged = asyncio.Event()
        self._backoff_s = 0.5
        self._held_until = 0.0

    async def wait_for_room(self) -> None:
        while len(self._young) >= self._window:
            self._aged.clear()
            await wait_for(self._aged, YOUNG_S)
        self._halt.check()

    async def take_quota(self, send_id: str, request: Request) -> None:
        tokens = likely_input_tokens(request)
        if (limit := self._settings.tokens_per_minute) and tokens > limit:
            raise _oversized(request, limit)
        while wait_s := await self._lease.transact(self._quota.take, send_id, tokens):
            await self._halt.sleep(wait_s)
        self._young.add(send_id)
        # Spread, so that those let in together do not make room together.
        asyncio.get_running_loop().call_later(YOUNG_S * random.uniform(0.5, 1.5), self._age, send_id)

    async def call(self, send_id: str, request: Request, backend: Backend) -> Reply:
        try:
            reply = await backend.generate(request)
        except RateLimited as refusal:
            await self._refused(send_id, request, refusal)
            raise
        finally:
            self._age(send_id)
        self.health.replies += 1
        self.health.given_up = 0
        self._backoff_s = 0.5
        return reply

    async def count_tokens(self, send_id: str, request: Request, reply: Reply) -> None:
        with suppress(Paused):  # The reply is stored, which matters more.
            tokens = likely_input_tokens(request), reply.usage.input_tokens
            await self._lease.transact(self._quota.correct, send_id, *tokens)

    def _age(self, send_id: str) -> None:
        if send_id in self._young:
            self._young.remove(send_id)
            self._window = min(self._window + 1, MAX_WINDOW)
        self._aged.set()

    async def _refused(self, send_id: str, request: Request, refusal: RateLimited) -> None:
        self._young.discard(send_id)
        self._window = max(1, self._window // 2)
        others_tokens = await self._lease.transact(self._quota.forget, send_id)
        if isinstance(refusal, NoRoom):  # Holding the other requests back would keep the room taken.
            return
        # With the minute to itself, even a request that looks small enough must be the cause.
        tokens = likely_input_tokens(request) if others_tokens else most_input_tokens(request)
        if refusal.token_limit and tokens > refusal.token_limit:
            raise _oversized(request, refusal.token_limit)
        if time.monotonic() > self._held_until:  # Refusals of one burst count once.
            self._backoff_s = min(2 * self._backoff_s, MAX_DELAY_S)
        asked_s = self._backoff_s if refusal.retry_s is None else refusal.retry_s
        delay_s = min(max(asked_s, MIN_DELAY_S), MAX_DELAY_S)
        self._held_until = time.monotonic() + delay_s
        await self._lease.transact(self._quota.slow_down, refusal, delay_s)


def _oversized(request: Request, limit: int) -> VideoError:
    return VideoError(
        "too_long",
        f"One {request.stage} request has more tokens than the quota of {limit:,} a minute, so waiting "
        "cannot help. Lower script.window_s, or get a higher quota.",
    )
