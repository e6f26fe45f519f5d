"""The process behind the embedded Prefect server.

It starts on a line from standard input, prints its port when ready, and ends when standard input closes,
so that it never outlives a killed run.
"""

import asyncio
import gc
import os
import socket
import sys


async def serve(port: int) -> None:
    """On a given port it is a full server. On any free one it only records runs."""
    gc.disable()  # Starting makes a great many objects, and all of them stay.
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    if not await asyncio.to_thread(sys.stdin.readline):
        return
    listener = socket.create_server(("127.0.0.1", port))
    server = uvicorn.Server(
        uvicorn.Config(
            create_app(ephemeral=not port),
            log_level="error",
            lifespan="on",
            timeout_graceful_shutdown=2,
            ws_per_message_deflate=False,
        )
    )
    home = get_current_settings().home
    home.mkdir(parents=True, exist_ok=True)
    # Two first runs at once would both migrate the one database.
    with FileLock(home / "cluereel-start.lock"):
        serving = asyncio.create_task(server.serve([listener]))
        while not server.started and not serving.done():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    gc.freeze()
    gc.enable()
    if server.started:
        print(listener.getsockname()[1], flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        await asyncio.to_thread(sys.stdin.read)
        await _recorded()
        server.should_exit = True
    await serving


async def _recorded() -> None:
    """Stopping drops the task states that the server has received and not yet written."""
    from prefect.server.utilities.messaging.memory import METRICS

    # The recorder is the only consumer of a server that lasts for one run.
    for _ in range(100):
        await asyncio.sleep(0.1)
        if METRICS["events"]["consumed"] >= METRICS["events"]["published"]:
            return


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
