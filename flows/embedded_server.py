"""The process behind the embedded Prefect server.

It starts on a line from standard input, prints its port when ready, and ends when standard input closes,
so that it never outlives a killed run.
"""

import asyncio
import os
import socket
import sys


async def serve() -> None:
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    if not await asyncio.to_thread(sys.stdin.readline):
        return
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=True), log_level="error", lifespan="on"))
    home = get_current_settings().home
    home.mkdir(parents=True, exist_ok=True)
    # Two first runs at once would both migrate the one database.
    with FileLock(home / "cluereel-start.lock"):
        serving = asyncio.create_task(server.serve([listener]))
        while not server.started and not serving.done():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    if server.started:
        print(listener.getsockname()[1], flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        await asyncio.to_thread(sys.stdin.read)
        server.should_exit = True
    await serving


if __name__ == "__main__":
    asyncio.run(serve())
