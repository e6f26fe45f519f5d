"""Turns what the user names into videos, each with its id."""

import logging
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from pydantic import SecretStr

from ....schemas.digest import digest
from ....schemas.errors import CausedError, Paused, UsageError, VideoError
from ....schemas.questions import Split
from ....schemas.settings import Settings
from ....schemas.video import Source
from ....store import paths
from ....store.content_ids import ContentIds
from ....store.originals import s3_filesystem
from ....store.workspace import Workspace
from ....text.addresses import HIDDEN, public
from ..download.pacing import Pacer
from ..lists import tidy
from ..urls import is_direct, platform_id, url_id, web_source
from .blocklist import Blocklist
from .places import Place, Places
from .sidecars import completed, is_sidecar

if TYPE_CHECKING:
    from ..download.ytdlp import Client

log = logging.getLogger(__name__)


def resolve_sources(
    texts: Sequence[str], workspace: Workspace | None, settings: Settings, *, seed: int | None = None
) -> Iterator[Source]:
    """Each video once. Raises UsageError at the call for a text that names nothing.

    Hashing and playlist requests happen as the iterator is read. What cannot be read by then, such as a
    bad row of a list, comes back as a Source with a `fault`, and fails alone. With a `seed`, the order is
    random, so that the first few are a sample and the rest need not be read.
    """
    places = Places()
    named = [(text, places.expand(text)) for text in texts]
    if texts and all(is_sidecar(text) and not found for text, found in named):
        raise UsageError(f"{texts[0]} belongs to a video. Name the video, and it is found beside it.")
    resolver = _Resolver(workspace, settings, seed)
    # A wrong blocklist or cookie file is told now, and not by the first video.
    Blocklist(settings.filter.blocklist)
    if any(place.kind == "url" for _, found in named for place in found):
        _ = resolver.client
    # A video that is named twice is taken once, with what a list says of it.
    named.sort(key=lambda entry: not any(place.facts.get("listed") for place in entry[1]))
    return resolver.sources(named) if seed is None else resolver.drawn(named)


def recall_secret(source: Source) -> None:
    """The secret parts of a URL are never stored, but can be read again from the list that named it."""
    if HIDDEN in source.location and source.list_file and not source.secret_url:
        with suppress(OSError, UsageError, KeyError):
            urls = _listed_urls(source.list_file, os.stat(source.list_file).st_mtime_ns)
            source.secret_url = SecretStr(urls[source.id])


@lru_cache(maxsize=4)
def _listed_urls(list_file: str, _changed_ns: int) -> dict[str, str]:
    urls = (place.location for place in Places().expand(list_file) if place.kind == "url")
    return {url_id(url): url for url in urls if HIDDEN in public(url)}


