"""Web addresses in a form that may be stored and shown.

Any part of an address can be a credential, so only what is plainly a name or a small number is kept.
"""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

HIDDEN = "HIDDEN"
NAMES_A_VIDEO = ("v", "id", "vid", "video", "video_id", "videoid", "bvid", "aid", "p", "clip")
SECRET_NAME = re.compile(
    r".*(token|secret|passw|credential|session|jwt|signature|auth(?!or(?!i))).*"
    r"|(.*[\W_]|api|access)?key|pwd?|pass|sig|hash|hmac",
    re.IGNORECASE,
)
_HARMLESS = {*NAMES_A_VIDEO, "list", "q", "query", "search_query", "format", "lang", "sort"}
_IN_TEXT = re.compile(r"[a-z][a-z\d]{1,9}://[^\s\"<>]+", re.IGNORECASE)
_PARTS = re.compile(r"([^/?#]*//)(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(.*)", re.DOTALL)
# Their paths hold only public names and ids.
_PUBLIC_PATHS = re.compile(r"(.+\.)?(youtube\.com|youtu\.be|creativecommons\.org)", re.IGNORECASE)
# As in talk, BigBuckBunny, IMG, lecture12, 720p and s01e02, with or without letters of other scripts.
_WORD = re.compile(
    r"\d{1,10}|\d{1,4}[a-z]{1,3}\d{0,4}|[sS]\d\d?[eE]\d\d?|[A-Z]{1,4}\d{0,5}"
    r"|[A-Z]?[a-z]{1,15}([A-Z][a-z]{2,14}){0,5}\d{0,2}|[a-z]{1,5}\d{1,5}|.*[^\0-\x7f].*"
)
_ANNOUNCES = re.compile(r"(api|access)?[-_]?(key|token)s?|secret|auth|sig|signature|session|private")
_UNSPEAKABLE = re.compile(r"[^aeiouy\W\d]{6}", re.ASCII | re.IGNORECASE)


def public(text: str) -> str:
    """The text with all that may be a secret hidden in its URLs."""
    if re.match(r"https?://", text, re.IGNORECASE) and "\n" not in text:
        return _without_secrets(text)
    return _IN_TEXT.sub(lambda match: _without_secrets(match[0]), text)


@lru_cache(maxsize=256)
def platform_extractor(url: str) -> Any:
    """yt-dlp's extractor for a platform, or None for any other site."""
    from yt_dlp.extractor import gen_extractor_classes  # Slow to load, and local files never need it.

    return next((ie for ie in gen_extractor_classes() if ie.ie_key() != "Generic" and ie.suitable(url)), None)


def _without_secrets(url: str) -> str:
    def parameter(match: re.Match[str]) -> str:
        mark, name, equals, value = match.groups()
        if not equals:
            return mark + (name if _is_plain(name) else HIDDEN)
        short = re.fullmatch(r"(\d{1,4}[sp]?|true|false)?", value) and not SECRET_NAME.fullmatch(name)
        kept = short or (name.lower() in _HARMLESS and not re.search(r"[/=;]", unquote(value)))
        return f"{mark}{name}={value if kept else HIDDEN}"

    parts = _PARTS.fullmatch(url.partition("#__youtubedl_smuggle")[0])
    assert parts
    scheme, user, host, path, rest = parts.groups()
    if not (_PUBLIC_PATHS.fullmatch(host) or scheme.lower() == "s3://"):
        path = _public_path(path, url)
    rest = re.sub(r"([?&#])([^=&#]*)(=?)([^&#]*)", parameter, rest)
    return f"{scheme}{f'{HIDDEN}@' * (user is not None)}{host}{path}{rest}"


def _public_path(path: str, url: str) -> str:
    shown, announced = [], False
    for segment in path.split("/"):
        ending = re.search(r"(\.(?=\d?[a-z])[a-z\d]{2,4})?[:.,)']*$", segment)
        stem = segment[: ending.start()] if ending else segment
        label = bool(_ANNOUNCES.fullmatch(stem))
        secret = announced or not (label or _is_plain(stem))
        hide = stem and secret and (stem != segment or not _is_platform_id(stem, url))
        shown.append(HIDDEN + segment[len(stem) :] if hide else segment)
        announced = label
    return "/".join(shown)


def _is_platform_id(segment: str, url: str) -> bool:
    """It may have a short prefix, as in Bilibili's `BV`."""
    known = (extractor := platform_extractor(url)) and extractor.get_temp_id(url)
    return bool(known) and segment.endswith(known) and len(segment) <= len(known) + 2


def _is_plain(text: str) -> bool:
    words = [word for word in re.split(r"[-_.+ ,@()\[\]']", unquote(text)) if word]
    spoken = all(_WORD.fullmatch(word) and not _UNSPEAKABLE.search(word) for word in words)
    return text == HIDDEN or (spoken and not re.search("secret|token|passw", text, re.IGNORECASE))
