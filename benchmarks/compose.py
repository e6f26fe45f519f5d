"""The commands of docker/compose.yaml, run natively: a work pool's worker collects a night and resumes it.

    python -m benchmarks.compose

The workspace is on SeaweedFS, and Prefect and the counters on PostgreSQL. No image is built.
"""

import json
import tempfile
from pathlib import Path

import httpx

from tests.ops.night import Server, night
from tests.ops.rig import cluereel
from tests.ops.stack import Stack


def main(folder):
    with Stack(folder, CRON="* * * * *") as stack, night(folder) as (standin, env):
        with stack.service("deploy", env=env) as deploy:
            assert deploy.wait() == 0, stack.log("deploy")
        assert (
            httpx.get(f"{stack.env['AWS_ENDPOINT_URL']}/cluereel/workspace/workspace.json").status_code == 403
        )
        server = Server(
            stack.env["PREFECT_API_URL"].removesuffix("/api"), stack.env["PREFECT_API_AUTH_STRING"]
        )
        with stack.service("worker", env=standin.env):
            run = server.see_a_night_through(standin)
            standin.heal()
            resume = f"/deployments/{server.deployment('resume')['id']}/create_flow_run"
            server.api.post(resume, json={"state": {"type": "SCHEDULED"}}).raise_for_status()
            resumed = server.wait_for_run("resume", "COMPLETED")
        status = cluereel("status", env=stack.env)
    assert sorted(video["state"] for video in status["videos"]) == [*["done"] * 4, "rejected"]
    assert status["requests"] == standin.totals().requests
    return {"night": run["state"]["message"], "resumed": resumed["state"]["message"]}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(main(Path(scratch))))
