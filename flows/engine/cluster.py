"""Spreads a run's videos over a Ray cluster.

A Ray task occupies a process, and a video mostly waits. So the tasks are long-lived workers, a few to a
machine, and each draws many videos from a queue and runs them as a single process would.
"""

import asyncio
import os
import socket
import uuid
from contextlib import ExitStack, suppress
from typing import Any, Self, cast

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.settings import get_current_settings

from ...schemas.errors import Paused, UsageError
from ...schemas.settings import Settings
from ...schemas.video import VideoRecord
from ...store.claims import Claims
from ...store.counters import URL_VARIABLE
from ...store.workspace import Workspace
from ...tasks.runtime import Runtime, open_runtime
from ...tasks.setup.work import Perform, Work
from . import history
from .ray_queue import WorkerReport, WorkQueue
from .stage import video_task
from .worker import LocalWorker

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
# Under `uv run`, Ray would upload the working folder and start workers in a new environment made from it.
os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
try:
    import ray
    from prefect_ray import RayTaskRunner
    from prefect_ray.context import remote_options
    from ray.exceptions import RayError, RayTaskError
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError:
    raise UsageError("run.ray_address needs the extra `ray`: pip install '.[ray]'") from None

POLL_S = 0.25
CLOSING_S = 60.0
KNOCK_S = 15.0


