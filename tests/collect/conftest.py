import pytest

from tests.video_site import VideoSite


@pytest.fixture
def site(tmp_path, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "cluereel_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("CLUEREEL_DOWNLOAD_PAUSE_S", "0")
    monkeypatch.setattr("cluereel.tasks.collect.download.ytdlp.FIRST_BACKOFF_S", 0.01)
    with VideoSite(tmp_path / "site") as running:
        monkeypatch.setenv("CLUEREEL_COLLECT_SEARCH", running.search)
        yield running
