"""Keeps named videos, such as a benchmark's, out of the dataset."""

import re
from pathlib import Path, PurePosixPath

from ...schemas.errors import UsageError
from ...schemas.verdict import Verdict
from ...schemas.video import Source
from .content_ids import ID_LENGTH
from .lists import read_list
from .urls import is_web, platform_id, url_id

HEADINGS = ("video_id", "youtube_id", "sha256", "hash", "url", "video_url", "link", "video", "id")
# The second form is a line of `sha256sum`.
_HASH = re.compile(r"(?:sha256:)?([0-9a-f]{64})(?:\s.*)?", re.IGNORECASE)


class Blocklist:
    def __init__(self, file: str | None) -> None:
        self._names: set[str] = set()
        for row in read_list(Path(file).expanduser(), HEADINGS) if file else ():
            if row.fault:  # A row that is skipped would let a benchmark video through.
                raise UsageError(f"{file}, line {row.line}: {row.fault}")
            if hashed := _HASH.fullmatch(row.value):
                self._names.add(hashed[1][:ID_LENGTH].lower())
            elif is_web(row.value):
                self._names |= {url_id(row.value), platform_id(row.value) or row.value}
            else:
                self._names |= _spellings(row.value)

    def __bool__(self) -> bool:
        return bool(self._names)

    def verdicts(self, source: Source, *other_names: str | None) -> list[Verdict]:
        """One rejection if any name of the video is listed."""
        if not self._names:
            return []
        names = {source.id, *other_names}
        names |= {platform_id(source.location)} if source.kind == "url" else _spellings(source.location)
        listed = sorted(name for name in names if name and name in self._names)
        reason = f"{listed[0]} is on the blocklist" if listed else ""
        return [Verdict(check="blocklist", outcome="reject", reason=reason)] if listed else []


def _spellings(name: str) -> set[str]:
    """Benchmarks call a YouTube video `ID.mp4` or `v_ID`, and yt-dlp saves it as `Title [ID].mp4`."""
    stem = PurePosixPath(name).stem
    inner = re.fullmatch(r"v_([\w-]{11})|.*\[([\w-]{11})\]|youtube-([\w-]{11})", stem)
    return {name, stem, *(group for group in (inner.groups() if inner else ()) if group)}
