"""One night's collection from the loopback site: three good videos, a mute one, and one that is blocked."""

from contextlib import contextmanager

from tests.standin import StandIn
from tests.video_site import VideoSite

BLOCKED = "A day at the harbour"


@contextmanager
def night(folder):
    """Yields the stand-in, and the variables that point a collection at it and at the site."""
    with VideoSite(folder / "site") as site, StandIn() as standin:
        for name in ("Baking a loaf", "Morning run", "Market stalls"):
            site.add(name.replace(" ", "-"), ["vlog"])
        site.add("Silent-film", ["vlog"], audio=False)
        site.add(BLOCKED.replace(" ", "-"), ["vlog"], seconds=60)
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
