"""A file's id is the start of its SHA-256, remembered so that an unchanged file is read only once."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from ..schemas.digest import digest
from .paths import CONTENT_IDS
from .workspace import Workspace

ID_LENGTH = 20
HASHES_PER_SAVE = 100

# A stamp holds the whole location, so what one part of the process has hashed holds for all.
_ids_by_stamp: dict[str, str] = {}


def is_content_id(video_id: str) -> bool:
    return bool(re.fullmatch(rf"[0-9a-f]{{{ID_LENGTH}}}", video_id))


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:ID_LENGTH]


class ContentIds:
    def __init__(self, workspace: Workspace | None) -> None:
        self._workspace = workspace
        self._stored = self._load()
        self._unsaved: dict[str, str] = {}

    def of_file(self, path: Path) -> str:
        facts = path.stat()
        stamp = digest(ascii(path), facts.st_size, facts.st_mtime_ns)
        return self._keep(stamp, self._recall(stamp) or hash_file(path))

    def of_object(self, fs: Any, facts: dict[str, Any]) -> str:
        stamp = digest(facts["name"], facts["size"], facts.get("ETag"))
        if not (video_id := self._recall(stamp)):
            hashed = hashlib.sha256()
            with fs.open(facts["name"], "rb", cache_type="none") as remote:
                while block := remote.read(16 << 20):
                    hashed.update(block)
            video_id = hashed.hexdigest()[:ID_LENGTH]
        return self._keep(stamp, video_id)

    def save(self) -> None:
        """Two runs that save at once can lose entries, which only costs a second hashing."""
        if self._workspace and self._unsaved:
            self._stored, self._unsaved = self._load() | self._unsaved, {}
            self._workspace.write_bytes(CONTENT_IDS, json.dumps(self._stored).encode())

    def _load(self) -> dict[str, str]:
        try:
            return json.loads((self._workspace and self._workspace.read_bytes(CONTENT_IDS)) or b"{}")
        except ValueError:
            return {}

    def _recall(self, stamp: str) -> str | None:
        return self._stored.get(stamp) or _ids_by_stamp.get(stamp)

    def _keep(self, stamp: str, video_id: str) -> str:
        _ids_by_stamp[stamp] = video_id
        if stamp not in self._stored:
            self._unsaved[stamp] = video_id
        if len(self._unsaved) >= max(HASHES_PER_SAVE, len(self._stored) // 10):
            self.save()
        return video_id
