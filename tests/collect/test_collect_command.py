"""`cluereel collect` end to end: Prefect, yt-dlp, the loopback site, the filters and the stand-in."""

import json

import pytest
from click.testing import CliRunner

from cluereel.cli.main import main
from cluereel.store.workspace import Workspace

pytestmark = pytest.mark.slow
SMALL_CLIPS = ("filter.min_resolution=90", "filter.reject_subtitles=false", "qa.per_video=4")


@pytest.fixture
def cluereel(tmp_path, site, standin, prefect_server):
    def cluereel(*arguments, status=0):
        settings = [word for pair in SMALL_CLIPS for word in ("--set", pair)]
        result = CliRunner().invoke(main, [*arguments, "-w", str(tmp_path / "ws"), "--json", *settings])
        assert result.exit_code == status, (result.output, result.exception)
        return json.loads(result.stdout)

    return cluereel


def test_a_second_run_fetches_only_new_videos_with_keywords_learnt_in_the_first(
    tmp_path, site, standin, cluereel
):
    site.add("mute", ["vlog", "casino"], audio=False)
    site.add("loaf", ["vlog", "sourdough"], seconds=30)
    site.add("storm", ["news", "tides"])
    site.add("starter", ["sourdough"])
    site.add("roulette", ["casino"])
    (more := tmp_path / "keywords.txt").write_text("News\n")
    command = (
        "collect",
        "--search",
        site.search,
        "--keyword",
        "vlog",
        "--keywords",
        str(more),
        "--target",
        "2",
    )

    first = cluereel(*command)
    assert first["search"]["accepted_by_category"] == {"vlog": 1, "news": 1} and first["questions"] > 0
    assert sorted(first["search"]["learnt_keywords"]) == ["sourdough", "tides"]
    assert {call.tier for call in standin.requests} == {"flex"}

    site.requests.clear()
    site.add("harbour", ["tides"])
    second = cluereel(*command)
    assert (second["search"]["stopped_by"], second["search"]["accepted"]) == ("target", 2)
    assert set(site.paths("/files")) == {"/files/starter.mp4", "/files/harbour.mp4"}
    assert set(site.paths("/watch")) == {"/watch/starter", "/watch/harbour"}

    workspace = Workspace(tmp_path / "ws")
    records = {record.source.title: record for record in workspace.records()}
    assert (records["starter"].source.keyword, records["harbour"].source.keyword) == ("sourdough", "tides")
    assert records["mute"].reasons == ["no_audio"]
    kept = {path.parent.name for path in (tmp_path / "ws").glob("videos/*/original.mp4")}
    assert kept == {record.id for record in records.values() if record.state == "done"}


def test_a_list_with_a_gone_a_throttled_and_a_bad_row_is_resumed(tmp_path, site, cluereel):
    (listed := tmp_path / "list.txt").write_text(f"{site.url}/files/gone.mp4\ntypo.mp4\n")
    failed = cluereel("run", str(listed), status=1)
    assert sorted(video["cause"] for video in failed["videos"]) == ["bad_source", "gone"]

    site.add("a")
    site.faults["/files/a.mp4"] = [429]
    (paused,) = cluereel("run", f"{site.url}/files/a.mp4", "--until", "filter", status=3)["videos"]
    assert (paused["state"], paused["cause"]) == ("pending", "throttled")

    site.faults.clear()
    assert [video["state"] for video in cluereel("resume")["videos"]] == ["done"]
    assert site.paths("/files/gone") == ["/files/gone.mp4"]
