"""One machine's Prefect server, with its UI, and the runner of the deployments."""

import asyncio
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from prefect.runner import Runner
from prefect.settings import get_current_settings

from ..flows.engine.server import prefect_api
from ..schemas.errors import UsageError
from .nightly import Plan, define

POLL_S = 5


def serve(plan: Plan, port: int, on_ready: Callable[[str, Path | None], object]) -> None:
    """Until Ctrl-C or SIGTERM. `on_ready` gets the UI's address, and the password's file if we made it."""
    deployments, settings = define(plan), get_current_settings()
    password, file = "", None
    if not settings.api.url:
        _require_free(port)
        if given := settings.server.api.auth_string:
            password = given.get_secret_value()
        else:
            password = _stored_password(file := settings.home / "cluereel-password")

    async def run() -> None:
        runner = Runner(plan.name, query_seconds=POLL_S, limit=len(deployments))
        for deployment in deployments:
            await runner.aadd_deployment(deployment)
        on_ready(str(get_current_settings().api.url).removesuffix("/api"), file)
        await runner.start()

    with prefect_api(port=port, password=password, variables=_variables(port)), suppress(KeyboardInterrupt):
        asyncio.run(run())


def _variables(port: int) -> dict[str, str]:
    return {
        "PREFECT_UI_API_URL": "/api",
        # Any web page can call a loopback port. The password, which no cookie carries, keeps it out.
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port}",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # In memory, a restart would forget the lease of a running night, and its slot would stay taken.
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
        # The UI is copied before it is served, by default into Prefect's own package.
        "PREFECT_UI_STATIC_DIRECTORY": str(get_current_settings().home / "ui"),
    }


def _stored_password(file: Path) -> str:
    if not file.exists() or not file.read_text().strip():
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as new:
            print(f"cluereel:{secrets.token_urlsafe(18)}", file=new)
    return file.read_text().strip()


def _require_free(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise UsageError(
            f"Cannot listen on port {port} ({error.strerror}). Choose another with --port."
        ) from None
