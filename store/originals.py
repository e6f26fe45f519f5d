"""Where a video's whole original is: the user's own file, or the download in the workspace."""

import hashlib
import os
import re
from typing import Any

from ..schemas.video import VideoRecord
from . import paths
from .workspace import Workspace


def original(workspace: Workspace, record: VideoRecord) -> str | None:
    """A path or an s3:// URL. None if the video is not there."""
    source = record.source
    if source.kind == "url":
        names = download_names(workspace, record.id)
        return f"{workspace.location}/{paths.video(record.id, names[0])}" if names else None
    exists = s3_filesystem().isfile if source.kind == "s3" else os.path.isfile
    return source.location if exists(source.location) else None


def is_replaced(record: VideoRecord, file: Any) -> bool:
    """A file's id is the start of its SHA-256, so another video saved under its name shows."""
    if record.source.kind == "url" or not re.fullmatch(r"[0-9a-f]{16,}", record.id):
        return False
    return not hashlib.file_digest(file, "sha256").hexdigest().startswith(record.id)


def download_names(workspace: Workspace, video_id: str) -> list[str]:
    return [name for name in workspace.names(paths.video(video_id)) if name.startswith(paths.DOWNLOAD_PREFIX)]


def s3_filesystem() -> Any:
    from .s3 import open_s3

    return open_s3()
