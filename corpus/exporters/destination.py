"""The folder of an export. It appears whole, and replaces nothing but an untouched export."""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from ...schemas.dataset import ExportSummary
from ...schemas.errors import UsageError
from ...store.scratch import is_abandoned, owner_mark

# Hidden, so that loaders which read a whole folder do not take it for data.
MANIFEST = ".cluereel-export.json"
_LITTER = {MANIFEST, "__pycache__", ".DS_Store", "Thumbs.db"}
# Nobody edits these in place, and hashing them would double the time of an export.
_MEDIA = {".mp4", ".mkv", ".webm", ".mov", ".avi", ".wav", ".tar"}
_UNFINISHED = re.compile(r"\.(?P<target>.+)\.(?:partial|previous)-(?:(?P<owner>\w+-\d+)-)?[0-9a-f]{8}")


class Destination:
    def __init__(self, out: str | Path, format: str, release: str | None = None) -> None:
        if "://" in str(out):
            raise UsageError(f"An export goes to a folder on disk, not to {out}. Upload it from there.")
        self.target = Path(out).expanduser().resolve()
        self._format, self._release = format, release
        self._earlier: ExportSummary | None = None
        self._verified: dict[str, tuple[int, int]] = {}
        self._check_replaceable()
        self.staging = self._beside("partial")

    def __enter__(self) -> Self:
        self._sweep()
        self.staging.mkdir(parents=True)
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)

    def require_no_loss(self, summary: ExportSummary) -> None:
        """An export without questions never takes the place of one that has some."""
        if self._earlier and _count(self._earlier) and not _count(summary):
            raise UsageError(
                f"Will not replace the {_count(self._earlier):,} questions in {self.target} with none. "
                f"`cluereel status` shows why there are none. {' '.join(summary.notes)}".strip()
            )

    def publish(self, summary: ExportSummary) -> ExportSummary:
        files = dict(_entries(self.staging))
        summary.files = {name: path.lstat().st_size for name, path in files.items()}
        summary.checksums = {name: _sha256(path) for name, path in files.items() if path.suffix not in _MEDIA}
        (self.staging / MANIFEST).write_bytes(summary.model_dump_json(indent=1, exclude={"out"}).encode())
        self._check_replaceable()  # Writing can take hours.
        previous = self._beside("previous")
        if self.target.exists():
            self.target.rename(previous)
        self.staging.rename(self.target)
        shutil.rmtree(previous, ignore_errors=True)
        return summary.model_copy(update={"out": str(self.target)})

    def _beside(self, purpose: str) -> Path:
        return self.target.with_name(f".{self.target.name}.{purpose}-{owner_mark()}-{uuid.uuid4().hex[:8]}")

    def _sweep(self) -> None:
        """Deletes what killed exports left here. Those of release 0.1.0 name no process."""
        for folder in self.target.parent.glob(".*"):
            named = _UNFINISHED.fullmatch(folder.name)
            if named and (
                is_abandoned(named["owner"]) if named["owner"] else named["target"] == self.target.name
            ):
                shutil.rmtree(folder, ignore_errors=True)

    def _check_replaceable(self) -> None:
        if objection := self._objection():
            raise UsageError(f"Will not export to {self.target}: {objection}. Name a new folder.")

    def _objection(self) -> str | None:
        if not self.target.exists():
            return None
        if not self.target.is_dir():
            return "it is a file"
        if self.target.is_mount() or self.target == Path.cwd():
            return "it is the current folder or a mount point, which cannot be swapped for the finished one"
        if not any(self.target.iterdir()):
            return None
        try:
            earlier = self._earlier = ExportSummary.model_validate_json((self.target / MANIFEST).read_bytes())
        except (FileNotFoundError, ValidationError):
            return "it is neither empty nor an earlier export"
        if earlier.format != self._format:
            return f"it holds an export in another format, {earlier.format}"
        if earlier.release and self._release is None:
            return f"it holds the release {earlier.release}, which only an export with --release replaces"
        for name, path in _entries(self.target):
            if path.is_symlink() or not self._is_untouched(earlier, name, path):
                return f"{name} was added or changed since the last export"
        return None

    def _is_untouched(self, earlier: ExportSummary, name: str, path: Path) -> bool:
        facts = path.lstat()
        if earlier.files.get(name) != facts.st_size:
            return False
        if path.suffix in _MEDIA or self._verified.get(name) == (facts.st_ino, facts.st_ctime_ns):
            return True
        if not earlier.checksums:  # Release 0.1.0 noted none, and wrote its manifest last.
            return facts.st_mtime_ns <= (self.target / MANIFEST).stat().st_mtime_ns
        self._verified[name] = facts.st_ino, facts.st_ctime_ns
        return _sha256(path) == earlier.checksums.get(name)


def _entries(folder: Path) -> Iterator[tuple[str, Path]]:
    """Files and links, by their names inside `folder`."""
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files))
    for path in sorted(paths):
        if _LITTER.isdisjoint((inside := path.relative_to(folder)).parts) and (
            path.is_symlink() or not path.is_dir()
        ):
            yield inside.as_posix(), path


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _count(summary: ExportSummary) -> int:
    return summary.questions + summary.streaming_questions
