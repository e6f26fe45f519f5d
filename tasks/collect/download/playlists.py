"""Lists the videos of a playlist, channel, feed or search."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urljoin

from ..lists import tidy
from ..urls import extractor_of, is_web, platform_id, title_of
from .formats import channel_of, number
from .ytdlp import Client, Info, is_playlist

MAX_PLAYLIST_DEPTH = 2  # A channel holds tabs, which hold videos.


@dataclass
class Entry:
    """What a listing tells without a look-up. Any of it but the URL may be missing."""

    url: str
    title: str = ""
    channel: str | None = None
    duration_s: float | None = None
    is_live: bool = False


def list_videos(client: Client, playlist: Info, most: int, depth: int = 1) -> Iterator[Entry]:
    """Only web addresses come back: a remote list is never followed to a local file or a bucket."""
    base = playlist.get("final_url", "")
    for item in client.entries(playlist, most):
        if most <= 0:
            return
        if is_playlist(item):
            inner = item | {"final_url": base}
        elif not (url := _address(item, base)):
            continue
        elif (
            depth >= MAX_PLAYLIST_DEPTH
            or not _may_be_playlist(url)
            or not is_playlist(inner := client.extract(url))
        ):
            most -= 1
            yield Entry(
                url,
                tidy(title_of(item)),
                channel_of(item),
                number(item.get("duration")),
                item.get("live_status") in ("is_live", "is_upcoming"),
            )
            continue
        for entry in list_videos(client, inner, most, depth + 1) if depth < MAX_PLAYLIST_DEPTH else ():
            most -= 1
            yield entry


def _may_be_playlist(url: str) -> bool:
    return bool(extractor_of(url)) and not platform_id(url)


def _address(item: Info, base: str) -> str | None:
    """Videos embedded in one page have no page of their own, only their files."""
    stream = (item.get("formats") or [{}])[-1]
    named = item.get("url") or stream.get("manifest_url") or stream.get("url")
    try:
        url = urljoin(base, named.strip().partition("#__youtubedl_smuggle")[0]) if named else ""
    except ValueError:
        return None
    return url if is_web(url) else None
