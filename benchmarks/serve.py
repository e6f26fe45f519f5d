"""Under `cluereel serve`, a schedule fires, and a failed video is resumed from the UI in Chromium.

    python -m benchmarks.serve [--screenshot docs/images/prefect.png]

It also checks that nights do not overlap, that the UI needs its password, and that Ctrl-C ends it all.
"""

import argparse
import json
import os
import shutil
import signal
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from cluereel import api
from tests.ops.night import Server, night
from tests.ops.rig import CLUEREEL, free_port, is_listening, running, wait_until

PATIENCE_MS = 180_000


def look_at_the_night(page, url, run, screenshot):
    page.goto(f"{url}/v2/runs/flow-run/{run['id']}")
    page.get_by_role("tab", name="Task Runs").click()
    tasks = page.get_by_role("tabpanel", name="Task Runs")
    tasks.get_by_role("textbox", name="All tags").fill("video")
    page.keyboard.press("Enter")
    expect(tasks).to_contain_text("(1 Failed, 1 Rejected, 3 Completed)")
    for name, state in (("Harbour", "Failed"), ("Mime", "Rejected"), ("Market", "Completed")):
        expect(tasks.get_by_role("listitem").filter(has_text=name).first).to_contain_text(state)
    if screenshot:
        page.screenshot(path=screenshot)
    page.get_by_role("tab", name="Artifacts").click()
    for key in ("progress", "funnel", "cost"):
        expect(page.get_by_role("heading", name=key)).to_be_visible()
    page.get_by_role("heading", name="failures").click()
    expect(page.get_by_role("heading", name="1 failed: blocked")).to_be_visible()
    expect(page.get_by_role("code")).to_contain_text("--cause blocked")


def resume_from_the_form(page, url, deployment):
    page.goto(f"{url}/v2/deployments/deployment/{deployment['id']}/run")
    form = page.get_by_role("tabpanel", name="Form")
    form.get_by_role("button", name="Add item").nth(1).click()
    form.get_by_role("textbox").nth(1).fill("blocked")
    page.get_by_role("button", name="Submit").click()


def main(folder, screenshot):
    port, workspace = free_port(), folder / "workspace"
    url, log = f"http://127.0.0.1:{port}", folder / "serve.log"
    command = [*CLUEREEL, "serve", "-w", workspace, "--port", port, "--cron", "* * * * *"]
    private = {"PREFECT_HOME": str(folder / "prefect"), "PREFECT_API_URL": ""}
    with (
        night(folder) as (standin, env),
        log.open("w") as output,
        running(command, env | private, stdout=output) as serve,
    ):
        wait_until(lambda: "UI:" in log.read_text() or serve.poll() is not None, "the server")
        assert serve.poll() is None, log.read_text()
        password = (folder / "prefect/cluereel-password").read_text().strip()
        server = Server(url, password)
        run = server.see_a_night_through(standin)
        before = standin.totals().by_title
        standin.heal()

        with sync_playwright() as playwright:
            only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=[only_loopback]
            )
            page = browser.new_page(viewport={"width": 1280, "height": 1080})
            page.set_default_timeout(PATIENCE_MS)
            expect.set_options(timeout=PATIENCE_MS)
            page.goto(url)
            page.locator("input[type=password]").fill(password)
            page.get_by_role("button", name="Login").click()
            page.wait_for_url("**/dashboard*")
            look_at_the_night(page, url, run, screenshot)
            resume_from_the_form(page, url, server.deployment("resume"))
            resumed = server.wait_for_run("resume", "COMPLETED")
            browser.close()

        os.killpg(serve.pid, signal.SIGINT)
        assert serve.wait(120) == 0 and "Traceback" not in log.read_text(), log.read_text()
        assert not is_listening(port)

    again = standin.totals().by_title - before
    assert resumed["parameters"]["causes"] == ["blocked"]
    assert sorted(video.state for video in api.status(workspace).videos) == [*["done"] * 4, "rejected"]
    assert "CluesReply" in again and "SummaryReply" not in again
    assert {call.tier for call in standin.requests} == {"flex"}
    return {"night": run["state"]["message"], "resumed": resumed["state"]["message"], "requests": again}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--screenshot", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(main(Path(scratch), options.screenshot)))
