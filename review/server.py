"""Puts the app on a port."""

import asyncio
import gc
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import uvicorn

from ..schemas.errors import UsageError
from ..schemas.settings import Settings
from ..store.workspace import Workspace
from .app import create_app

SHUTDOWN_S = 2  # A paused player holds its connection for ever.


@dataclass
class Listening:
    url: str
    server: uvicorn.Server
    _socket: socket.socket

    def run(self) -> None:
        self.server.run([self._socket])


@contextmanager
def listening(workspace: Workspace, settings: Settings) -> Iterator[Listening]:
    """The port is open when this yields, so a browser may be sent there before `run`."""
    app = create_app(workspace, settings)
    gc.freeze()  # Going through a large workspace's records for cycles would hold up a page.
    host, port = settings.review.host, settings.review.port
    try:
        bound = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise UsageError(f"Cannot listen on {host}, port {port}: {error}. Change --host or --port.") from None
    # Accepted connections inherit this. Without it each small reply waits 40 ms for an acknowledgement.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    config = uvicorn.Config(
        app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=SHUTDOWN_S
    )
    logging.getLogger("uvicorn.error").addFilter(_is_no_cancellation)
    with bound:
        yield Listening(f"http://{name}:{bound.getsockname()[1]}", uvicorn.Server(config), bound)


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """Cutting off the requests that are still open when the app stops is no fault."""
    error = record.exc_info[1] if record.exc_info else None
    return not (isinstance(error, asyncio.CancelledError) or "graceful shutdown exceeded" in str(record.msg))