class Cluster:
    """Connects at the first video that needs work."""

    def __init__(self, runtime: Runtime, perform: Perform) -> None:
        self._runtime = runtime
        self._perform = perform
        self._exits = ExitStack()
        self._starting: asyncio.Task[None] | None = None
        self._watching: asyncio.Task[None] | None = None
        self._queue: Any = None
        self._workers: list[Any] = []
        self._new: list[tuple[str, Work]] = []
        self._open: dict[str, asyncio.Future[VideoRecord | Exception]] = {}
        self._spent = 0.0, 0
        self._broken: Exception | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self._exits, suppress(TimeoutError):
            async with asyncio.timeout(CLOSING_S / 10 if error_type else CLOSING_S):
                await self.drain()

    async def drain(self, reason: Paused | None = None) -> None:
        """Ends the workers, which first await their replies, delete uploads and send their states."""
        if watching := self._watching:
            self._watching = None
            with suppress(RayError):
                slots = await self._queue.close.remote()
                await asyncio.gather(*(self._workers[n] for n in slots), return_exceptions=True)
            watching.cancel()

    def spent(self) -> tuple[float, int]:
        return self._spent

    async def process(self, work: Work) -> VideoRecord:
        self._starting = self._starting or asyncio.create_task(self._start())
        await asyncio.shield(self._starting)
        if not (outcome := self._broken):
            ticket = uuid.uuid4().hex
            self._new.append((ticket, work))
            outcome = await self._open.setdefault(ticket, asyncio.get_running_loop().create_future())
        return outcome if isinstance(outcome, VideoRecord) else work.unstored(outcome)

    async def _start(self) -> None:
        settings = self._runtime.settings.run
        runner = RayTaskRunner(init_kwargs={"address": settings.ray_address, "log_to_driver": False})
        try:
            await asyncio.to_thread(_knock, str(settings.ray_address))
            await asyncio.to_thread(self._exits.enter_context, runner)
        except (OSError, ValueError) as error:
            raise UsageError(f"Cannot reach the Ray cluster at {settings.ray_address}: {error}") from None
        nodes = [node for node in ray.nodes() if node["Alive"]]
        _require_shared_services({node["NodeManagerHostname"] for node in nodes})
        cores = [count for node in nodes if (count := int(node["Resources"].get("CPU", 0)))]
        cpus = min([settings.ray_worker_cpus, *cores])
        planned = max(sum(count // cpus for count in cores), 1)
        # With the flow, so that losing any other node costs only the requests in flight there.
        here: Any = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        self._queue = ray.remote(num_cpus=0, scheduling_strategy=here)(WorkQueue).remote(planned)
        common = {
            "queue": self._queue,
            "workspace": self._runtime.workspace.location,
            "settings": self._runtime.settings.model_copy(
                update={"run": settings.model_copy(update={"cpu_workers": settings.cpu_workers or cpus})}
            ).model_dump_json(exclude_unset=True),
            "perform": self._perform,
            "run_id": self._runtime.run_id,
            "shared_counters": bool(os.environ.get(URL_VARIABLE)),
        }
        with remote_options(num_cpus=cpus, max_retries=10, max_calls=1):
            self._workers = [
                runner.submit(ray_worker, {"slot": n, **common}).wrapped_future for n in range(planned)
            ]
        self._watching = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        try:
            while True:
                new, self._new = self._new, []
                outcomes, self._spent = await self._queue.post.remote(new)
                for ticket, outcome in outcomes:
                    self._open.pop(ticket).set_result(outcome)
                await asyncio.sleep(POLL_S)
        except RayTaskError as error:
            broken = cast(Exception, error.cause)
        except Exception as error:
            broken = Paused("cluster", f"The Ray cluster was lost: {error}"[:300])
        self._broken = broken
        for waiting in self._open.values():
            if not waiting.done():
                waiting.set_result(broken)


def _knock(address: str) -> None:
    """Ray itself keeps trying a wrong address for many minutes."""
    if address != "auto":
        host, _, port = address.rpartition(":")
        if not port.isdigit() or int(port) > 65535 or "/" in host:
            raise ValueError("run.ray_address is HOST:PORT of its head, or `auto`.")
        socket.create_connection((host.strip("[]"), int(port)), KNOCK_S).close()


def _require_shared_services(hosts: set[str]) -> None:
    if len(hosts) < 2:
        return
    if not os.environ.get(URL_VARIABLE):
        raise UsageError(f"Several machines share a budget only through PostgreSQL. Set {URL_VARIABLE}.")
    if any(name in str(get_current_settings().api.url) for name in ("//127.", "//localhost")):
        raise UsageError("Set PREFECT_API_URL to a Prefect server that every node of the cluster can reach.")


@task(name="worker", task_run_name="Ray worker {slot}", cache_policy=NO_CACHE, persist_result=False)
async def ray_worker(
    slot: int, queue: Any, workspace: str, settings: str, perform: Perform, run_id: str, shared_counters: bool
) -> None:
    """Keys and passwords come from the environment of the node, and never travel with the task."""
    try:
        # With other counters than the flow's, this worker would spend outside the budget.
        if shared_counters != bool(os.environ.get(URL_VARIABLE)):
            raise UsageError(f"{URL_VARIABLE} must be the same here and where `ray start` ran.")
        opened = Workspace.open(workspace)
        async with (
            open_runtime(opened, Settings.model_validate_json(settings), run_id) as runtime,
            Claims(opened, run_id) as claims,
        ):
            await _draw_videos(queue, slot, LocalWorker(runtime, claims, perform, video_task))
    except Exception as error:
        await queue.give_up.remote(slot, type(error).__name__, str(error))
        raise
    finally:
        await asyncio.to_thread(history.flush, CLOSING_S / 2)


async def _draw_videos(queue: Any, slot: int, worker: LocalWorker) -> None:
    name = uuid.uuid4().hex
    running: dict[str, asyncio.Task[VideoRecord]] = {}
    try:
        while True:
            ended = [
                (ticket, running.pop(ticket).result()) for ticket in [*running] if running[ticket].done()
            ]
            drawn = await queue.draw.remote(WorkerReport(name, slot, ended, worker.spent()))
            if drawn is None:
                await worker.drain(Paused("interrupted", "The run was stopped."))
                return
            for ticket, work in drawn:
                if ticket not in running:
                    running[ticket] = asyncio.create_task(worker.process(work))
            await asyncio.sleep(POLL_S)
    finally:
        for each in running.values():
            each.cancel()
        await asyncio.gather(*running.values(), return_exceptions=True)
