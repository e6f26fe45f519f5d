"""From yt-dlp's metadata: what to download, which captions are the original's, and whether to bother."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from ....media.languages import language_code
from ....schemas.errors import VideoError
from ....schemas.settings.filters import FilterSettings
from ....schemas.verdict import Verdict
from ...filter.rules import duration_verdict, resolution_verdict
from ..lists import tidy
from ..urls import is_web, platform_id, title_of
from .ytdlp import Info, completed, protocol_of

# The others need an outside program. Plain files come first, as they take the fewest requests.
PROTOCOLS = ("https", "http", "http_dash_segments", "m3u8_native")
ORIGINAL_TRACK = 10  # yt-dlp's `language_preference`.
GOOD_AUDIO_KBPS = 96
MAX_TAGS = 50


class Listing(BaseModel):
    """What a look-up found, without addresses, so that it can be stored. None: the site did not say."""

    title: str = ""
    channel: str | None = None
    licence: str | None = None
    tags: list[str] = []
    platform_id: str | None = None
    duration_s: float | None = None
    width: int | None = None
    height: int | None = None
    size_bytes: float | None = None
    has_audio: bool = True
    language: str | None = None
    has_captions: bool = False


@dataclass
class DownloadPlan:
    """The streams and captions chosen for one video. Their addresses expire within hours."""

    listing: Listing
    streams: list[Info]  # Picture, then sound where that is separate.
    captions: Info | None
    made_s: float = field(default_factory=time.monotonic)


def plan_download(info: Info, wanted: FilterSettings) -> DownloadPlan:
    """Chooses the original sound and the smallest picture that passes. Raises VideoError if there is none."""
    if info.get("is_live") or info.get("live_status") in ("is_live", "is_upcoming", "post_live"):
        raise VideoError("live", "It is a live stream that has not been published as a video yet.")
    streams = _choose_streams(info, wanted)
    picture, sound = streams[0], streams[-1]
    language = _spoken_language(info, sound)
    captions = _original_captions(info, language)
    sizes = [number(stream.get("filesize") or stream.get("filesize_approx")) for stream in streams]
    size = _size(picture)
    listing = Listing(
        title=tidy(title_of(info)),
        channel=channel_of(info),
        licence=tidy(info.get("license")) or None,
        tags=[text for tag in (info.get("tags") or [])[:MAX_TAGS] if (text := tidy(tag))],
        platform_id=platform_id(info.get("final_url") or info.get("webpage_url") or ""),
        duration_s=number(info.get("duration")) or _fragments_s(picture),
        width=size and size[0],
        height=size and size[1],
        size_bytes=sum(filter(None, sizes)) or None,
        has_audio=sound.get("acodec") != "none",
        language=language,
        has_captions=captions is not None,
    )
    return DownloadPlan(listing, streams, captions)


def listing_verdicts(listing: Listing, wanted: FilterSettings) -> list[Verdict]:
    """Only what the site states is judged. The rest waits for the measurements."""
    verdicts = []
    if listing.width and listing.height:
        verdicts.append(resolution_verdict(listing.width, listing.height, wanted))
    if listing.duration_s:
        verdicts.append(duration_verdict(listing.duration_s, wanted))
    if wanted.require_audio and not listing.has_audio:
        verdicts.append(Verdict(check="no_audio", outcome="reject", reason="the site offers no sound track"))
    if wanted.language and listing.language not in (None, wanted.language):
        reason = "the site gives another language for the original sound track"
        verdicts.append(
            Verdict(
                check="language",
                outcome="reject",
                reason=reason,
                value=listing.language,
                threshold=wanted.language,
            )
        )
    return verdicts


def channel_of(info: Info) -> str | None:
    return tidy(info.get("channel") or info.get("uploader") or info.get("channel_id")) or None


def number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 < value < math.inf else None


def _choose_streams(info: Info, wanted: FilterSettings) -> list[Info]:
    offered = info.get("formats") or ([_as_format(info)] if info.get("url") else [])
    usable = [
        stream
        for stream in map(completed, offered)
        if is_web(stream["url"])
        and protocol_of(stream) in PROTOCOLS
        and stream.get("has_drm") is not True
        and "AI-upscaled" not in str(stream.get("format_note"))  # YouTube's 720p of a 240p upload.
    ]
    pictures = [stream for stream in usable if stream.get("vcodec") != "none"]
    if not pictures:
        if any(stream.get("has_drm") for stream in offered):
            raise VideoError("gone", "The video is protected by DRM.")
        raise VideoError("no_video", "The site offers no picture that can be downloaded over HTTP.")

    sounds = [stream for stream in usable if stream.get("acodec") != "none"]
    best_track = max((_track_rank(stream, info, wanted) for stream in sounds), default=None)
    sounds = [stream for stream in sounds if _track_rank(stream, info, wanted) == best_track]
    apart = min(
        (stream for stream in sounds if stream.get("vcodec") == "none"), key=_sound_cost, default=None
    )
    # A format with sound of its own may carry a dub. With a separate track, any picture will do.
    picture = min(
        pictures if apart or not sounds else sounds, key=lambda stream: _picture_cost(stream, wanted)
    )
    has_own_sound = picture in sounds and picture.get("acodec")
    chosen = [picture, apart] if apart and not has_own_sound else [picture]
    shared = {"id": "video", "http_headers": info.get("http_headers")}
    return [shared | stream for stream in chosen]


def _as_format(info: Info) -> Info:
    """A page's own word on its video's size is often that of the player."""
    return {key: value for key, value in info.items() if key not in ("width", "height", "subtitles")}


def _track_rank(stream: Info, info: Info, wanted: FilterSettings) -> tuple[int, ...]:
    note = f"{stream.get('format_note')} {stream.get('format_id')}".lower()
    preference = stream.get("language_preference") or 0
    language = language_code(stream.get("language"))
    expected = _captioned_language(info) or wanted.language
    return (
        preference >= ORIGINAL_TRACK or "original" in note,
        not ("dub" in note or "descri" in note or preference <= -10),
        0 if not (language and expected) else 1 if language == expected else -1,
        preference > 0,
    )


def _sound_cost(stream: Info) -> tuple[float, ...]:
    kbps = number(stream.get("abr") or stream.get("tbr")) or 0
    compressed_range = "drc" in str(stream.get("format_id"))
    is_aac = str(stream.get("acodec")).startswith("mp4a")
    enough = kbps >= GOOD_AUDIO_KBPS
    return (_is_damaged(stream), compressed_range, not enough, not is_aac, kbps if enough else -kbps)


def _picture_cost(stream: Info, wanted: FilterSettings) -> tuple[float, ...]:
    """The smallest that is large enough; failing that one of unknown size; failing that the largest."""
    size = _size(stream)
    pixels = size[0] * size[1] if size else 0
    kbps = number(stream.get("tbr")) or 0
    if size is None:
        fit = (1, -kbps)
    else:
        fit = (0, pixels) if resolution_verdict(*size, wanted).outcome == "pass" else (2, -pixels)
    # H.264 decodes several times faster than AV1, and every trainer reads it.
    codec = str(stream.get("vcodec"))
    codec_cost = 0 if codec.startswith(("avc", "h264")) else 2 if codec.startswith("av01") else 1
    protocol_cost = max(1, PROTOCOLS.index(protocol_of(stream)))
    return (_is_damaged(stream), *fit, codec_cost, protocol_cost, number(stream.get("fps")) or 0, kbps)


def _is_damaged(stream: Info) -> bool:
    return (stream.get("preference") or 0) <= -10


def _size(stream: Info) -> tuple[int, int] | None:
    height = number(stream.get("height"))
    width = number(stream.get("width")) or (height and height * 16 / 9)
    return (
        (round(width * (number(stream.get("stretched_ratio")) or 1)), round(height))
        if width and height
        else None
    )


def _fragments_s(stream: Info) -> float | None:
    """yt-dlp gives a DASH manifest no duration."""
    fragments = stream.get("fragments")
    if not isinstance(fragments, list):
        return None
    return round(sum(number(fragment.get("duration")) or 0 for fragment in fragments), 3) or None


def _captioned_language(info: Info) -> str | None:
    """YouTube marks the captions that it made from the speech itself. Each dub has such a track too."""
    marked = {language_code(name) for name in info.get("automatic_captions") or {} if name.endswith("-orig")}
    return marked.pop() if len(marked) == 1 else None


def _spoken_language(info: Info, sound: Info) -> str | None:
    """A page's or a title's language says nothing about the speech."""
    return language_code(sound.get("language")) or _captioned_language(info)


def _original_captions(info: Info, language: str | None) -> Info | None:
    """Subtitles count only in the language that is known to be spoken; any others may be translations."""
    automatic = {
        name: found
        for name, found in (info.get("automatic_captions") or {}).items()
        if name.endswith("-orig")
    }
    for name, tracks in (*automatic.items(), *(info.get("subtitles") or {}).items()):
        if language and language_code(name) == language:
            for track in map(completed, tracks):
                if track["ext"] in ("vtt", "srt") and is_web(track["url"]):
                    return {"id": "captions", **track}
    return None
