"""Times are float seconds; clock strings are only read and shown."""

import re

_NUMBER = r"\d{1,9}(?:[.,]\d{1,18})?"
_CLOCK = re.compile(rf"(?:(?:(\d{{1,4}}):)?(\d{{1,5}}):)?({_NUMBER})")
_UNITS = re.compile(
    rf"(?:({_NUMBER}) ?h(?:ours?|rs?)? ?)?(?:({_NUMBER}) ?m(?:inutes?|ins?)? ?)?"
    rf"(?:({_NUMBER}) ?s(?:econds?|ecs?)?)?"
)


def parse_time(text: str) -> float:
    """Seconds from `83.5`, `01:23.5`, `0:01:23,500` or `1m 23.5s`."""
    spelling = text.strip().lower()
    as_clock = _CLOCK.fullmatch(spelling)
    match = as_clock or _UNITS.fullmatch(spelling)
    if match and any(match.groups()):
        hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
        overflows = as_clock and ((match[2] and seconds >= 60) or (match[1] and minutes >= 60))
        if not overflows:
            return hours * 3600 + minutes * 60 + seconds
    raise ValueError(f"{text[:40]!r} is not a time; write seconds, MM:SS or HH:MM:SS")


def clock(seconds: float, decimals: int = 0) -> str:
    """`MM:SS`, with minutes running past 59."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    return f"{int(minutes):02d}:{rest:0{3 + decimals if decimals else 2}.{decimals}f}"
