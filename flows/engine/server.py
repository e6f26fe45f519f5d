"""Calls a flow from ordinary code, on the configured Prefect server or else an embedded one."""

import asyncio
import logging
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import copy_context
from importlib import import_module
from importlib.util import resolve_name
from typing import Any, TypeVar

from ...schemas.errors import UsageError
from ...schemas.video import Source
from .progress import Caller, OnProgress, caller
from .signals import stoppable

T = TypeVar("T")
# A first start migrates the database, which takes minutes on a busy machine.
START_TIMEOUT_S = 600
# By default the server writes each task state in a transaction of its own, and cannot keep up.
BATCHED_WRITES = {
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "500",
}
# A server that lasts for one run only records it: no event feed, automations or blocks.
RECORDING_ONLY = {
    "PREFECT_UI_ENABLED": "false",
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_EVENTS_STREAM_OUT_ENABLED": "false",
}


def run_flow(
    name: str,
    on_progress: OnProgress | None = None,
    listed: Iterable[Source] | None = None,
    meanwhile: Callable[[], object] = lambda: None,
    /,
    **parameters: Any,
) -> Any:
    """Runs the async flow `module:function` and returns its result, even from a run that ended Failed.

    The flow is named rather than passed, so that the server starts while Prefect is being imported.
    `meanwhile` is called after that, if there is a server to wait for.
    """
    silence_prefect()
    module, _, function = name.partition(":")
    module = resolve_name(f"..{module}", __package__)
    with stoppable(), prefect_api(lambda: (import_module(module), meanwhile())):
        return _run_to_end(
            _call(getattr(import_module(module), function), parameters), Caller(on_progress, listed)
        )


def silence_prefect() -> None:
    """Keeps the run's log, which the UI shows, off the terminal. Our own warnings still reach it."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    # Prefect gives its silent handler to the root logger, and Python then stops printing warnings itself.
    ours = logging.getLogger("cluereel")
    if logging.lastResort and not ours.hasHandlers():
        ours.addHandler(logging.lastResort)


def run_plainly(work: Coroutine[Any, Any, T], on_progress: OnProgress | None = None) -> T:
    """Runs work that is too small for a flow, without Prefect."""
    with stoppable():
        return _run_to_end(work, Caller(on_progress))


async def _call(flow: Any, parameters: dict[str, Any]) -> Any:
    from prefect.exceptions import Abort, Pause

    listening = caller.get()
    assert listening
    try:
        await flow(**parameters)
    except (Exception, Abort, Pause):
        # A result says itself what is left undone, and holds even if the server did not hear of it.
        if listening.result is None:
            raise
    return listening.result


@contextmanager
def prefect_api(
    meanwhile: Callable[[], object] = lambda: None,
    *,
    port: int = 0,
    password: str = "",
    variables: Mapping[str, str] = RECORDING_ONLY,
) -> Iterator[dict[str, str]]:
    """Points Prefect at a server for the block, and yields the variables that point a subprocess at it.

    It starts one unless one is configured. Given a port, that is a full server with its UI and scheduler.
    """
    if os.environ.get("PREFECT_API_URL"):
        with _configured_server():
            yield {}
        return
    password = password or f"cluereel:{secrets.token_urlsafe()}"
    with _server_process(port, {**variables, "PREFECT_SERVER_API_AUTH_STRING": password}) as (process, log):
        from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

        if PREFECT_API_URL.value():  # From a Prefect profile.
            process.kill()
            with _configured_server():
                yield {}
            return
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(b"start\n")
        meanwhile()
        reader = ThreadPoolExecutor(1)
        bound = b""
        with suppress(TimeoutError):
            bound = reader.submit(process.stdout.readline).result(START_TIMEOUT_S).strip()
        reader.shutdown(wait=False)
        if not bound.isdigit():
            log.seek(0)
            raise UsageError(f"The embedded Prefect server did not start: {log.read()[-1500:]}")
        url = f"http://127.0.0.1:{int(bound)}/api"
        with temporary_settings({PREFECT_API_URL: url, PREFECT_API_AUTH_STRING: password}), _history_sent():
            yield {"PREFECT_API_URL": url, "PREFECT_API_AUTH_STRING": password}


@contextmanager
def _server_process(port: int, variables: dict[str, str]) -> Iterator[tuple[subprocess.Popen[bytes], Any]]:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.embedded_server", str(port)],
            env={**BATCHED_WRITES, **os.environ, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            bufsize=0,
            start_new_session=True,  # Ctrl-C must leave it up long enough to record the run's end.
        )
        patience_s = 15
        try:
            yield process, log
        except KeyboardInterrupt:
            patience_s = 3
            raise
        finally:
            assert process.stdin
            process.stdin.close()
            try:
                process.wait(patience_s)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@contextmanager
def _configured_server() -> Iterator[None]:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        try:
            client.hello().raise_for_status()
        except Exception as error:
            why = str(error).partition("\n")[0]
            raise UsageError(
                f"The Prefect server at {client.api_url} does not answer ({why}). "
                "Start it, check PREFECT_API_AUTH_STRING, or unset PREFECT_API_URL to use the embedded one."
            ) from None
    with _history_sent():
        yield


def _history_sent() -> AbstractContextManager[None]:
    from .history import sent_at_the_end

    return sent_at_the_end()


def _run_to_end(work: Coroutine[Any, Any, T], listening: Caller) -> T:
    context = copy_context()
    context.run(caller.set, listening)
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # A notebook already runs a loop in this thread.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(context.run, asyncio.run, work).result()
    return context.run(asyncio.run, work)
