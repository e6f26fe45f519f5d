"""Keeps what was worked out from the videos of a large workspace, until their files change.

The videos are divided into buckets. A bucket's result is stored with the sizes and times of the files that it
rests on, so it is never out of date, and `index/` can be deleted at any time.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from importlib.metadata import version
from typing import TypeVar
from zlib import crc32

from pydantic import BaseModel, ValidationError

from . import paths
from .workspace import Workspace

Result = TypeVar("Result", bound=BaseModel)
BUCKETS = 256
_RESULT_FILES = (paths.SCRIPT, paths.QUESTIONS, paths.STREAMING)


def indexed(
    workspace: Workspace,
    name: str,
    video_ids: Sequence[str],
    kind: type[Result],
    compute: Callable[[list[str]], Result],
) -> Iterator[Result]:
    """`compute` of each bucket's ids, which may read their records and results. For a workspace on disk."""
    buckets: defaultdict[int, list[str]] = defaultdict(list)
    for video_id in video_ids:
        buckets[crc32(video_id.encode(errors="replace")) % BUCKETS].append(video_id)
    shape = repr((version("cluereel"), kind.model_json_schema()))
    for number, ids in sorted(buckets.items()):
        path, stamp = f"{paths.INDEX}/{name}-{number}", _stamp(workspace, ids, shape)
        stored_stamp, _, stored = (workspace.read_bytes(path) or b"").partition(b"\n")
        result = None
        with suppress(ValidationError):
            result = kind.model_validate_json(stored) if stored_stamp == stamp else None
        if result is None:
            result = compute(ids)
            with suppress(OSError):  # A workspace that cannot be written to is only slower.
                workspace.write_bytes(path, stamp + b"\n" + result.model_dump_json().encode())
        yield result


def _stamp(workspace: Workspace, video_ids: Sequence[str], shape: str) -> bytes:
    """Taken before the files are read, so that a change in between shows next time."""
    records, videos = workspace.full(paths.RECORDS), workspace.full(paths.VIDEOS)
    facts: list[object] = [shape, *video_ids]
    for video_id in video_ids:
        for file in (
            f"{records}/{video_id}.json",
            *(f"{videos}/{video_id}/{name}" for name in _RESULT_FILES),
        ):
            try:
                found = os.stat(file)
                facts += found.st_size, found.st_ctime_ns
            except OSError:
                facts.append(None)
    return blake2b(repr(facts).encode(errors="replace"), digest_size=16).hexdigest().encode()
