"""Calls a flow from ordinary code, on the configured Prefect server or else an embedded one."""

import asyncio
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from importlib import import_module
from typing import Any

from ..schemas.errors import UsageError

# A first start migrates the database, which takes minutes on a busy machine.
START_TIMEOUT_S = 600


def run_flow(name: str, **parameters: Any) -> Any:
    """Runs the async flow `module:function` and returns its result, even from a run that ended Failed.

    The flow is named rather than passed, so that the server starts while Prefect is being imported.
    """
    # The run's log goes to the UI; the terminal gets a progress bar.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    module, _, function = name.partition(":")

    async def call() -> Any:
        state = await flow(**parameters, return_state=True)
        return await state.aresult(raise_on_failure=False)

    with prefect_api(preload=f"{__package__}.{module}"):
        flow = getattr(import_module(f".{module}", __package__), function)
        result = _run_to_end(call())
    if isinstance(result, BaseException):
        raise result
    return result


@contextmanager
def prefect_api(preload: str = "prefect") -> Iterator[dict[str, str]]:
    """Points Prefect at a server for the block, and yields the variables that point a subprocess at it."""
    if os.environ.get("PREFECT_API_URL"):
        _require_reachable()
        yield {}
        return
    password = f"cluereel:{secrets.token_urlsafe()}"
    with _server_process(password) as (process, log):
        from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

        if PREFECT_API_URL.value():  # From a Prefect profile.
            process.kill()
            _require_reachable()
            yield {}
            return
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(b"start\n")
        import_module(preload)
        reader = ThreadPoolExecutor(1)
        port = b""
        with suppress(TimeoutError):
            port = reader.submit(process.stdout.readline).result(START_TIMEOUT_S).strip()
        reader.shutdown(wait=False)
        if not port.isdigit():
            log.seek(0)
            raise UsageError(f"The embedded Prefect server did not start: {log.read()[-1500:]}")
        url = f"http://127.0.0.1:{int(port)}/api"
        with temporary_settings({PREFECT_API_URL: url, PREFECT_API_AUTH_STRING: password}):
            try:
                yield {"PREFECT_API_URL": url, "PREFECT_API_AUTH_STRING": password}
            finally:
                _flush_history()


@contextmanager
def _server_process(password: str) -> Iterator[tuple[subprocess.Popen[bytes], Any]]:
    variables = {"PREFECT_SERVER_API_AUTH_STRING": password, "PREFECT_UI_ENABLED": "0"}
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.embedded_server"],
            env={**os.environ, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            bufsize=0,
            start_new_session=True,  # Ctrl-C must leave it up long enough to record the run's end.
        )
        try:
            yield process, log
        finally:
            try:
                process.communicate(timeout=15)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _require_reachable() -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise UsageError(
                f"The Prefect server at {client.api_url} does not answer ({error}). "
                "Start it, or unset PREFECT_API_URL to use the embedded one."
            )


def _flush_history() -> None:
    """Task states and logs are sent in the background, and must arrive before the server stops."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (EventsWorker, APILogWorker):
        worker.drain_all(timeout=60)


def _run_to_end(coroutine: Any) -> Any:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(coroutine)
    # A notebook already runs a loop in this thread.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(copy_context().run, asyncio.run, coroutine).result()
