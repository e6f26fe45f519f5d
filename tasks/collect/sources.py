"""Turns what the user names into videos."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...schemas.errors import UsageError
from ...schemas.settings import Settings
from ...schemas.video import Source
from ...store.workspace import Workspace
from .content_ids import ContentIds


def resolve_sources(
    texts: Sequence[str], workspace: Workspace | None, settings: Settings
) -> Iterator[Source]:
    paths = [Path(text).expanduser().resolve() for text in texts]
    if missing := [path for path in paths if not path.exists()]:
        raise UsageError(f"There is no file or folder {missing[0]}.")
    ids = ContentIds(workspace)
    files = (file for path in paths for file in (sorted(path.rglob("*.mp4")) if path.is_dir() else [path]))
    return (Source(id=ids.of_file(file), location=str(file), kind="file", title=file.stem) for file in files)
