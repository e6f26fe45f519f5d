"""Gives the stages a video as a local file, wherever it lives. A user's own files are only ever read."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from ...schemas.errors import Rejected, VideoError
from ...schemas.script import Line, Transcript
from ...schemas.settings import Settings
from ...schemas.verdict import Verdict
from ...store.content_ids import ContentIds, hash_file, is_content_id
from ...store.originals import download_names, original, s3_filesystem
from ...store.scratch import scratch_folder
from ..filter.screen import wanted
from ..job import Job
from .sources.blocklist import Blocklist
from .sources.resolve import recall_secret

if TYPE_CHECKING:
    from .download.downloader import Downloader
    from .download.formats import Listing

_CREATIVE_COMMONS = re.compile(r"creative ?commons|\bcc[ _-]?(by|0)", re.IGNORECASE)


async def inspect(job: Job) -> list[Verdict]:
    """Verdicts that need none of the video's bytes. Adds what the site tells to `job.record.source`."""
    source = job.record.source
    if source.fault:
        raise VideoError("bad_source", source.fault)
    blocklist = job.runtime.shared(Blocklist, job.settings.filter.blocklist)
    if (blocked := blocklist.verdicts(source)) or source.kind != "url":
        return blocked

    from .download.formats import listing_verdicts

    listing = await _listing(job)
    source.title = source.title or listing.title
    source.channel = source.channel or listing.channel
    source.licence = source.licence or listing.licence
    source.tags = list(dict.fromkeys([*source.tags, *listing.tags]))
    verdicts = blocklist.verdicts(source, listing.platform_id)
    if job.settings.filter.creative_commons:
        verdicts.append(_licence_verdict(source.licence))
    return verdicts + (listing_verdicts(listing, job.settings.filter) if wanted(job) else [])


@asynccontextmanager
async def fetch(job: Job) -> AsyncIterator[Path]:
    source, workspace = job.record.source, job.workspace
    if source.fault:
        raise VideoError("bad_source", source.fault)
    if source.kind in ("file", "import"):
        await asyncio.to_thread(_check_unchanged, job, Path(source.location))
        yield Path(source.location)
        return
    location = source.location if source.kind == "s3" else await _downloaded(job)
    if source.kind == "url" and workspace.is_local:
        yield Path(location)
        return
    # A copy lasts until it is decoded, so only a few more are made than can be decoded at once.
    async with job.runtime.shared(_copy_slots, job.runtime.settings.run.cpu_workers):
        with scratch_folder() as scratch:
            copy = scratch / f"video{PurePosixPath(location).suffix[:8]}"
            await asyncio.to_thread(_copy_object, job, location, copy)
            yield copy


async def captions(job: Job) -> Transcript | None:
    """The source's own captions in the spoken language. None if it has none."""
    source = job.record.source
    if source.kind != "url" or not (listing := await _listing(job)).has_captions:
        return None

    async def download() -> Transcript:
        cues = await _downloader(job).cues(source, job.settings) or []
        lines = [
            Line(id=f"L{number}", start_s=cue.start_s, end_s=cue.end_s, text=cue.text)
            for number, cue in enumerate(cues, 1)
        ]
        return Transcript(language=listing.language if cues else None, lines=lines)

    transcript = await job.memo("captions", listing.language, Transcript, download)
    return transcript if transcript.language else None


async def discard(job: Job) -> None:
    """Deletes a rejected video's download. Its measurements stay."""
    if job.record.source.kind == "url":
        for name in await asyncio.to_thread(download_names, job.workspace, job.video_id):
            await asyncio.to_thread(job.workspace.remove, job.path(name))


def _downloader(job: Job) -> "Downloader":
    recall_secret(job.record.source)
    return job.runtime.shared(
        _new_downloader, job.runtime.settings.model_dump_json(include={"download", "run"})
    )


def _new_downloader(settings_json: str) -> "Downloader":
    from .download.downloader import Downloader

    return Downloader(Settings.model_validate_json(settings_json))


async def _listing(job: Job) -> "Listing":
    from .download.downloader import choice_inputs
    from .download.formats import Listing

    async def look_up() -> Listing:
        return (await _downloader(job).plan(job.record.source, job.settings)).listing

    return await job.memo("listing", choice_inputs(job.settings), Listing, look_up)


async def _downloaded(job: Job) -> str:
    def keep(whole: Path) -> str:
        blocklist = job.runtime.shared(Blocklist, job.settings.filter.blocklist)
        if blocklist and (blocked := blocklist.verdicts(job.record.source, hash_file(whole))):
            raise Rejected(blocked)
        job.workspace.put_file(job.path(whole.name), whole)
        return f"{job.workspace.location}/{job.path(whole.name)}"

    kept = await asyncio.to_thread(original, job.workspace, job.record)
    return kept or await _downloader(job).download(job.record.source, job.settings, keep)


def _copy_slots(cpu_workers: int | None) -> asyncio.Semaphore:
    return asyncio.Semaphore(2 * (cpu_workers or os.cpu_count() or 1))


def _check_unchanged(job: Job, path: Path) -> None:
    if not path.is_file():
        raise VideoError("missing_file", f"{path} is no longer there. Name it again if it has moved.")
    if (
        is_content_id(job.video_id)
        and job.runtime.shared(ContentIds, job.workspace).of_file(path) != job.video_id
    ):
        raise VideoError("missing_file", f"{path} has changed since it was named. Name it again.")


def _copy_object(job: Job, location: str, copy: Path) -> None:
    from botocore.exceptions import BotoCoreError

    try:
        if s3_filesystem().size(location) > job.settings.media.max_file_gb * 1e9:
            raise VideoError("too_large", f"{location} is larger than media.max_file_gb.")
        s3_filesystem().get_file(location, str(copy))
    except FileNotFoundError:
        raise VideoError("missing_file", f"{location} is no longer there.") from None
    except (OSError, BotoCoreError) as error:
        raise VideoError("download", f"Cannot copy {location}: {error}") from None
    if is_content_id(job.video_id) and hash_file(copy) != job.video_id:
        raise VideoError("missing_file", f"{location} has changed since it was named. Name it again.")


def _licence_verdict(licence: str | None) -> Verdict:
    free = bool(_CREATIVE_COMMONS.search(licence or ""))
    return Verdict(
        check="licence",
        outcome="pass" if free else "reject",
        reason="" if free else "not under a Creative Commons licence",
        value=licence or "not stated",
        threshold="Creative Commons",
    )
