"""Shares a workspace's many small requests to S3 among threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from .workspace import Workspace

Part = TypeVar("Part")
Result = TypeVar("Result")


def in_parallel(
    workspace: Workspace, call: Callable[[Part], Result], parts: Iterable[Part], *, small: bool = False
) -> Iterator[Result]:
    """As `map`, for calls that wait for the workspace. Only S3 gains by threads.

    Where the results are `small`, such as facts about files, more are asked for and held at once.
    """
    if workspace.is_local:
        yield from map(call, parts)
        return
    (threads, held), left = (32, 3200) if small else (16, 64), iter(parts)
    with ThreadPoolExecutor(threads) as pool:
        while page := [*islice(left, held)]:
            yield from pool.map(call, page)
