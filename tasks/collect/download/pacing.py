"""Spaces out the requests to each site."""

import random
import time

from ..urls import extractor_of, site_of

# yt-dlp's own `sleep` preset waits 10 to 20 s between downloads from YouTube.
PLATFORM_PAUSE_S = 10.0
OTHER_PAUSE_S = 0.5
LOOKUP_SHARE = 0.25


class Pacer:
    def __init__(self, pause_s: float | None) -> None:
        self._pause_s = pause_s
        self._free_at: dict[tuple[str, bool], float] = {}

    def book(self, url: str, *, download: bool) -> float:
        """Reserves the site's next free moment, and returns the seconds until then."""
        pause_s = self._pause_s
        if pause_s is None:
            pause_s = PLATFORM_PAUSE_S if extractor_of(url) else OTHER_PAUSE_S
        queue, now = (site_of(url), download), time.monotonic()
        start = max(now, self._free_at.get(queue, now))
        self._free_at[queue] = start + pause_s * random.uniform(1, 2) * (1 if download else LOOKUP_SHARE)
        return start - now

    def wait_for_lookup(self, url: str) -> None:
        time.sleep(self.book(url, download=False))