class _Resolver:
    def __init__(self, workspace: Workspace | None, settings: Settings, seed: int | None) -> None:
        self.seed = seed
        self.workspace = workspace
        self.settings = settings
        self.ids = ContentIds(workspace)
        self.recorded = (
            {name.removesuffix(".json") for name in workspace.names(paths.RECORDS)} if workspace else set()
        )
        self.unread = {video_id for video_id in self.recorded if video_id.startswith("unread-")}

    def sources(self, named: list[tuple[str, list[Place]]]) -> Iterator[Source]:
        seen: dict[str, Split | None] = {}
        try:
            for text, places in named:
                origin = public(text) if "://" in text else ascii(Path(text).absolute())
                prefix = f"unread-{digest(origin, length=8)}-"
                for place in places:
                    for source in self._identify(place, prefix):
                        if source.id not in seen:
                            seen[source.id] = source.split
                            yield source
                        elif source.split not in (None, seen[source.id]):
                            log.warning(
                                "%s is named again under another split. The first counts.", source.location
                            )
                for mended in [old for old in self.unread if old.startswith(prefix) and old not in seen]:
                    self._forget(mended)
        finally:
            self.ids.save()

    def drawn(self, named: list[tuple[str, list[Place]]]) -> Iterator[Source]:
        """Playlists take turns with the other places. A file's lot goes by its name, not by its folder."""
        places = [place for _, found in named for place in found]
        places.sort(key=lambda place: (self._lot(PurePosixPath(place.location).name), place.location))
        waiting, seen = deque(self._identify(place, "unread-") for place in places), set()
        try:
            while waiting:
                if source := next(videos := waiting.popleft(), None):
                    waiting.append(videos)
                    if source.id not in seen:
                        seen.add(source.id)
                        yield source
        finally:
            self.ids.save()

    def _lot(self, name: str) -> str:
        return digest(self.seed, ascii(name))

    def _identify(self, place: Place, unread_prefix: str) -> Iterator[Source]:
        fault = place.fault
        if place.kind == "url":
            yield from self._on_the_web(place)
            return
        # Bytes of another encoding in a file's name cannot be stored as JSON.
        location = place.location.encode(errors="replace").decode()
        if location != place.location:
            fault = f"The name of {location} is not UTF-8. Rename it."
        if not fault:
            try:
                video_id = self._content_id(place)
            except OSError as error:
                fault = f"Cannot read {location}: {error.strerror or error}."
            except VideoError as error:
                fault = error.message
            else:
                facts = completed(place.facts, tidy(PurePosixPath(location).stem))
                yield Source(id=video_id, location=location, kind=place.kind, **facts)
                return
        yield Source(
            id=unread_prefix + digest(location, length=8), location=location, kind=place.kind, fault=fault
        )

    def _content_id(self, place: Place) -> str:
        """The size is judged first, since hashing reads the whole file."""
        path, stored, most_gb = Path(place.location), place.s3_facts, self.settings.media.max_file_gb
        if (stored["size"] if stored else path.stat().st_size) > most_gb * 1e9:
            raise VideoError("too_large", f"{place.location} is larger than media.max_file_gb, {most_gb:g}.")
        return self.ids.of_object(s3_filesystem(), stored) if stored else self.ids.of_file(path)

    def _on_the_web(self, place: Place) -> Iterator[Source]:
        from ..download.playlists import list_videos
        from ..download.ytdlp import is_playlist

        url, most = place.location, self.settings.download.max_playlist_videos
        facts = completed(place.facts)
        facts.pop("url", None)  # Its location says that.
        itself = web_source(url, **facts)
        client = self.client
        if is_direct(url) or platform_id(url) or self._was_looked_up(itself.id):
            yield itself
            return
        try:
            client.check()
            self._pacer.wait_for_lookup(url)
            info = client.extract(url)
            entries = list(list_videos(client, info, most + 1)) if is_playlist(info) else None
        except CausedError as error:
            # The video's own task meets the same error, and records it.
            if isinstance(error, Paused):
                log.warning("Cannot tell whether %s is a playlist: %s", itself.location, error)
            yield itself
            return
        if not entries:
            yield web_source(info["final_url"], **facts) if platform_id(info["final_url"]) else itself
            return
        self._forget(itself.id)  # It failed as a video, on a day when it could not be listed.
        if len(entries) > most:
            log.warning(
                "Taking the first %d videos of %s (download.max_playlist_videos).", most, itself.location
            )
        taken = entries[:most]
        for entry in taken if self.seed is None else sorted(taken, key=lambda entry: self._lot(entry.url)):
            known = {"title": entry.title, "channel": facts.get("channel") or entry.channel, "subtitles": []}
            known["listed"] = [name for name in facts.get("listed", ()) if name != "title"]
            yield web_source(entry.url, **facts | known)

    def _was_looked_up(self, video_id: str) -> bool:
        """Only a single video gets as far as a stored stage."""
        if not self.workspace or video_id not in self.recorded:
            return False
        return bool(self.workspace.names(paths.video(video_id, paths.STAGES)))

    def _forget(self, video_id: str) -> None:
        if self.workspace and video_id in self.recorded and not self._was_looked_up(video_id):
            self.workspace.remove(paths.record(video_id))

    @cached_property
    def client(self) -> "Client":
        from ..download.ytdlp import Client

        return Client(self.settings.download)

    @cached_property
    def _pacer(self) -> Pacer:
        return Pacer(self.settings.download.pause_s)
