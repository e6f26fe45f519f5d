"""The folder of an export. It appears whole, and replaces nothing but an untouched export."""

import os
import shutil
import uuid
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from ...schemas.dataset import ExportSummary
from ...schemas.errors import UsageError

# Hidden, so that loaders which read a whole folder do not take it for data.
MANIFEST = ".cluereel-export.json"
_LITTER = {MANIFEST, "__pycache__", ".DS_Store", "Thumbs.db"}


class Destination:
    def __init__(self, out: str | Path, format: str) -> None:
        if "://" in str(out):
            raise UsageError(f"An export goes to a folder on disk, not to {out}. Upload it from there.")
        self.target = Path(out).expanduser().resolve()
        self._format = format
        self._check_replaceable()
        self.staging = self._beside("partial")

    def __enter__(self) -> Self:
        self.staging.mkdir(parents=True)
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)

    def publish(self, summary: ExportSummary) -> ExportSummary:
        summary.files = _sizes(self.staging)
        (self.staging / MANIFEST).write_bytes(summary.model_dump_json(indent=1, exclude={"out"}).encode())
        self._check_replaceable()  # Writing can take hours.
        previous = self._beside("previous")
        if self.target.exists():
            self.target.rename(previous)
        self.staging.rename(self.target)
        shutil.rmtree(previous, ignore_errors=True)
        return summary.model_copy(update={"out": str(self.target)})

    def _beside(self, purpose: str) -> Path:
        return self.target.with_name(f".{self.target.name}.{purpose}-{uuid.uuid4().hex[:8]}")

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
            earlier = ExportSummary.model_validate_json((self.target / MANIFEST).read_bytes())
        except (FileNotFoundError, ValidationError):
            return "it is neither empty nor an earlier export"
        if earlier.format != self._format:
            return f"it holds an export in another format, {earlier.format}"
        foreign = [path for path, size in _sizes(self.target).items() if earlier.files.get(path) != size]
        return f"{foreign[0]} was added or changed since the last export" if foreign else None


def _sizes(folder: Path) -> dict[str, int]:
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {
        inside.as_posix(): path.lstat().st_size
        for path in sorted(paths)
        if _LITTER.isdisjoint((inside := path.relative_to(folder)).parts)
    }
