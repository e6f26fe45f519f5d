"""Expands folders, S3 prefixes and list files into single places, without reading any video."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

from ....schemas.errors import UsageError
from ....schemas.questions import split_named
from ....store import paths
from ....store.content_ids import is_content_id
from ....store.originals import s3_filesystem
from ....text.addresses import public
from ..lists import LIST_SUFFIXES, read_list, tidy
from ..urls import VIDEO_SUFFIXES, is_web
from .sidecars import Sidecars, is_sidecar

MAX_LIST_DEPTH = 3
MAX_PLACES = 1_000_000
_SHARED = (
    "channel",
    "author",
    "licence",
    "category",
    "tags",
    "split",
    "group",
    "columns",
)  # By a row's videos.
BARE_HOST = re.compile(r"(www\.[\w.-]+|youtu\.be|([\w-]+\.)+(com|org|net|tv))/\S", re.IGNORECASE)


@dataclass(slots=True)
class Place:
    kind: Literal["file", "s3", "url"]
    location: str
    facts: dict[str, Any] = field(default_factory=dict)
    s3_facts: dict[str, Any] | None = None
    fault: str | None = None


class Places:
    """Each list and folder is opened once, however often it is named."""

    def __init__(self) -> None:
        self._opened: set[str] = set()
        self._count = 0
        self._sidecars: dict[Path, Sidecars] = {}

    def expand(self, text: str) -> list[Place]:
        places = []
        for place in self._named(text, [Path()], depth=0):
            places.append(place)
            self._count += 1
            if self._count > MAX_PLACES:
                raise UsageError(f"The sources name more than {MAX_PLACES:,} videos. Split them over runs.")
        return places

    def _named(self, text: str, bases: list[Path], depth: int) -> Iterator[Place]:
        """Raises UsageError if the text names nothing."""
        scheme, has_scheme, rest = text.strip().partition("://")
        if has_scheme and scheme.lower() == "file":
            text = unquote(urlsplit(text.strip()).path)
        elif has_scheme and scheme.lower() == "s3":
            yield from _objects(rest)
            return
        elif has_scheme:
            if not is_web(url := f"{scheme.lower()}://{rest}"):
                raise UsageError(f"{tidy(public(url))} is not a valid http://, https:// or s3:// address.")
            yield Place("url", url)
            return
        if found := _find(text, bases):
            for path in found:
                yield from self._on_disk(path, depth)
        elif BARE_HOST.match(text):
            yield from self._named(f"https://{text}", bases, depth)
        else:
            raise UsageError(f"There is no file or folder {tidy(public(f'x0://{text}')[5:])!r}.")

    def _on_disk(self, path: Path, depth: int) -> Iterator[Place]:
        is_list = path.is_file() and path.suffix.lower() in LIST_SUFFIXES
        if is_sidecar(path.name) and path.name in self._beside(path).owned:
            return  # As when the shell names all the files of a folder.
        if path.is_file() and not is_list:
            yield self._file(path)
        elif os.path.realpath(path) in self._opened:
            return
        elif is_list:
            yield from self._listed(path, depth + 1)
        elif not path.is_dir():
            raise UsageError(f"{path} is neither a regular file nor a folder.")
        else:
            inside = os.path.realpath(path) + os.sep
            skipped_before = any(opened.startswith(inside) for opened in self._opened)
            files = [self._file(Path(file)) for file in self._scan(path)]
            if not files and not skipped_before:
                raise UsageError(f"There is no video file ({' '.join(sorted(VIDEO_SUFFIXES))}) in {path}.")
            yield from files

    def _file(self, path: Path) -> Place:
        if os.path.exists(path) and not os.path.isfile(path):  # Reading a pipe would never end.
            return Place("file", str(path), fault=f"{path} is not a regular file.")
        return Place("file", str(path), self._beside(path).facts(str(path)))

    def _beside(self, path: Path) -> Sidecars:
        if path.parent not in self._sidecars:
            readable = os.access(path.parent, os.R_OK)
            self._sidecars[path.parent] = Sidecars(os.listdir(path.parent) if readable else [])
        return self._sidecars[path.parent]

    def _listed(self, path: Path, depth: int) -> Iterator[Place]:
        if depth > MAX_LIST_DEPTH:
            raise UsageError(f"Lists may be nested {MAX_LIST_DEPTH} deep, and {path.name} lies deeper.")
        self._opened.add(os.path.realpath(path))
        # The reference keeps its list in pre_files/, with paths from the folder above.
        bases = [path.parent, *([path.parent.parent] if path.parent.name == "pre_files" else []), Path()]
        for row in read_list(path, most=MAX_PLACES):
            try:
                if row.fault:
                    raise UsageError(row.fault)
                if stated := row.facts.get("split"):
                    if not (split := split_named(stated)):
                        raise UsageError(
                            f"its split is {stated!r}. Write train, test or val, or leave it empty."
                        )
                    row.facts["split"] = split
                places = list(self._named(row.value, bases, depth))
            except UsageError as error:
                where = f"{path}, line {row.line}"
                yield Place("file", where, fault=f"{path.name}, line {row.line}: {error}")
                continue
            facts = {name: fact for name, fact in row.facts.items() if name in _SHARED or len(places) == 1}
            if "info" in facts:
                facts["info"] = _located(facts["info"], bases)
            if "subtitles" in facts:
                facts["subtitles"] = [_located(name, bases) for name in facts["subtitles"]]
            for place in places:
                # A file that the row names outranks those that were only found.
                place.facts = facts | place.facts | {n: facts[n] for n in ("info", "subtitles") if n in facts}
                place.facts["listed"] = [
                    *{*facts, *place.facts.get("listed", ())} - {"label", "info", "subtitles"}
                ]
                if place.kind == "url":
                    place.facts.setdefault("list_file", str(path).encode(errors="replace").decode())
                yield place

    def _scan(self, root: Path) -> Iterator[str]:
        for folder, subfolders, names in os.walk(root, followlinks=True):
            here = Path(folder)
            if (real := os.path.realpath(here)) in self._opened or (here != root and _is_workspace(here)):
                subfolders.clear()
                continue
            self._opened.add(real)
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            if here.name == paths.VIDEOS and _is_workspace(here.parent):
                subfolders[:] = [name for name in subfolders if not _is_ours(here / name)]
            yield from (str(here / name) for name in sorted(names) if _is_video_name(name))


def _find(text: str, bases: list[Path]) -> list[Path]:
    if not text.strip() or "\0" in text:
        return []
    for spelling in dict.fromkeys((text, text.strip(), text.replace("\\", "/"))):
        for base in bases:
            if os.path.exists(path := os.path.abspath(base / os.path.expanduser(spelling))):
                return [Path(path)]
    for base in bases if "*" in text else ():
        if found := sorted(glob.glob(os.path.expanduser(text), root_dir=base)):
            return [Path(os.path.abspath(base / path)) for path in found if _is_video_name(Path(path).name)]
    return []


def _located(name: str, bases: list[Path]) -> str:
    """A file that is missing is reported when it is needed, and does not hold up its video."""
    if "://" in name:
        return tidy(public(name))
    found = _find(name, bases)
    return (
        (str(found[0]) if found else os.path.abspath(bases[0] / tidy(name))).encode(errors="replace").decode()
    )


def _is_video_name(name: str) -> bool:
    return not name.startswith(".") and PurePosixPath(name).suffix.lower() in VIDEO_SUFFIXES


def _is_workspace(folder: Path) -> bool:
    manifest = folder / paths.MANIFEST
    return os.access(manifest, os.R_OK) and manifest.is_file() and b"format_version" in manifest.read_bytes()


def _is_ours(folder: Path) -> bool:
    """In a folder that is both workspace and library, tells our per-video folders from the user's."""
    return is_content_id(folder.name) or (folder / paths.STAGES).is_dir()


