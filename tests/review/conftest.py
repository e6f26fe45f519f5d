from contextlib import ExitStack

import pytest

from cluereel.store.workspace import Workspace
from tests.clips import make_clip
from tests.corpus.workspaces import add_video, usual_items
from tests.review.browsing import watched_page
from tests.review.rig import chromium, serving


@pytest.fixture
def workspace(tmp_path):
    """One finished video with four questions, of which the first three are multiple choice."""
    made = Workspace.open(tmp_path / "workspace", create=True)
    made.remember(models={"models.preset": "gemini"})
    add_video(made, "bakery", usual_items("bakery", 4))
    return made


@pytest.fixture
def serve(workspace):
    usual = {"checks.media_share": 0}  # Made-up videos have no proxy for a judge to watch.
    with ExitStack() as exits:
        yield lambda overrides=None, on=workspace: exits.enter_context(serving(on, usual | (overrides or {})))


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    """As long as the bakery script."""
    return make_clip(tmp_path_factory.mktemp("film") / "film.mp4", 90, size=(64, 36), fps=4)


@pytest.fixture
def page(request):
    """In Chromium, unless a test's parameter names another browser."""
    # Playwright's event loop must not outlive the test, or async tests in this process cannot start theirs.
    with getattr(request, "param", chromium)() as browser, watched_page(browser) as tab:
        yield tab
