"""Web addresses: the video id of each, and a form without secrets that may be stored and shown."""

import re
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit, urlunsplit

from ...schemas.digest import digest
from ...schemas.errors import VideoError
from ...schemas.video import Source

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".flv", ".wmv", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"}
    | {".3gp", ".ogv", ".mxf"}
)
HIDDEN = "HIDDEN"
# These change whenever a link is signed again, so they are no part of a video's identity.
_SIGNATURE = re.compile(
    r"x-(amz|goog)-.*|.*signature|l?sig|.*hmac|expires?|policy|key-pair-id|.*accessk?e?y?id"
)
_AZURE_SIGNATURE = frozenset({"se", "st", "sp", "sv", "sr", "spr"})
# These may be a secret or may say which video is meant, so they are hidden but stay in the identity.
_SECRET = re.compile(
    r".*(token|secret|passw|credential|session|jwt|auth(?!or(?!i))).*|.*key|pwd?|pass|hdnt.|md5"
)
_TRACKING = re.compile(r"utm_.*|fbclid|gclid")
_IN_TEXT = re.compile(r"[a-z][a-z\d]{1,9}://[^\s\"<>]+", re.IGNORECASE)

# Secrets live only as long as the process that was given them.
_full_urls: dict[str, str] = {}


def is_web(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_direct(url: str) -> bool:
    """Whether it names a video file or a stream's manifest, and so cannot be a playlist."""
    suffix = PurePosixPath(urlsplit(url).path).suffix.lower()
    return suffix in VIDEO_SUFFIXES or suffix in (".m3u8", ".mpd")


def public(text: str) -> str:
    """The text with the passwords, tokens and signatures in its URLs hidden."""
    if re.match(r"https?://", text, re.IGNORECASE) and "\n" not in text:
        return _without_secrets(text)
    return _IN_TEXT.sub(lambda match: _without_secrets(match[0]), text)


def _without_secrets(url: str) -> str:
    def hide(match: re.Match[str]) -> str:
        name = unquote(match[2]).lower()
        return (
            f"{match[1]}{match[2]}={HIDDEN}"
            if _SIGNATURE.fullmatch(name) or _SECRET.fullmatch(name)
            else match[0]
        )

    url = re.sub(r"(?<=://)[^/?#]*@", f"{HIDDEN}@", url.partition("#__youtubedl_smuggle")[0])
    return re.sub(r"([?&#;])([^=?&#;]{1,60})=[^&#]*", hide, url)


def web_source(url: str, **facts: Any) -> Source:
    source = Source(id=url_id(url), location=public(url), kind="url", **facts)
    if HIDDEN in source.location:
        _full_urls[source.id] = url
    return source


def full_url(source: Source) -> str:
    if source.id in _full_urls:
        return _full_urls[source.id]
    if f"={HIDDEN}" in source.location or f"//{HIDDEN}@" in source.location:
        raise VideoError(
            "credentials", "This URL's secret part is never stored. Name the URL to `cluereel run` again."
        )
    return source.location


def url_id(url: str) -> str:
    """Needs no request. One video has one id under all of a platform's spellings of its address."""
    if native_id := platform_id(url):
        platform = extractor_of(url).ie_key().lower()
        safe_id = re.sub(r"[^A-Za-z0-9_-]", "_", native_id)[:60]
        if platform == "youtube":
            return f"youtube-{safe_id}"
        # One extractor may serve several sites, each with ids of its own.
        return f"{platform}-{safe_id}-{digest(site_of(url), native_id, length=6)}"
    return f"web-{digest(_identity(url), length=20)}"


def platform_id(url: str) -> str | None:
    """The id by which a known platform calls this one video."""
    extractor = extractor_of(url)
    return extractor.get_temp_id(url) if extractor and extractor.is_single_video(url) else None


def site_of(url: str) -> str:
    """What counts as one site for pacing: a platform has several host names."""
    extractor = extractor_of(url)
    if extractor and extractor.ie_key().startswith("Youtube"):
        return "youtube.com"
    host = urlsplit(url).hostname or ""
    return ".".join(host.split(".")[-2:]) if extractor else host


@lru_cache(maxsize=256)
def extractor_of(url: str) -> Any:
    """yt-dlp's extractor for a platform, or None for any other site."""
    from yt_dlp.extractor import gen_extractor_classes  # Slow to load, and local files never need it.

    if is_direct(url):
        return None
    return next((ie for ie in gen_extractor_classes() if ie.ie_key() != "Generic" and ie.suitable(url)), None)


def _identity(url: str) -> str:
    parts = urlsplit(url)
    pairs = [(unquote(pair.partition("=")[0]).lower(), pair) for pair in parts.query.split("&") if pair]
    signed = any(name == "sig" for name, _ in pairs)
    kept = [
        pair
        for name, pair in pairs
        if not (
            _SIGNATURE.fullmatch(name) or _TRACKING.fullmatch(name) or (signed and name in _AZURE_SIGNATURE)
        )
        and not (is_direct(url) and name.endswith("token"))
    ]
    host = parts.netloc.rpartition("@")[2].lower()
    return urlunsplit(("", host, unquote(parts.path), "&".join(sorted(kept)), ""))
