"""The search loop against the loopback site, with the test deciding each video's fate."""

import asyncio
from collections import Counter

import pytest
from yt_dlp.extractor.youtube import YoutubeSearchIE

from cluereel.schemas.errors import UsageError
from cluereel.schemas.questions import Funnel
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.video import Source, VideoRecord
from cluereel.store.workspace import Workspace
from cluereel.tasks.collect.search.discovery import BATCH_CAUSE, Discovery
from cluereel.tasks.collect.search.keywords import KeywordPool, Searches
from cluereel.tasks.collect.search.site import Search
from cluereel.tasks.collect.urls import url_id

FATES = {
    "bad": {"state": "rejected"},
    "broken": {"state": "failed", "cause": "download", "message": "Cut off."},
    "dear": {"state": "pending", "cause": "budget", "message": "The budget is spent."},
    "batched": {"state": "pending", "cause": BATCH_CAUSE},
}


@pytest.fixture
def collect(tmp_path, site):
    """A video's fate is the first word of its name. Returns the report and the names that were started."""

    async def collect(fates=FATES, **overrides):
        workspace = Workspace.open(tmp_path / "workspace", create=True)
        discovery = Discovery(
            workspace, load_settings(overrides={"collect": {"keywords": ["vlog"]} | overrides})
        )
        started = []

        async def process(source):
            await asyncio.sleep(0.05)
            source.tags = site.videos[source.title].tags
            fate = fates.get(source.title.partition("-")[0], {"state": "done", "funnel": Funnel(accepted=10)})
            workspace.save_record(record := VideoRecord(source=source, **fate))
            discovery.finished(record)

        async with asyncio.timeout(120), asyncio.TaskGroup() as group:
            async for source in discovery.sources():
                started.append(source.title)
                group.create_task(process(source))
        return discovery.report, started

    return collect


def add(site, kind, count, *tags, **more):
    (site.folder / "unused.mp4").touch()
    for _ in range(count):
        site.add(f"{kind}-{len(site.videos)}", tags or ["vlog"], file="unused.mp4", **more)


async def test_the_target_is_met_exactly_and_nothing_more_is_started(site, collect):
    add(site, "bad", 4)
    add(site, "good", 30)
    report, started = await collect(target=5, results_per_search=3)
    assert (report.stopped_by, report.accepted, len(started)) == ("target", 5, 9)
    report, later = await collect(target=4, results_per_search=3)
    assert report.accepted == 4 and later == [f"good-{n}" for n in range(9, 13)]


async def test_a_question_target_learns_how_many_a_video_gives(site, collect):
    add(site, "good", 30)
    report, started = await collect(target_questions=75)
    assert (report.questions, len(started)) == (80, 8)


async def test_categories_stay_even_though_one_yields_less(site, collect):
    add(site, "good", 12, "vlog")
    for _ in range(6):
        add(site, "bad", 1, "news")
        add(site, "good", 1, "news")
    report, _ = await collect(target=8, keywords=["vlog", "news", "nothing"])
    assert report.accepted_by_category == {"vlog": 4, "news": 4}


async def test_keywords_come_from_accepted_videos_only_and_the_search_ends(site, collect):
    add(
        site,
        "good",
        1,
        "vlog",
        "#Sourdough",
        "the bakery",
        "2024",
        "https://spam.example",
        channel="The Bakery",
    )
    add(site, "bad", 1, "vlog", "casino")
    add(site, "good", 1, "sourdough")
    add(site, "good", 1, "casino")
    report, started = await collect()
    assert (report.stopped_by, report.learnt_keywords) == ("no_results", ["sourdough"])
    assert started == ["good-0", "bad-1", "good-2"]


def test_a_keyword_that_yields_is_favoured_over_one_that_does_not_and_a_new_one_gets_its_turn():
    pool = KeywordPool(["vlog"], Searches())

    def learn(keyword, accepted, rejected, tags=()):
        source = Source(id="v", location="", kind="url", keyword=keyword, category="vlog", tags=list(tags))
        for state in ["done"] * accepted + ["rejected"] * rejected:
            pool.learn(VideoRecord(source=source, state=state))

    learn("vlog", 2, 18, tags=["baking"])
    assert pool.best("vlog").text == "baking"
    learn("baking", 16, 4, tags=["rye"])
    assert pool.best("vlog").text == "baking"
    learn("baking", 0, 40)
    assert pool.best("vlog").text == "rye"


