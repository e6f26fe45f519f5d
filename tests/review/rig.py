"""The app on a real loopback port, and short ways to act as a reviewer."""

import shutil
import threading
from contextlib import contextmanager

import httpx
import pytest

from cluereel.corpus.dataset.selection import open_dataset
from cluereel.review.server import listening
from cluereel.schemas.settings.load import load_settings

# The stand-in's judge answers it from the bakery script with both senses, and from neither alone.
JAR = {
    "task": "fine_grained_perception",
    "question": 'What is fetched at "Hand me the one we keep for guests"?',
    "options": ["a red tin", "a blue jar", "a wide pan", "a tall jug"],
    "answer_index": 1,
    "evidence": [
        {"start_s": 17, "end_s": 21, "modality": "audio", "text": "Hand me the one we keep for guests."},
        {"start_s": 16, "end_s": 22, "modality": "visual", "text": "A jar comes down."},
    ],
}


class App:
    def __init__(self, url, http):
        self.url, self.http = url, http

    def get(self, path, status=200, **values):
        return _body(self.http.get(f"/api/{path}", params=values), status)

    def post(self, path, status=200, **fields):
        return _body(self.http.post(f"/api/{path}", json={"reviewer": "first", **fields}), status)

    def next(self, **wanted):
        return self.get("next", **{"reviewer": "first", **wanted})

    def judge(self, page, *reasons, **fields):
        """Accepts, unless there are reasons."""
        about = {"video_id": page["item"]["video_id"], "content": page["content"]}
        return self.post(
            "judge", **about, action="reject" if reasons else "accept", reasons=reasons, **fields
        )

    def write(self, video_id="bakery", status=200, **form):
        """Gives the item's page once the gate has spoken, or the refusal."""
        saved = self.post("revise", status, video_id=video_id, **form)
        if status != 200:
            return saved["detail"]
        return self.checked(video_id, saved["lineage"])

    def checked(self, video_id, lineage):
        """The item's page once no check of it is under way."""
        for _ in range(1200):
            page = self.get(f"videos/{video_id}/items/{lineage}", reviewer="first")
            if not page["checking"]:
                return page
            threading.Event().wait(0.05)
        raise AssertionError("The gate gave no verdict.")

    def check_again(self, page):
        """Gives the item's new state."""
        self.post("gate", video_id=(video_id := page["item"]["video_id"]), content=page["content"])
        return self.checked(video_id, page["lineage"])["item"]["state"]

    def edit(self, page, **changes):
        item = page["item"]
        kept = (
            "video_id",
            "task",
            "question",
            "reasoning",
            "options",
            "answer_index",
            "query_s",
            "response_s",
        )
        form = {name: item[name] for name in kept} | {
            "answer": page["conclusion"],
            "content": page["content"],
        }
        for name, spans in (("evidence", item["evidence"]), ("outcome", item["details"].get("outcome", []))):
            form[name] = [{k: v for k, v in span.items() if k != "id"} for span in spans]
        return self.write(**form | changes)


def _body(response, status):
    assert response.status_code == status, response.text
    return response.json()


@contextmanager
def serving(workspace, overrides=None):
    with listening(workspace, load_settings(overrides={"review.port": 0, **(overrides or {})})) as app:
        thread = threading.Thread(target=app.run)
        thread.start()
        try:
            with httpx.Client(base_url=app.url, timeout=120, trust_env=False) as http:
                yield App(app.url, http)
        finally:
            app.server.should_exit = True
            thread.join()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def firefox():
    """The system's own, which Playwright drives through WebDriver BiDi."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox")
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(channel="moz-firefox", executable_path=program)


def exported(workspace, overrides=None):
    """The entries that every export would hold, by question, and what was held back."""
    settings = load_settings(overrides={"export.keep_all": True, **(overrides or {})})
    with open_dataset(workspace, settings) as dataset:
        return {e.question: e for e in (*dataset.questions, *dataset.streaming)}, dict(dataset.held_back)
