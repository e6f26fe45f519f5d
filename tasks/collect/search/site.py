"""Searches one site by keyword. Every call blocks."""

from urllib.parse import quote

from ....schemas.errors import VideoError
from ....schemas.settings import Settings
from ..download.formats import channel_of
from ..download.pacing import Pacer
from ..download.playlists import Entry, list_videos
from ..download.ytdlp import Client, is_playlist
from ..urls import is_direct, is_web


class Search:
    def __init__(self, settings: Settings) -> None:
        self._template = settings.collect.search
        self._client = Client(settings.download)
        self._pacer = Pacer(settings.download.pause_s)

    def results(self, query: str, count: int) -> list[Entry]:
        """From the top, so that new uploads are found too. Fewer than `count`: there are no more."""
        found: list[Entry] = []
        for page in range(1, count + 1 if "{page}" in self._template else 2):
            try:
                entries = self._page(query, count, page)
            except VideoError as error:
                # A page without results holds no video, and some sites answer 404 past the last page.
                if error.cause == "no_video" or (page > 1 and error.cause == "gone"):
                    break
                raise
            if {entry.url for entry in entries} <= {entry.url for entry in found}:
                break
            found += entries
            if len(found) >= count:
                break
        return found

    def channel(self, url: str) -> str | None:
        """For a site whose results name none. A failure is left for the video's own task to record."""
        if is_direct(url):
            return None
        self._pacer.wait_for_lookup(url)
        try:
            return channel_of(self._client.extract(url))
        except VideoError:
            return None

    def _page(self, query: str, count: int, page: int) -> list[Entry]:
        address = self._template.replace("{count}", str(count)).replace("{page}", str(page))
        address = address.replace("{query}", quote(query, safe="") if "://" in address else query)
        self._pacer.wait_for_lookup(address)
        info = self._client.extract(address)
        if is_playlist(info):
            return list(
                list_videos(self._client, info, count if page == 1 and "{count}" in self._template else 1000)
            )
        # A result page with one embedded video reads as that video.
        only = (
            info | {"url": info["final_url"]}
            if info["final_url"] != address and is_web(info["final_url"])
            else info
        )
        return list(list_videos(self._client, {"entries": [only], "final_url": address}, 1))
