"""The workspace: a folder or S3 prefix of JSON and media that is the truth about every video."""

import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from pydantic import BaseModel, RootModel, ValidationError

from ..schemas.errors import UsageError
from ..schemas.questions import QuestionSet
from ..schemas.script import Script
from ..schemas.timeline import Labels
from ..schemas.video import VideoRecord
from . import paths
from .paths import MANIFEST

FORMAT_VERSION = 1
Record = TypeVar("Record", bound=BaseModel)
# s3fs would read *, ? and [ as a pattern.
_S3_PREFIX = re.compile(r"s3://[\w.-]+(/[^*?\[]*)?")
# Otherwise s3fs asks for the size first, which doubles the requests.
_IN_ONE_REQUEST = {"max_concurrency": 1}
_PAGE = 256
_Manifest = RootModel[dict[str, Any]]


class Workspace:
    """Paths are relative to the workspace. Every write is atomic. docs/workspace.md has the layout."""

    def __init__(self, location: str | Path) -> None:
        self.is_local = "://" not in str(location)
        if self.is_local:
            self.location = self.root = str(Path(location).expanduser().resolve())
        elif _S3_PREFIX.fullmatch(str(location)):
            self.location = str(location).rstrip("/")
            self.root = self.location.removeprefix("s3://")
        else:  # It may hold a password, so it is not repeated.
            raise UsageError(
                "A workspace is a folder, or s3://bucket/prefix without *, ? or [. "
                "Credentials go in the AWS_ variables."
            )

    @cached_property
    def fs(self) -> Any:
        """fsspec's file system, which many commands on a disk never load."""
        if self.is_local:
            import fsspec

            return fsspec.filesystem("file")
        from .s3 import open_s3

        return open_s3()

    @classmethod
    def open(cls, location: str | Path, *, create: bool = False) -> "Workspace":
        workspace = cls(location)
        manifest = workspace.manifest()
        if not manifest and not create:
            raise UsageError(f"There is no workspace at {workspace.location}. `cluereel run` makes one.")
        if not manifest:
            try:
                workspace.remember(format_version=FORMAT_VERSION, unkeyed_servers=[])
            except OSError as error:
                raise UsageError(f"Cannot create the workspace {workspace.location}: {error}") from None
        if manifest.get("format_version", 0) > FORMAT_VERSION:
            raise UsageError(f"A newer Cluereel wrote {workspace.location}. Upgrade to open it.")
        return workspace

    def manifest(self) -> dict[str, Any]:
        """Empty where there is no workspace. Every command reads this first, so it reports a wrong set-up."""
        try:
            stored = self.read_bytes(MANIFEST)
        except OSError as error:
            raise UsageError(f"Cannot open the workspace {self.location}: {error}") from None
        return {} if stored is None else self._parse(MANIFEST, stored, _Manifest).root

    def remember(self, **entries: Any) -> None:
        self.write_bytes(MANIFEST, json.dumps({**self.manifest(), **entries}, indent=1).encode())

    def full(self, path: str) -> str:
        if ".." in path.split("/"):
            raise ValueError(f"{path!r} leaves the workspace")
        return f"{self.root}/{path}"

    def exists(self, path: str) -> bool:
        return self.fs.exists(self.full(path))

    def names(self, folder: str) -> list[str]:
        """The sorted names in a folder, without unfinished writes."""
        try:
            if self.is_local:
                found = os.listdir(self.full(folder))
            else:
                found = [path.rpartition("/")[2] for path in self.fs.ls(self.full(folder), False)]
        except FileNotFoundError:
            return []
        return sorted([name for name in found if name[:1] != "."])

    def read_bytes(self, path: str) -> bytes | None:
        try:
            if self.is_local:
                with open(self.full(path), "rb", buffering=0) as file:
                    return file.read()
            return self.fs.cat_file(self.full(path), **_IN_ONE_REQUEST)
        except FileNotFoundError:
            return None

    def write_bytes(self, path: str, data: bytes) -> None:
        if self.is_local:
            with self._replacing(path) as unfinished:
                unfinished.write_bytes(data)
        else:
            self.fs.pipe_file(self.full(path), data)

    def put_file(self, path: str, local: Path) -> None:
        if self.is_local:
            with self._replacing(path) as unfinished:
                shutil.copyfile(local, unfinished)
        else:
            self.fs.put_file(str(local), self.full(path))

    def remove(self, path: str) -> None:
        """A file or a whole folder, if it is there."""
        if not self.is_local:  # Deleting many objects at once takes a checksum that some stores refuse.
            for name in self.fs.find(self.full(path)):
                self.fs.rm_file(name)
        elif self.exists(path):
            self.fs.rm(self.full(path), recursive=True)

    @contextmanager
    def local_copy(self, path: str) -> Iterator[Path]:
        """The file itself, or a download that lasts as long as the block."""
        if self.is_local:
            yield Path(self.full(path))
            return
        with TemporaryDirectory(prefix="cluereel-") as scratch:
            copy = Path(scratch, path.rpartition("/")[2])
            self.fs.get_file(self.full(path), str(copy))
            yield copy

    @contextmanager
    def _replacing(self, path: str) -> Iterator[Path]:
        target = Path(self.full(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_name(f".{uuid.uuid4().hex}")
        try:
            yield unfinished
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)

    def read(self, path: str, kind: type[Record]) -> Record | None:
        """An empty file counts as none: some S3 servers keep one from a writer that was killed."""
        data = self.read_bytes(path)
        return self._parse(path, data, kind) if data else None

    def read_many(self, files: Iterable[str], kind: type[Record]) -> Iterator[Record]:
        """Those that exist, in order. S3 is read concurrently, a page at a time."""
        if self.is_local:
            yield from (record for path in files if (record := self.read(path, kind)) is not None)
            return
        from .s3 import as_os_error

        wanted = [self.full(path) for path in files]
        for start in range(0, len(wanted), _PAGE):
            page = wanted[start : start + _PAGE]
            found = self.fs.cat_ranges(page, None, None, on_error="return", **_IN_ONE_REQUEST)
            for path, data in zip(page, found, strict=True):
                if isinstance(data, bytes):
                    if data:
                        yield self._parse(path, data, kind)
                elif not isinstance(data, FileNotFoundError):
                    raise as_os_error(data)

    def read_folder(self, folder: str, kind: type[Record]) -> Iterator[Record]:
        """Each file of the folder, by name."""
        return self.read_many((f"{folder}/{name}" for name in self.names(folder)), kind)

    def _parse(self, path: str, data: bytes, kind: type[Record]) -> Record:
        try:
            return kind.model_validate_json(data)
        except ValidationError as error:
            fault = error.errors()[0]["msg"]
            raise DamagedFile(
                f"{path} in {self.location} is damaged ({fault}). Delete it, and `cluereel resume` redoes it."
            ) from None

    def write(self, path: str, record: BaseModel) -> None:
        self.write_bytes(path, record.model_dump_json().encode())

    def record(self, video_id: str) -> VideoRecord | None:
        """Its spare copy stands in for a record that is missing or damaged."""
        try:
            return self.read(paths.record(video_id), VideoRecord) or self._spare_record(video_id)
        except DamagedFile:
            if spare := self._spare_record(video_id):
                return spare
            raise

    def records(self) -> Iterator[VideoRecord]:
        """Every video, by id, but for those that are being removed."""
        return self.records_of(self.video_ids())

    def video_ids(self) -> list[str]:
        """Sorted. A few may turn out to have no record."""
        listed = {name.removesuffix(".json") for name in self.names(paths.RECORDS)}
        folders = (name for name in self.names(paths.VIDEOS) if not name.startswith(paths.EVAL_PREFIX))
        return sorted(listed.union(folders) - self.removed(), key=lambda id: f"{id}.json")

    def records_of(self, ids: Sequence[str]) -> Iterator[VideoRecord]:
        for start in range(0, len(ids), _PAGE):
            page = ids[start : start + _PAGE]
            try:
                found = {r.id: r for r in self.read_many(map(paths.record, page), VideoRecord)}
            except DamagedFile:
                found = {}
            yield from filter(None, (found.get(video_id) or self.record(video_id) for video_id in page))

    def save_record(self, record: VideoRecord) -> None:
        data = record.model_dump_json().encode()
        if record.split and record.fingerprint:
            self.write_bytes(paths.spare(record.id, paths.RECORD), data)
        self.write_bytes(paths.record(record.id), data)

    def _spare_record(self, video_id: str) -> VideoRecord | None:
        spare = self.read(paths.spare(video_id, paths.RECORD), VideoRecord)
        return None if spare and self.is_removed(video_id) else spare

    def removed(self) -> set[str]:
        """The ids that `cluereel remove` has purged, which no run takes up again."""
        return {name.removesuffix(".json") for name in self.names(paths.REMOVED)}

    def is_removed(self, video_id: str) -> bool:
        return self.exists(paths.entry(paths.REMOVED, video_id))

    def script(self, video_id: str) -> Script | None:
        return self.read(paths.video(video_id, paths.SCRIPT), Script)

    def labels_or_script(self, video_id: str) -> Labels | Script | None:
        """Imported labels, unless they are only subtitles of a video that has a script."""
        labels = self.read(paths.video(video_id, paths.LABELS), Labels)
        if labels and any(event.kind != "speech" for file in labels.files.values() for event in file.events):
            return labels
        return self.script(video_id) or labels

    def questions(self, video_id: str) -> QuestionSet:
        return self.read(paths.video(video_id, paths.QUESTIONS), QuestionSet) or QuestionSet()

    def streaming(self, video_id: str) -> QuestionSet:
        return self.read(paths.video(video_id, paths.STREAMING), QuestionSet) or QuestionSet()


class DamagedFile(UsageError):
    """A workspace file that no longer parses."""
