"""Finds out how long a video is without decoding or downloading it."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from ...schemas.errors import CausedError, VideoError
from ...schemas.settings import Settings
from ...schemas.video import Source, VideoRecord
from ...store.originals import s3_filesystem
from ..filter.rules import duration_verdict, resolution_verdict
from ..filter.screen import applies_to

# Beyond these, the videos of a kind are taken to be like an even sample of them.
MOST_LOOKED_AT = {"file": 500, "s3": 50, "url": 20}


@dataclass(frozen=True)
class VideoSize:
    duration_s: float
    has_audio: bool
    width: int | None
    height: int | None

    def passes(self, source: Source, settings: Settings) -> bool:
        """As far as the filters can tell without a decode."""
        if not applies_to(source, settings):
            return True
        verdicts = [duration_verdict(self.duration_s, settings.filter)]
        if self.width and self.height:
            verdicts.append(resolution_verdict(self.width, self.height, settings.filter))
        audible = self.has_audio or not settings.filter.require_audio
        return audible and all(verdict.outcome == "pass" for verdict in verdicts)


async def sizes(records: list[VideoRecord], settings: Settings) -> dict[str, VideoSize | CausedError]:
    """By id, for the videos that were measured before and a sample of the others."""
    found: dict[str, VideoSize | CausedError] = {}
    for record in records:
        if record.source.fault:
            found[record.id] = VideoError("bad_source", record.source.fault)
        elif measured := record.measurements:
            found[record.id] = VideoSize(
                measured.duration_s, measured.audible, measured.width, measured.height
            )
    for kind, most in MOST_LOOKED_AT.items():
        unknown = [r.source for r in records if r.source.kind == kind and r.id not in found]
        count = min(most, len(unknown))
        sample = [unknown[n * len(unknown) // count] for n in range(count)]
        if kind == "url" and sample:
            found |= await _listed(sample, settings)
        else:
            found |= {source.id: await asyncio.to_thread(_read, source, settings) for source in sample}
    return found


def _read(source: Source, settings: Settings) -> VideoSize | CausedError:
    from ...media.probe import probe

    try:
        if source.kind == "s3":
            return _header(source.location)
        facts = probe(Path(source.location), settings.media)
    except VideoError as error:
        return error
    return VideoSize(facts.duration_s, facts.audio_index is not None, facts.width, facts.height)


def _header(location: str) -> VideoSize:
    import av
    from av.container import InputContainer
    from av.error import FFmpegError

    try:
        # Without a protocol of its own, a playlist in disguise cannot make ffmpeg open anything else.
        with (
            s3_filesystem().open(location, "rb", block_size=2**20) as remote,
            av.open(remote, "r", options={"protocol_whitelist": "none"}) as container,
        ):
            if not isinstance(container, InputContainer) or not container.duration:
                raise VideoError("unknown_length", "Its header gives no length.")
            return VideoSize(container.duration / av.time_base, bool(container.streams.audio), None, None)
    except (OSError, FFmpegError) as error:
        raise VideoError("unreadable", str(error)) from None


async def _listed(sources: list[Source], settings: Settings) -> dict[str, VideoSize | CausedError]:
    from ..collect.download.downloader import Downloader

    downloader = Downloader(settings)
    found: dict[str, VideoSize | CausedError] = {}
    for source in sources:
        try:
            listing = (await downloader.plan(source, settings)).listing
        except VideoError as error:
            found[source.id] = error
        else:
            if listing.duration_s:
                found[source.id] = VideoSize(
                    listing.duration_s, listing.has_audio, listing.width, listing.height
                )
    return found
