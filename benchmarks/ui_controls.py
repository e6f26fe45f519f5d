"""Pause, Resume, Cancel and Retry in the Prefect UI do what they say, pressed in Chromium.

    python -m benchmarks.ui_controls [--screenshots DIR]

One nightly collection under `cluereel serve` is paused, resumed, cancelled and retried twice: once with a
video still blocked, and once with that mended.
"""

import argparse
import json
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from cluereel import api
from tests.ops.night import Server, night
from tests.ops.rig import CLUEREEL, free_port, running, wait_until

PATIENCE_S = 180


class RunPage:
    def __init__(self, page, url, server, screenshots):
        self.page, self.server, self.screenshots = page, server, screenshots
        made = server.api.post(f"/deployments/{server.deployment('collect')['id']}/create_flow_run", json={})
        self.id = made.raise_for_status().json()["id"]
        self.url = f"{url}/v2/runs/flow-run/{self.id}"

    def press(self, name):
        self.page.goto(self.url)
        self.page.get_by_role("button", name="Open menu").first.click()
        self.page.get_by_role("menuitem", name=name).click()
        self.page.locator("[role=dialog], [role=alertdialog]").get_by_role("button", name=name).last.click()

    def read(self, what):
        found = self.server.api.post(f"/{what}/filter", json={"flow_runs": {"id": {"any_": [self.id]}}})
        return found.raise_for_status().json()

    def wait_for(self, state):
        wait_until(lambda: self.read("flow_runs")[0]["state_name"] == state, state, PATIENCE_S, 0.5)

    def at_rest(self, state, serve):
        """Waits until the run's process has ended. Returns what the UI then shows."""
        self.wait_for(state)
        wait_until(lambda: len(serve.children()) == 1, "only the server to be left", PATIENCE_S)
        time.sleep(3)  # The server writes task states in batches.
        [run], tasks = self.read("flow_runs"), Counter(task["state_name"] for task in self.read("task_runs"))
        keys = sorted(artifact["key"] for artifact in self.read("artifacts"))
        assert run["state_name"] == state and not tasks.keys() & {"Running", "Pending"}, (run["state"], tasks)
        assert len(keys) == len(set(keys)), keys
        if self.screenshots:
            self.page.goto(self.url)
            expect(self.page.get_by_text("Progress:").first).to_be_visible()
            self.page.screenshot(path=self.screenshots / f"{state}.png", full_page=True)
        return {"message": run["state"]["message"], "tasks": tasks, "artifacts": keys}


def press_each(run, standin, serve):
    def some_more_requests():
        before = standin.totals().requests
        wait_until(lambda: standin.totals().requests > before + 3, "requests", PATIENCE_S)

    seen = {}
    standin.options.latency_s = 4
    run.wait_for("Running")
    run.page.goto(run.url)
    expect(run.page.get_by_text("Progress:").first).to_be_visible()  # Without a reload.
    some_more_requests()
    run.press("Pause")
    seen["paused"] = run.at_rest("Suspended", serve)
    run.press("Resume")
    some_more_requests()
    seen["paid_twice_over_the_pause"] = standin.totals().billed_twice
    run.press("Cancel")
    seen["cancelled"] = run.at_rest("Cancelled", serve)
    standin.options.latency_s = 0
    run.press("Retry")
    seen["retried"] = run.at_rest("Failed", serve)
    standin.heal()
    run.press("Retry")
    seen["retried_again"] = run.at_rest("Completed", serve)
    return seen


def main(folder, screenshots):
    port, workspace = free_port(), folder / "workspace"
    url, log = f"http://127.0.0.1:{port}", folder / "serve.log"
    command = [*CLUEREEL, "serve", "-w", workspace, "--port", port, "--cron", "none"]
    private = {"PREFECT_HOME": str(folder / "prefect"), "PREFECT_API_URL": ""}
    with (
        night(folder) as (standin, env),
        log.open("w") as output,
        running(command, env | private, stdout=output) as serve,
        sync_playwright() as playwright,
    ):
        wait_until(lambda: "UI:" in log.read_text() or serve.poll() is not None, "the server")
        password = (folder / "prefect/cluereel-password").read_text().strip()
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[only_loopback])
        page = browser.new_page(viewport={"width": 1280, "height": 1400})
        page.set_default_timeout(1000 * PATIENCE_S)
        expect.set_options(timeout=1000 * PATIENCE_S)
        page.goto(url)
        page.locator("input[type=password]").fill(password)
        page.get_by_role("button", name="Login").click()
        page.wait_for_url("**/dashboard*")
        try:
            seen = press_each(RunPage(page, url, Server(url, password), screenshots), standin, serve)
        finally:
            if screenshots:
                shutil.copy(log, screenshots)
    assert "Crash" not in log.read_text(), log.read_text()
    assert seen["paid_twice_over_the_pause"] == 0, seen
    assert "failures" in seen["retried"]["artifacts"] and "failures" not in seen["retried_again"]["artifacts"]
    assert sorted(video.state for video in api.status(workspace).videos) == [*["done"] * 4, "rejected"]
    return seen


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--screenshots", type=Path, help="a folder for a picture of each state, and the log")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(main(Path(scratch), options.screenshots), indent=1))
