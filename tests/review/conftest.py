from contextlib import ExitStack

import pytest

from cluereel.store.workspace import Workspace
from tests.corpus.workspaces import add_video, usual_items
from tests.review.rig import serving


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