async def test_the_channel_cap_counts_accepted_videos_over_all_runs(site, collect):
    add(site, "bad", 2, channel="One")
    add(site, "good", 5, channel="One")
    add(site, "good", 1, channel="Two")
    _, started = await collect(max_per_channel=2)
    assert Counter(site.videos[name].channel for name in started if "good" in name) == {"One": 2, "Two": 1}
    report, started = await collect(max_per_channel=2)
    assert not started and report.over_channel_cap == 3


async def test_a_length_known_from_the_results_costs_no_look_up(site, collect, tmp_path):
    add(site, "long", 1, seconds=9000)
    _, started = await collect()
    (record,) = Workspace(tmp_path / "workspace").records()
    assert not started and not site.paths("/watch") and record.reasons == ["duration"]


async def test_a_pause_stops_the_search_and_its_videos_come_first_next_time(site, collect):
    add(site, "dear", 2)
    add(site, "good", 9)
    report, started = await collect(target=2)
    assert (report.stopped_by, started) == ("paused", ["dear-0", "dear-1"])
    _, later = await collect(fates={}, target=3)
    assert sorted(later) == [*started, "good-2"]


async def test_videos_that_await_a_batch_count_towards_the_target(site, collect):
    add(site, "batched", 9)
    report, started = await collect(target=3)
    assert (report.accepted, len(started)) == (0, 3)


@pytest.mark.parametrize(
    ("status", "stopped_by"), [(429, "paused"), (500, "search_failed"), (404, "search_failed")]
)
async def test_a_search_that_fails_ends_the_run(site, collect, status, stopped_by):
    site.faults["/search"] = [status]
    report, _ = await collect(keywords=list("abcdefg"))
    assert report.stopped_by == stopped_by and len(set(site.queries())) <= 3


@pytest.mark.parametrize(
    ("kind", "stopped_by", "tried"), [("bad", "max_tries", 30), ("broken", "failures", 25)]
)
async def test_a_run_that_accepts_nothing_ends(site, collect, kind, stopped_by, tried):
    add(site, kind, 40)
    report, _ = await collect(target=1, max_tries=30)
    assert (report.stopped_by, report.tried) == (stopped_by, tried)


async def test_numbered_pages_and_odd_keywords(site, collect):
    add(site, "good", 5, "rock & roll")
    _, started = await collect(
        keywords=["Rock & Roll"], search=f"{site.url}/search?q={{query}}&n=2&page={{page}}"
    )
    assert len(started) == 5


def test_the_default_search_reads_youtubes_flat_results(monkeypatch):
    """The extractor's own request is replaced, and any other is refused."""
    asked = []

    def results(extractor, query):
        asked.append(query)
        for n in range(99):
            url = f"https://www.youtube.com/watch?v=-{n:010d}"
            yield extractor.url_result(url, "Youtube", channel="One", duration=61.0)

    monkeypatch.setattr("yt_dlp.YoutubeDL.urlopen", lambda *_: pytest.fail("sent a request"))
    monkeypatch.setattr(YoutubeSearchIE, "_search_results", results)
    entries = Search(load_settings()).results("rock & roll", 30)
    assert asked == ["rock & roll"] and len(entries) == 30
    assert (url_id(entries[1].url), entries[1].channel, entries[1].duration_s) == (
        "youtube--0000000001",
        "One",
        61,
    )


def test_wrong_settings_are_told(tmp_path, site):
    for search in ("https://a.example/search", "https://a.example/?q={query}&api_key=1"):
        with pytest.raises(UsageError, match=r"collect\.search"):
            load_settings(overrides={"collect.search": search})
    with pytest.raises(UsageError, match="needs questions"):
        Discovery(
            Workspace(tmp_path), load_settings(overrides={"collect.target_questions": 5, "until": "script"})
        )
