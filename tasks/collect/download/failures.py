"""Tells a video that is gone from a site that is throttling, by yt-dlp's messages."""

import re

from ....schemas.errors import CausedError, Paused, VideoError
from ..urls import public

# In order: a throttling message can begin with "Video unavailable", and an age gate with "Sign in".
_CAUSES = {
    "throttled": r"not a bot|try again later|captcha|likely being blocked|rate.?limit|too many requests"
    r"|http error 429|anti-bot",
    "live": r"live event will begin|premieres? in|premiere will begin",
    "gone": r"http error (404|410|451)|private video|video is private|video unavailable|does not exist"
    r"|been (removed|terminated)|no longer available|(video|content) (is not|isn.t|is un) ?available"
    r"|members.only|join this channel|confirm your age|age.restricted|\bdrm\b"
    r"|in your country|geo.?restrict|from your location",
    "forbidden": r"http error 40[13]|login required|log in|sign in",
    "no_video": r"unsupported url|no video formats|no video could be found",
}
_ADVICE = {
    "throttled": "Downloads are paused. Wait an hour or so, then `cluereel resume`.",
    "forbidden": "If the site wants a login, set download.cookies_file.",
}


def classify(message: str) -> CausedError:
    said = re.sub(r"^(ERROR: )?(\[[\w:.]+\] (\S+: )?)?", "", re.sub(r"\x1b\[[\d;]*m", "", message).strip())
    said = re.split(r" \(caused by |; please report this| Use --cookies|\nYou might want", said)[0]
    words = re.sub(r"\S+://\S+", "", said).lower()  # An address may hold any of these words.
    cause = next((cause for cause, pattern in _CAUSES.items() if re.search(pattern, words)), "download")
    # Connection errors quote the path and query without the host.
    said = re.sub(r"(?<=url: )(/[^\s?]*)\?\S+", r"\1", public(f" {said}"))
    explained = f"{' '.join(said.split())[:300].rstrip('.')}. {_ADVICE.get(cause, '')}".strip()
    return Paused(cause, explained) if cause == "throttled" else VideoError(cause, explained)
