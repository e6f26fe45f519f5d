"""Web addresses: the video id of each, and a form without secrets that may be stored and shown."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit, urlunsplit

from pydantic import SecretStr

from ...schemas.digest import digest
from ...schemas.errors import VideoError
from ...schemas.video import Source
from ...text.addresses import HIDDEN, platform_extractor, public

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".flv", ".wmv", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"}
    | {".3gp", ".ogv", ".mxf"}
)
# These change whenever a link is signed again, so they are no part of a video's identity.
_SIGNATURE = re.compile(
    r"x-(amz|goog)-.*|.*signature|l?sig|.*hmac|expires?|policy|key-pair-id|.*accessk?e?y?id"
)
_AZURE_SIGNATURE = frozenset({"se", "st", "sp", "sv", "sr", "spr"})
_TRACKING = re.compile(r"utm_.*|fbclid|gclid")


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


def web_source(url: str, **facts: Any) -> Source:
    source = Source(id=url_id(url), location=public(url), kind="url", **facts)
    source.secret_url = SecretStr(url) if HIDDEN in source.location else None
    return source


def full_url(source: Source) -> str:
    if source.secret_url:
        return source.secret_url.get_secret_value()
    if HIDDEN in source.location:
        advice = "Name the URL to `cluereel run` again."
        raise VideoError("credentials", f"Part of this URL may be a secret, and is never stored. {advice}")
    return source.location


def title_of(info: Mapping[str, Any]) -> Any:
    """yt-dlp names a plain file after its address, and that name may be the secret."""
    title = info.get("title")
    urls = (url for name in ("original_url", "webpage_url", "url") if isinstance(url := info.get(name), str))
    told = isinstance(title, str) and any(
        title in unquote(u) and title not in unquote(public(u)) for u in urls
    )
    return "" if told else title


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


def extractor_of(url: str) -> Any:
    return None if is_direct(url) else platform_extractor(url)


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
