"""`python -m tests.money.crash FOLDER MOMENT` does some work, and kills itself at that moment."""

import asyncio
import os
import signal
import sys

from cluereel.store import ledger
from cluereel.store.claims import Claims
from cluereel.store.workspace import Workspace
from tests.money.rig import open_dispatcher, outcomes, request


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


async def main(folder, moment):
    if moment == "holding":
        async with Claims(Workspace(folder), "crashed") as claims, claims.hold("a"):
            die()
    if moment == "booking":
        ledger.book = die
        async with open_dispatcher(folder, "crashed") as dispatcher:
            await dispatcher.send(request("a"))
    if moment == "submitted":
        from cluereel.models.gemini.backend import GeminiBackend

        submit = GeminiBackend.submit_batch

        async def submit_and_die(*args):
            die(await submit(*args))

        GeminiBackend.submit_batch = submit_and_die
        async with open_dispatcher(folder, "crashed", tier="batch") as dispatcher:
            await outcomes(dispatcher.send(request(name)) for name in "ab")
            await dispatcher.settle_deferred()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
