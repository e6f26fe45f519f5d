"""One night's collection from the loopback site: three good videos, a mute one, and one that is blocked."""

from contextlib import contextmanager

import httpx

from tests.ops.rig import wait_until
from tests.standin import StandIn
from tests.video_site import VideoSite


@contextmanager
def night(folder):
    """Yields the stand-in, and the variables that point a collection at it and at the site."""
    with VideoSite(folder / "site") as site, StandIn() as standin:
        for name in ("Sourdough", "Marathon", "Market"):
            site.add(name, ["vlog"])
        site.add("Mime", ["vlog"], audio=False)
        site.add("Harbour", ["vlog"], seconds=60)
        standin.inject("blocked", times=None, when="CluesReply")  # Only the long video has clues mined.
        settings = {
            "COLLECT_SEARCH": site.search,
            "COLLECT_KEYWORDS": "vlog",
            "DOWNLOAD_PAUSE_S": "0",
            "FILTER_MIN_RESOLUTION": "90",
            "FILTER_REJECT_SUBTITLES": "false",
            "QA_PER_VIDEO": "10",
        }
        yield standin, standin.env | {f"CLUEREEL_{name}": value for name, value in settings.items()}


class Server:
    """A Prefect server, through its REST API."""

    def __init__(self, url, password):
        self.api = httpx.Client(base_url=f"{url}/api", auth=tuple(password.split(":")), timeout=120)
        assert httpx.post(f"{url}/api/flow_runs/filter", timeout=120).status_code == 401

    def deployment(self, flow):
        return self.api.get(f"/deployments/name/cluereel-{flow}/nightly").raise_for_status().json()

    def wait_for_run(self, flow, state):
        wanted = {"flows": {"name": {"any_": [f"cluereel-{flow}"]}}}
        wanted["flow_runs"] = {"state": {"type": {"any_": [state]}}}

        def found():
            return self.api.post("/flow_runs/filter", json=wanted).raise_for_status().json()

        return wait_until(found, f"a {flow} run that is {state}", every_s=1)[0]

    def see_a_night_through(self, standin):
        """The schedule fires every minute. The first night is slow, so the second must be skipped."""
        standin.options.latency_s = 20
        first, skipped = self.wait_for_run("collect", "RUNNING"), self.wait_for_run("collect", "CANCELLED")
        assert first["auto_scheduled"] and "concurrency" in skipped["state"]["message"], skipped["state"]
        nightly = self.deployment("collect")
        schedule = f"/deployments/{nightly['id']}/schedules/{nightly['schedules'][0]['id']}"
        self.api.patch(schedule, json={"active": False}).raise_for_status()
        standin.options.latency_s = 0
        ended = self.wait_for_run("collect", "FAILED")
        assert ended["id"] == first["id"] and "1 failed" in ended["state"]["message"], ended["state"]
        return ended
