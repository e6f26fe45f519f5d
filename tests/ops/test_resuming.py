"""Which videos `resume` takes up, and with what settings."""

import pytest

from cluereel.schemas.errors import UsageError
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.video import Source, VideoRecord
from cluereel.store.setups import save_setup
from cluereel.store.workspace import Workspace
from cluereel.tasks.setup.fingerprints import fingerprint
from cluereel.tasks.setup.resuming import MOST_UNASKED_RETRIES, unfinished
from tests.factories import make_script

RECORDS = {
    "done": {"state": "done"},
    "unchecked": {"state": "done", "funnel": {"errors": 1}},
    "rejected": {"state": "rejected"},
    "crashed": {"state": "pending"},
    "paused": {"state": "pending", "cause": "budget"},
    "blocked": {"state": "failed", "cause": "blocked"},
    "hopeless": {"state": "failed", "cause": "blocked", "retries": MOST_UNASKED_RETRIES},
    "gone": {"state": "failed", "cause": "gone"},
}


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace.open(tmp_path, create=True)
    settings = load_settings(overrides={"models.preset": "gemini", "qa.per_video": 7})
    begun, setup = fingerprint(settings)
    save_setup(workspace, begun, setup)
    for name, fields in RECORDS.items():
        source = Source(id=name, location=f"/{name}.mp4", kind="file")
        workspace.write(f"videos/{name}/script.json", make_script(name))
        workspace.save_record(VideoRecord(source=source, fingerprint=begun, **fields))
    return workspace


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({}, {"unchecked", "crashed", "paused", "blocked"}),
        ({"causes": ["Blocked"]}, {"blocked", "hopeless"}),
        ({"causes": ["budget", "quota"]}, {"paused"}),
        ({"ids": ["hopeless", "done", "rejected"]}, {"hopeless"}),
        ({"ids": ["paused ", " 'blocked', crashed"]}, {"paused", "blocked", "crashed"}),
        ({"causes": ["unchecked"]}, {"unchecked"}),
        ({"ids": ["paused", "blocked"], "causes": ["budget"]}, {"paused"}),
    ],
)
def test_videos_are_chosen_by_state_id_and_cause(workspace, choice, expected):
    chosen = unfinished(workspace, load_settings(), **choice)
    assert {work.source.id for work in chosen if not work.settled(workspace)} == expected


def test_an_unknown_id_is_named(workspace):
    with pytest.raises(UsageError, match="no video 'typo'"):
        unfinished(workspace, load_settings(), ["paused", "typo"])


def test_a_video_keeps_its_settings_unless_they_are_given_anew(workspace):
    kept = unfinished(workspace, load_settings())[0].settings
    changed = unfinished(workspace, load_settings(overrides={"qa.per_video": 9}))[0].settings
    assert (kept.qa.per_video, changed.qa.per_video, changed.models.preset) == (7, 9, "gemini")


def test_a_misspelt_cause_is_refused_and_an_absent_one_is_nothing_to_do(workspace, cluereel):
    assert "Did you mean 'blocked'" in cluereel(
        "resume", "-w", workspace.location, "--cause", "blokced", status=2
    )
    assert "Nothing to do" in cluereel("resume", "-w", workspace.location, "--cause", "download")


def test_a_video_that_is_given_up_is_still_reported(workspace, cluereel):
    for name in ("unchecked", "crashed", "paused", "blocked"):
        workspace.remove(f"records/{name}.json")
    assert "--cause blocked" in cluereel("resume", "-w", workspace.location, status=1)
