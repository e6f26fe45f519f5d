"""Shares the work on many videos among processes, and reads their files side by side."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from ...schemas.script import Script
from ...store.parallel import in_parallel
from ...store.workspace import Workspace

Part = TypeVar("Part")
Result = TypeVar("Result")
VIDEOS_A_PAGE = 64
# A process takes about as long to start as this many pages take to read.
PAGES_A_PROCESS = 8
MOST_PROCESSES = 4  # Each holds its own copy of the libraries.


def by_page(
    work: Callable[[Sequence[Part]], Result], parts: Sequence[Part], size: int = 0
) -> Iterator[Result]:
    """`work` of each page, in order. It must pickle. Without `size`, the parts are videos."""
    size = size or VIDEOS_A_PAGE
    pages = [parts[start : start + size] for start in range(0, len(parts), size)]
    if (most := min(len(pages) // PAGES_A_PROCESS, MOST_PROCESSES)) < 2:
        yield from map(work, pages)
        return
    # Unlike the standard library's pool, it neither forks our threads nor runs the caller's script again.
    import loky

    seldom_collect = partial(gc.set_threshold, 100_000)  # A page makes many objects, and few cycles.
    pool = loky.ProcessPoolExecutor(min(most, loky.cpu_count()), initializer=seldom_collect)
    try:
        yield from pool.map(work, pages)
    finally:
        pool.shutdown(kill_workers=True)


def read_files(workspace: Workspace, files: Iterable[str]) -> Iterator[bytes | None]:
    return in_parallel(workspace, workspace.read_bytes, files)


def read_scripts(workspace: Workspace, video_ids: Iterable[str]) -> Iterator[Script | None]:
    return in_parallel(workspace, workspace.script, video_ids)
