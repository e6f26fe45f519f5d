"""The files that belong to a video: its subtitles, and the .info.json that yt-dlp wrote for it."""

import json
import logging
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from ....schemas.errors import UsageError
from ....store.originals import s3_filesystem
from ....text.subtitles import SUBTITLE_SUFFIXES
from ....text.tables import MAX_TABLE_BYTES, read_text
from ..lists import source_facts
from ..urls import VIDEO_SUFFIXES

INFO_SUFFIX = ".info.json"
MAX_SUBTITLE_FILES = 12  # yt-dlp can save a translation into each of 150 languages.
_NOT_SPEECH = re.compile(r"\.(?:descriptions|chapters|metadata|thumbnails|live_chat|danmaku)\.")

log = logging.getLogger(__name__)


class Sidecars:
    """Those of one folder. Each belongs to the video with the longest name that begins its own."""

    def __init__(self, names: Iterable[str]) -> None:
        names = sorted(name for name in set(names) if not name.startswith("."))
        stems = {_stem(name) for name in names if PurePosixPath(name).suffix.lower() in VIDEO_SUFFIXES}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self.owned: set[str] = set()
        for name in filter(is_sidecar, names):
            if stem := next((stem for stem in _owners(_folded(name)) if stem in stems), None):
                self._by_stem[stem].append(name)
                self.owned.add(name)

    def facts(self, video: str) -> dict[str, Any]:
        """`subtitles` and `info`, as locations beside that of the video."""
        folder, _, name = video.rpartition("/") if video.startswith("s3://") else video.rpartition(os.sep)
        beside = self._by_stem.get(_stem(name), [])
        prefix = video[: len(folder) + 1]
        infos = [prefix + name for name in beside if name.lower().endswith(INFO_SUFFIX)]
        subtitles = [
            prefix + name
            for name in beside
            if name.lower().endswith(SUBTITLE_SUFFIXES) and not _NOT_SPEECH.search(name.lower())
        ]
        return ({"info": infos[0]} if infos else {}) | ({"subtitles": subtitles} if subtitles else {})


def is_sidecar(name: str) -> bool:
    return name.lower().endswith((INFO_SUFFIX, *SUBTITLE_SUFFIXES)) and name.isprintable()


def completed(facts: dict[str, Any], default_title: str = "") -> dict[str, Any]:
    """The fields of a Source. What a list says outranks the .info.json, and that a title made from a name."""
    listed = dict(facts)
    info = _read_info(listed.pop("info")) if "info" in listed else {}
    title = listed.pop("label", default_title)
    if subtitles := listed.get("subtitles"):
        spoken = re.compile(rf"\.(?:{re.escape(str(info.get('language'))[:2])}\b[\w-]*|[\w-]+-orig)\.\w+$")
        likely = sorted(subtitles, key=lambda file: (not spoken.search(file), ".en" not in file))
        listed["subtitles"] = likely[:MAX_SUBTITLE_FILES]
    return {"title": title, **_info_facts(info), **listed}


def read_sidecar(location: str) -> str:
    """Raises UsageError, which names the cause."""
    if "://" not in location:
        if os.path.exists(location) and not os.path.isfile(location):
            raise UsageError(f"{location} is not a regular file.")
        return read_text(location)
    if not location.startswith("s3://"):
        raise UsageError("It must be on disk or in S3.")
    from botocore.exceptions import BotoCoreError

    with TemporaryDirectory(prefix="cluereel-") as scratch:
        copy = Path(scratch, PurePosixPath(location).name)
        try:
            copy.write_bytes(s3_filesystem().cat_file(location, start=0, end=MAX_TABLE_BYTES + 1))
            return read_text(copy)
        except (OSError, BotoCoreError) as error:
            raise UsageError(f"Cannot read {location}: {error}") from None
        except UsageError as error:
            raise UsageError(str(error).replace(str(copy), location)) from None


def _read_info(location: str) -> dict[str, Any]:
    try:
        info = json.loads(read_sidecar(location))
        if isinstance(info, dict) and info.get("_type", "video") == "video":
            return info
        why = "it does not describe one video"
    except (UsageError, ValueError, RecursionError) as error:
        why = str(error)
    log.warning("The metadata in %s is not used: %s", location, why)
    return {}


def _info_facts(info: dict[str, Any]) -> dict[str, Any]:
    """Never `url`, which is the signed address of the stream itself."""

    def first(*names: str) -> Any:
        value = next((info[name] for name in names if info.get(name)), None)
        return value[0] if isinstance(value, list) else value

    return source_facts(
        {
            "title": first("title", "fulltitle"),
            "channel": first("channel", "uploader", "channel_id"),
            "author": first("creator", "creators", "artist", "uploader", "channel"),
            "licence": first("license"),
            "category": first("categories"),
            "tags": info.get("tags"),
            "published": first("upload_date", "release_date"),
            "source_url": first("webpage_url", "original_url"),
        }
    )


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _stem(video: str) -> str:
    """yt-dlp leaves a format's number, as in `.f137`, on a stream that it did not merge."""
    return re.sub(r"\.f\d+$", "", _folded(video).rpartition(".")[0])


def _owners(name: str) -> Iterator[str]:
    """The stems of the videos that it could belong to, longest first."""
    if name.endswith(INFO_SUFFIX):
        yield (stem := name.removesuffix(INFO_SUFFIX))
        if PurePosixPath(stem).suffix in VIDEO_SUFFIXES:
            yield _stem(stem)
        return
    stem = name
    for _ in range(4):  # As in `talk.mp4.en.sdh.srt`.
        yield (stem := stem.rpartition(".")[0])
    yield re.sub(r"[ _-]\(?[a-z]{2,3}(?:-[a-z]{2,4})?\)?\.\w+$", "", name)
