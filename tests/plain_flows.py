"""Runs the main flows with the real scheduler and no Prefect server, which takes a tenth of the time."""

from importlib import import_module
from uuid import uuid4

from cluereel.flows.engine import server
from cluereel.flows.engine.flow_run import Attempt
from cluereel.flows.engine.progress import Caller
from cluereel.flows.engine.scheduler import Scheduler


def patch_out_prefect(monkeypatch):
    run_id = ""

    def run_flow(name, on_progress=None, listed=None, meanwhile=None, /, **parameters):
        nonlocal run_id
        run_id = uuid4().hex
        module, _, function = name.partition(":")
        flow, caller = (
            getattr(import_module(f"cluereel.flows.{module}"), function),
            Caller(on_progress, listed),
        )
        server._run_to_end(flow.fn(**parameters), caller)
        return caller.result

    async def schedule(workspace, settings, videos, perform, *, on_finished=None, resumable=False):
        return await Scheduler(workspace, settings, perform).run(videos, on_finished)

    async def this_attempt():
        return Attempt(run_id, 0, False)

    async def as_task(name, run_name, tags, work, state_of):
        return await work()

    for module in ("runs", "scoring"):
        monkeypatch.setattr(f"cluereel.api.{module}.run_flow", run_flow)
    for module in ("run", "stream", "recheck", "evaluate", "pilot"):
        monkeypatch.setattr(f"cluereel.flows.{module}.schedule", schedule)
    for module in ("run", "recheck"):
        monkeypatch.setattr(f"cluereel.flows.{module}.this_attempt", this_attempt)
    monkeypatch.setattr("cluereel.flows.engine.stage._as_task", as_task)
