"""A large workspace answers from its index, and exactly as it would without one."""

import os
import random
import shutil
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cluereel import api
from cluereel.corpus import kept_stats, stats
from cluereel.corpus.dataset import footage
from cluereel.schemas.decisions import content_hash
from cluereel.schemas.measurements import Signature
from cluereel.schemas.settings import Settings
from cluereel.store import disk_stamps, index, stamps, videos
from cluereel.store.decisions import DecisionLog
from cluereel.store.workspace import Workspace
from cluereel.tasks.setup.resuming import unfinished
from tests.corpus.workspaces import add_video, fill_workspace, usual_items
from tests.job.test_s3 import server  # noqa: F401

SETTLED_S = 0.02


@pytest.fixture(autouse=True)
def every_workspace_is_large(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(stamps, "SETTLED_NS", int(SETTLED_S * 1e9))
    for module in (videos, footage):
        monkeypatch.setattr(module, "SMALL_UP_TO", 1)


@pytest.fixture
def workspace(tmp_path):
    return fill_workspace(tmp_path / "workspace", 6, per_video=2, test_every=3)


def answer(command, workspace, **settings):
    """Checked against the answer without an index."""
    time.sleep(SETTLED_S)
    found = command(workspace.location, **settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(videos, "SMALL_UP_TO", 1000)
        assert found == command(workspace.location, **settings)
    return found


def failed(workspace):
    return [video.id for video in answer(api.status, workspace).videos if video.state == "failed"]


@pytest.mark.parametrize("on_s3", [False, True])
def test_status_follows_every_change_and_reads_only_what_changed(request, workspace, monkeypatch, on_s3):
    if on_s3:
        request.getfixturevalue("server")
        workspace = fill_workspace("s3://plain/indexed", 6, per_video=2)
    first = answer(api.status, workspace)
    assert (first.states, first.funnel.accepted) == ({"done": 6}, 12)
    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "records_of", None)
        patch.setattr(videos, "lost_among", None)
        assert api.status(workspace.location) == first

    add_video(workspace, "new", usual_items("new", 5))
    add_video(workspace, "v00000", state="pending", cause="budget")
    api.remove("v00001", workspace.location)
    workspace.remove("videos/v00002/questions.json")
    workspace.write_bytes("videos/v00003/questions.json", b"")
    assert failed(workspace) == ["v00002", "v00003"]
    add_video(workspace, "v00002", usual_items("v00002", 1))
    status = answer(api.status, workspace)
    assert (status.states, status.funnel.accepted) == ({"done": 4, "failed": 1, "pending": 1}, 10)


def test_files_that_a_user_edits_copies_or_deletes(workspace):
    record = workspace.record("v00004")
    record.fingerprint = "setup"  # It now has a spare.
    workspace.save_record(record)
    assert failed(workspace) == []
    folder = Path(workspace.location)
    damaged = folder / "videos/v00001/questions.json"
    damaged.write_bytes(damaged.read_bytes().replace(b'"items":[', b'"items":('))
    edited = folder / "records/v00002.json"
    times = edited.stat().st_atime_ns, edited.stat().st_mtime_ns
    edited.write_text(edited.read_text().replace("v00002.mp4", "w00002.mp4"))
    os.utime(edited, ns=times)
    (folder / "records/v00004.json").unlink()
    (folder / "records/v00005.json").unlink()
    shutil.copy(folder / "records/v00000.json", folder / "records/v00000 copy.json")
    status = answer(api.status, workspace)
    assert status.states == {"done": 4, "failed": 1}
    assert status.videos[2].source == "/videos/w00002.mp4"


def test_resume_finds_what_is_left_through_it(workspace):
    def left(*ids):
        time.sleep(SETTLED_S)
        return [work.source.id for work in unfinished(workspace, Settings(), ids)]

    assert left() == left("v00001") == []
    add_video(workspace, "v00000", state="pending", cause="budget")
    workspace.remove("videos/v00002/questions.json")
    assert (left(), left("v00002")) == (["v00000", "v00002"], ["v00002"])


def test_a_file_that_was_written_just_now_is_not_trusted(workspace, monkeypatch):
    monkeypatch.setattr(stamps, "SETTLED_NS", 3600 * 10**9)
    assert stamps.folder_stamps(workspace, "records") != stamps.folder_stamps(workspace, "records")


def test_helper_processes_give_the_same_stamps(workspace, monkeypatch):
    time.sleep(SETTLED_S)
    files = [f"v0000{n}/script.json" for n in range(8)] + ["v00000/script.json/é"]
    alone = stamps.file_stamps(workspace, "videos", files)
    assert [*map(bool, alone)] == [True] * 6 + [False] * 3
    monkeypatch.setattr(disk_stamps, "FILES_A_PROCESS", 2)
    monkeypatch.setattr(os, "cpu_count", lambda: 3)
    done_here, own = [], disk_stamps._stamps
    monkeypatch.setattr(disk_stamps, "_stamps", lambda *given: done_here.extend(given[1]) or own(*given))
    assert (stamps.file_stamps(workspace, "videos", files), done_here) == (alone, files[:3])
    for program in ("/no/such/python", shutil.which("false")):
        monkeypatch.setattr(sys, "executable", program)
        assert stamps.file_stamps(workspace, "videos", files) == alone


def test_an_index_that_is_damaged_locked_or_half_built_changes_no_answer(workspace, monkeypatch):
    monkeypatch.setattr(index, "_PAGE", 2)
    monkeypatch.setattr(index, "LOCK_TIMEOUT_S", 0.05)
    whole = videos._outcome_row
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(videos, "_outcome_row", lambda r, lost: 1 / 0 if r.id == "v00003" else whole(r, lost))
        api.status(workspace.location)
    assert answer(api.status, workspace).funnel.accepted == 12
    [file] = Path(workspace.location, "index").iterdir()
    add_video(workspace, "new", usual_items("new", 5))
    other = sqlite3.connect(file)
    other.execute("BEGIN EXCLUSIVE")
    assert answer(api.status, workspace).funnel.accepted == 17
    other.close()
    file.write_text("no database" * 100)
    for _ in range(2):
        assert answer(api.status, workspace).funnel.accepted == 17
    assert file.read_bytes().startswith(b"SQLite")


def test_readers_that_build_it_at_once_count_each_video_once(workspace, monkeypatch):
    monkeypatch.setattr(index, "_PAGE", 1)
    with ThreadPoolExecutor(4) as pool:
        counts = [*pool.map(lambda _: api.status(workspace.location).funnel.accepted, range(4))]
    assert counts == [12] * 4


def test_nothing_of_a_removed_video_stays_in_it(workspace):
    answer(api.stats, workspace)
    answer(api.status, workspace)
    Path(workspace.location, "index/status-7").write_text("An earlier release's note of v00001.")
    api.remove("v00001", workspace.location)
    [held] = (file.read_bytes() for file in Path(workspace.location, "index").iterdir())
    assert b"v00001" not in held and b"v00002" in held


def test_stats_are_kept_until_anything_that_they_rest_on_changes(workspace, monkeypatch):
    first = answer(api.stats, workspace)
    with monkeypatch.context() as patch:
        patch.setattr(stats, "describe", None)
        assert api.stats(workspace.location) == first
        patch.setattr(kept_stats, "code_stamp", lambda *_: "another release")
        with pytest.raises(TypeError):
            api.stats(workspace.location)

    item = workspace.questions("v00000").items[0]
    about = {"video_id": "v00000", "item_id": item.id, "content": content_hash(item), "reviewer": "first"}
    DecisionLog(workspace).append(action="accept", **about)
    assert answer(api.stats, workspace).human_reviewed == 1
    assert answer(api.stats, workspace, settings={"review.min_accepts": 2}).human_reviewed == 0
    api.release("v1", workspace.location)
    DecisionLog(workspace).append(action="reject", reasons=["accuracy"], **about)
    assert answer(api.stats, workspace).questions == 11
    assert answer(api.stats, workspace, release="v1").questions == 12
    questions = workspace.questions("v00001")
    workspace.write(
        "videos/v00001/questions.json", questions.model_copy(update={"items": questions.items[:1]})
    )
    assert answer(api.stats, workspace).questions == 10
    api.remove("v00003", workspace.location)
    assert [answer(api.stats, workspace, release=name).questions for name in (None, "v1")] == [8, 10]


def test_footage_is_found_through_it_while_its_entry_is_there(workspace):
    signatures = [Signature(hashes=[*map(random.Random(n).getrandbits, [64] * 200)]) for n in range(4)]

    def enter(number):
        workspace.write(path := f"videos/v{number}/signature.json", signatures[number])
        footage.FootageIndex(workspace).enter(f"v{number}", path, signatures[number])

    def found():
        time.sleep(SETTLED_S)
        known = footage.FootageIndex(workspace)
        return [overlap.video_id for signature in signatures for overlap in known.overlaps(signature)]

    for number in range(3):
        enter(number)
    assert found() == ["v0", "v1", "v2"]
    enter(3)
    workspace.remove("footage/v1.json")
    assert found() == ["v0", "v2", "v3"]
