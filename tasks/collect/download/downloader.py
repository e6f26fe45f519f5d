"""The downloads of one run. A video that waits holds no thread."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import ffmpeg

from ....media.ffmpeg import REPEATABLE, file_url, running, safe_input
from ....media.probe import probe
from ....schemas.errors import Paused, VideoError
from ....schemas.settings import Settings
from ....schemas.video import Source
from ....store.scratch import scratch_folder
from ....text.subtitles import Cue, read_cues
from ..urls import VIDEO_SUFFIXES, full_url, site_of
from .formats import DownloadPlan, plan_download
from .pacing import Pacer
from .ytdlp import Client, Info, protocol_of

T = TypeVar("T")
PLAN_LIFE_S = 3600
CAPTIONS_PAUSE_S = 600  # YouTube limits captions apart from videos, and the transcript stage can do without.
MAX_CAPTION_BYTES = 8_000_000


def choice_inputs(settings: Settings) -> tuple[int, str | None]:
    """The settings that decide which formats are chosen."""
    return settings.filter.min_resolution, settings.filter.language


class Downloader:
    def __init__(self, settings: Settings) -> None:
        workers = settings.download.workers
        self._client = Client(settings.download)
        self._pacer = Pacer(settings.download.pause_s)
        # Look-ups have their own queue, or the first download would wait behind hundreds of them.
        self._slots = {download: asyncio.Semaphore(workers) for download in (False, True)}
        self._threads = ThreadPoolExecutor(2 * workers, "cluereel-download")
        self._plans: dict[Any, DownloadPlan] = {}
        self._captions_paused_until: dict[str, float] = {}
        self._most_plans = settings.run.videos_in_flight

    async def plan(self, source: Source, settings: Settings) -> DownloadPlan:
        """Looks the video up, unless a recent look-up under the same settings is remembered."""
        key = (source.id, choice_inputs(settings))
        plan = self._plans.pop(key, None)
        if plan is None or _is_stale(plan):
            url = full_url(source)
            plan = await self._paced(url, lambda: self._look_up(source, settings), download=False)
        self._plans[key] = plan
        if len(self._plans) > self._most_plans:
            del self._plans[next(iter(self._plans))]
        return plan

    async def download(self, source: Source, settings: Settings, keep: Callable[[Path], T]) -> T:
        """`keep` is given the whole, checked file in the download's thread, and must copy it."""
        plan = await self.plan(source, settings)
        cancel = threading.Event()

        def work() -> T:
            # The download may start hours after the look-up.
            fresh = self._look_up(source, settings) if _is_stale(plan) else plan
            with scratch_folder() as scratch:
                return keep(self._assemble(fresh, scratch, settings, cancel))

        try:
            return await self._paced(source.location, work, download=True)
        finally:
            cancel.set()  # Ends the thread's download if the run was interrupted.

    async def cues(self, source: Source, settings: Settings) -> list[Cue] | None:
        """None where there are no original captions, or they cannot be had."""

        site = site_of(source.location)

        def work(track: Info) -> list[Cue] | None:
            if time.monotonic() < self._captions_paused_until.get(site, 0):
                return None
            with scratch_folder() as scratch:
                try:
                    self._client.save(track, scratch / "captions", MAX_CAPTION_BYTES, optional=True)
                except Paused:
                    self._client.check()  # Raises if all downloads are paused, and not only captions.
                    self._captions_paused_until[site] = time.monotonic() + CAPTIONS_PAUSE_S
                    return None
                return read_cues((scratch / "captions").read_text("utf-8"), on_fault=lambda *_: None)

        try:
            track = (await self.plan(source, settings)).captions
            return await self._paced(source.location, lambda: work(track), download=False) if track else None
        except (VideoError, ValueError):
            return None

    def _look_up(self, source: Source, settings: Settings) -> DownloadPlan:
        return plan_download(self._client.extract_video(full_url(source)), settings.filter)

    async def _paced(self, url: str, work: Callable[[], T], *, download: bool) -> T:
        """Runs `work` in a thread, once a slot is free and the site's pause has passed."""
        async with self._slots[download]:
            self._client.check()
            await asyncio.sleep(self._pacer.book(url, download=download))
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def _assemble(
        self, plan: DownloadPlan, scratch: Path, settings: Settings, cancel: threading.Event
    ) -> Path:
        """Downloads the plan's streams into `scratch`, checks them and joins them into one file."""
        room = int(settings.download.max_gb * 1e9)
        if (plan.listing.size_bytes or 0) > room:
            raise VideoError("too_large", f"The video is larger than download.max_gb, {room / 1e9:g}.")
        parts = [scratch / f"part{index}" for index in range(len(plan.streams))]
        for stream, part in zip(plan.streams, parts, strict=True):
            try:
                self._client.save(stream, part, room, cancel)
            except VideoError as error:
                if error.cause == "gone":  # The look-up found it, so only this address has expired.
                    raise VideoError("download", error.message) from None
                raise
            room -= part.stat().st_size
        # A server that states no length can close early unnoticed, and an error page can come with a 200.
        probe(parts[0], settings.media)
        picture = plan.streams[0]
        if len(parts) == 1 and not (picture.get("fragments") or protocol_of(picture) == "m3u8_native"):
            suffix = f".{picture.get('ext')}".lower()
            return parts[0].rename(scratch / f"original{suffix if suffix in VIDEO_SUFFIXES else '.mp4'}")
        return _join(parts, plan.streams, settings)


def _is_stale(plan: DownloadPlan) -> bool:
    return time.monotonic() - plan.made_s > PLAN_LIFE_S


def _join(parts: list[Path], streams: list[Info], settings: Settings) -> Path:
    """Without encoding. MP4 holds every codec of today but VP8 and Vorbis."""
    codecs = f"{streams[0].get('vcodec')} {streams[-1].get('acodec')}"
    whole = parts[0].with_name("original.mkv" if "vp8" in codecs or "vorbis" in codecs else "original.mp4")
    inputs = [safe_input(part) for part in parts]
    graph = ffmpeg.output(inputs[0]["v:0"], inputs[-1]["a:0?"], file_url(whole), c="copy", **REPEATABLE)
    with running(graph, settings.media.timeout_s, whole.parent):
        pass
    return whole
