"""One model's per-minute quotas, as all workers share them. Each method is a transaction."""

import json
from dataclasses import asdict, dataclass

from ...schemas.settings.spend import SpendSettings
from ...store.counters import Counters
from ..backend import RateLimited

WINDOW_S = 60.0
AIM = 0.97  # Requests arrive less evenly than they leave.
BURST_S = 0.5
# A learned limit is tried again after a while, since a 429 may have had another cause.
NAMED_LIFE_S = 1800.0
GUESSED_LIFE_S = 180.0
# A long delay means that the minute's allowance is gone, so what got through is the limit.
TELLING_DELAY_S = 10.0
FEWEST_TO_GUESS = 10


@dataclass
class _Pace:
    request_limit: int | None = None
    token_limit: int | None = None
    learned_until: float = 0.0
    held_until: float = 0.0
    # When the requests, and the tokens, sent so far would have been due at an even pace.
    requests_due: float = 0.0
    tokens_due: float = 0.0


class Quota:
    def __init__(self, model: str, settings: SpendSettings) -> None:
        self._model = model
        self._settings = settings

    def take(self, counters: Counters, send_id: str, tokens: int) -> float:
        """Count a request as sent and return 0, or return the seconds to wait."""
        pace, now = self._load(counters), counters.now
        request_limit, token_limit = self._limits(pace, now)
        counters.execute("DELETE FROM sends WHERE model = ? AND at < ?", self._model, now - WINDOW_S)
        ready_at = max(pace.held_until, pace.requests_due - BURST_S, pace.tokens_due - BURST_S)
        if token_limit and ready_at <= now:
            # An even pace is not enough when one request is a large part of the quota.
            _, used, oldest_at = self._last_minute(counters)
            if used and used + tokens > token_limit:
                ready_at = oldest_at + WINDOW_S + BURST_S
        if ready_at > now:
            return ready_at - now
        counters.execute("INSERT INTO sends VALUES (?, ?, ?, ?)", send_id, self._model, now, tokens)
        if request_limit:
            pace.requests_due = max(pace.requests_due, now) + WINDOW_S / (AIM * request_limit)
        if token_limit:
            pace.tokens_due = max(pace.tokens_due, now) + WINDOW_S * tokens / (AIM * token_limit)
        if request_limit or token_limit:
            self._save(counters, pace)
        return 0.0

    def correct(self, counters: Counters, send_id: str, guessed_tokens: int, tokens: int) -> None:
        """The reply tells how many tokens the request really had."""
        counters.execute("UPDATE sends SET tokens = ? WHERE id = ?", tokens, send_id)
        pace = self._load(counters)
        if token_limit := self._limits(pace, counters.now)[1]:
            pace.tokens_due += WINDOW_S * (tokens - guessed_tokens) / (AIM * token_limit)
            self._save(counters, pace)

    def forget(self, counters: Counters, send_id: str) -> int:
        """A refused request used no quota. Returns the tokens that others used in the last minute."""
        counters.execute("DELETE FROM sends WHERE id = ?", send_id)
        return self._last_minute(counters)[1]

    def slow_down(self, counters: Counters, refusal: RateLimited, delay_s: float) -> None:
        """Hold every worker for the delay, and learn the limit.

        A limit that the service names is believed if our own traffic can explain the refusal.
        """
        pace, now = self._load(counters), counters.now
        requests, tokens, _ = self._last_minute(counters)
        pace.held_until = max(pace.held_until, now + delay_s)
        named = False
        if refusal.request_limit and _is_near(requests, refusal.request_limit, 0.5):
            pace.request_limit, named = refusal.request_limit, True
        if refusal.token_limit and _is_near(tokens, refusal.token_limit, 0.5):
            pace.token_limit, named = refusal.token_limit, True
        # Refusals at the learned pace must not wear it down, so only one that has lapsed is renewed.
        met_again = now > pace.learned_until and _is_near(requests, pace.request_limit or 0, 0.8)
        if named:
            pace.learned_until = now + NAMED_LIFE_S
        elif requests >= FEWEST_TO_GUESS and (delay_s >= TELLING_DELAY_S or met_again):
            pace.request_limit, pace.learned_until = requests, now + GUESSED_LIFE_S
        self._save(counters, pace)

    def _limits(self, pace: _Pace, now: float) -> tuple[int | None, int | None]:
        learned = pace if now < pace.learned_until else _Pace()
        return (
            min(filter(None, (self._settings.requests_per_minute, learned.request_limit)), default=None),
            min(filter(None, (self._settings.tokens_per_minute, learned.token_limit)), default=None),
        )

    def _last_minute(self, counters: Counters) -> tuple[int, int, float]:
        [(requests, tokens, oldest_at)] = counters.rows(
            "SELECT COUNT(*), SUM(tokens), MIN(at) FROM sends WHERE model = ? AND at >= ?",
            self._model,
            counters.now - WINDOW_S,
        )
        return requests, int(tokens or 0), oldest_at

    def _load(self, counters: Counters) -> _Pace:
        stored = counters.value("SELECT pace FROM quotas WHERE model = ?", self._model)
        return _Pace(**json.loads(stored or "{}"))

    def _save(self, counters: Counters, pace: _Pace) -> None:
        counters.execute(
            "INSERT INTO quotas VALUES (?, ?) ON CONFLICT (model) DO UPDATE SET pace = excluded.pace",
            self._model,
            json.dumps(asdict(pace)),
        )


def _is_near(amount: int, limit: int, ratio: float) -> bool:
    return ratio * limit <= amount <= limit / ratio
