"""The one thread that loads and runs this process's models."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from .captioner import Captioner
    from .reader import Reader
    from .tagger import Tagger
    from .whisper import Whisper

T = TypeVar("T")


def _prepare_libraries() -> None:
    # Threads that spin while they wait for each other waste the CPU whenever anything else is running.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")


# Each model already uses every core, so a second thread would only add memory.
_thread = ThreadPoolExecutor(1, thread_name_prefix="cluereel-models", initializer=_prepare_libraries)


async def on_worker(work: Callable[[], T]) -> T:
    """Keep `work` to seconds: an interrupted run waits for it to end."""
    return await asyncio.get_running_loop().run_in_executor(_thread, work)


# The functions below are for the worker thread. Each imports its libraries and loads its model once.


@cache
def whisper(name: str, device: str) -> "Whisper":
    from .whisper import Whisper

    return Whisper(name, device)


@cache
def tagger(name: str, device: str) -> "Tagger":
    from .tagger import Tagger

    return Tagger(name, device)


@cache
def captioner(name: str, device: str) -> "Captioner":
    from .captioner import Captioner

    return Captioner(name, device)


@cache
def reader(name: str, device: str) -> "Reader":
    from .reader import Reader

    return Reader(name, device)