def _objects(key: str) -> Iterator[Place]:
    if not re.match(r"[\w.-]+(/|$)", key):
        raise UsageError("An S3 source is s3://bucket/prefix. Credentials go in the AWS_ variables.")
    if PurePosixPath(key).suffix.lower() in LIST_SUFFIXES:
        raise UsageError(f"A list file must be on disk. Download s3://{key} first.")
    try:
        found = s3_filesystem().find(key.rstrip("/"), detail=True)
    except OSError as error:
        raise UsageError(f"Cannot list s3://{key}: {error}") from None
    workspaces = [name.removesuffix(paths.MANIFEST) for name in found if name.endswith(f"/{paths.MANIFEST}")]
    ours = tuple(prefix for prefix in workspaces if prefix != f"{key.rstrip('/')}/")
    own_folder = re.compile(rf"{re.escape(key.rstrip('/'))}/{paths.VIDEOS}/([0-9a-f]{{20}}|[a-z\d]+-[\w-]+)/")
    names = [
        name
        for name in sorted(found)
        if name == key
        or (
            _is_video_name(name.rpartition("/")[2])
            and not name.startswith(ours)
            and not (len(ours) < len(workspaces) and own_folder.match(name))
        )
    ]
    if not names:
        raise UsageError(f"There is no video at s3://{key}.")
    listed = _objects_beside(key) if names == [key] else found
    folders = defaultdict(list)
    for name in listed:
        folders[name.rpartition("/")[0]].append(name.rpartition("/")[2])
    sidecars = {folder: Sidecars(inside) for folder, inside in folders.items()}
    for name in names:
        yield Place(
            "s3", f"s3://{name}", sidecars[name.rpartition("/")[0]].facts(f"s3://{name}"), found[name]
        )


def _objects_beside(key: str) -> list[str]:
    """Those whose names begin as its own does. The right to read an object is not the right to list."""
    folder, _, name = key.rpartition("/")
    try:
        return [key, *s3_filesystem().find(folder, prefix=name.rpartition(".")[0] or name)]
    except OSError:
        return [key]
