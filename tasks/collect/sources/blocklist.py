"""Keeps named videos, such as a benchmark's, out of the dataset."""

import os
import re
from pathlib import Path, PurePosixPath

from ....schemas.errors import UsageError
from ....schemas.verdict import Verdict
from ....schemas.video import Source
from ....store.content_ids import ID_LENGTH, is_content_id
from ....text.tables import plain_lines, read_text
from ..lists import TEXT_SUFFIXES, read_list
from ..urls import VIDEO_SUFFIXES, is_web, platform_id, url_id
from .places import BARE_HOST, Places

HEADINGS = (
    *("youtube_id", "video_id", "video_name", "video_path", "video", "file_name", "file", "path"),
    *("sha256", "hash", "url", "video_url", "link", "id"),
)
_HASH = re.compile(r"\b[0-9a-f]{64}\b", re.IGNORECASE)
_URL = re.compile(r"https?://[^\s\"',;|<>]+")
_FOLDER = re.compile(r"\S*/[^\s/.]*")
_PLATFORM_ID = re.compile(r"[\w-]{11}")


class Blocklist:
    def __init__(self, location: str | None) -> None:
        """From a list file, or from a folder of the videos themselves."""
        self.files: list[Path] = []
        self.has_hashes = False
        self._names: set[str] = set()
        if not location:
            return
        path = Path(location).expanduser()
        if _holds_video(path):
            self._add_files(path)
            return
        for row in read_list(path, HEADINGS):
            if row.fault:  # A row that is skipped would let a benchmark video through.
                raise UsageError(f"{path}, line {row.line}: {row.fault}")
            if _holds_video(named := path.parent / os.path.expanduser(row.value)):
                self._add_files(named)
            elif BARE_HOST.match(row.value):
                self._add_url(f"https://{row.value}")
            elif is_web(row.value):
                self._add_url(row.value)
            elif path.suffix.lower() in TEXT_SUFFIXES and _FOLDER.fullmatch(row.value):
                raise UsageError(f"{path}, line {row.line}: there is no folder {named}.")
            else:
                self._add_name(row.value)
        # A benchmark's table may number its videos in one column, and say which they are in another.
        text = "\n".join(line for _, line in plain_lines(read_text(path))).replace("\\/", "/")
        self._names |= {found[:ID_LENGTH].lower() for found in _HASH.findall(text)}
        for url in filter(is_web, set(_URL.findall(text))):
            self._add_url(url)
        self.has_hashes = any(map(is_content_id, self._names))

    def _add_url(self, url: str) -> None:
        self._names |= {url_id(url), platform_id(url) or url}

    def _add_name(self, value: str) -> None:
        """A row without a known header comes whole, so its first cell and its platform ids count too."""
        words = re.split(r"[\s,;|\"]+", value)
        self._names |= _spellings(value) | _spellings(re.split(r"[\t,;|]", value)[0].strip('" '))
        self._names |= {name for word in words for name in _spellings(word) if _PLATFORM_ID.fullmatch(name)}

    def _add_files(self, path: Path) -> None:
        found = [Path(place.location) for place in Places().expand(str(path))]
        self.files += found
        # A name such as 1.mp4 says nothing, so only the platform ids in the names count.
        self._names |= {
            name for file in found for name in _spellings(file.name) if _PLATFORM_ID.fullmatch(name)
        }

    def __bool__(self) -> bool:
        return bool(self._names)

    def verdicts(self, source: Source, *other_names: str | None) -> list[Verdict]:
        """One rejection if any name of the video is listed."""
        if not self._names:
            return []
        names = {source.id, *other_names}
        names |= {platform_id(source.location)} if source.kind == "url" else _spellings(source.location)
        names |= {platform_id(source.url), url_id(source.url)} if source.url else set()
        names |= _spellings(source.title) if source.kind == "import" else set()
        listed = sorted(name for name in names if name and name in self._names)
        reason = f"{listed[0]} is on the blocklist" if listed else ""
        return [Verdict(check="blocklist", outcome="reject", reason=reason)] if listed else []


def _holds_video(path: Path) -> bool:
    return os.path.isdir(path) or (path.suffix.lower() in VIDEO_SUFFIXES and os.path.isfile(path))


def _spellings(name: str) -> set[str]:
    """Benchmarks call a YouTube video `ID.mp4` or `v_ID`, and yt-dlp saves it as `Title [ID].mp4`."""
    stem = PurePosixPath(name).stem
    inner = re.fullmatch(r"v_([\w-]{11})|.*\[([\w-]{11})\]|youtube-([\w-]{11})", stem)
    return {name, stem, *(group for group in (inner.groups() if inner else ()) if group)}
