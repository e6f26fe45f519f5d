"""What makes a large dataset quick changes no result."""

import json
from pathlib import Path

import pytest

from cluereel import api
from cluereel.corpus.dataset import parallel
from cluereel.corpus.dataset.selection import open_dataset
from cluereel.corpus.dataset.structs import as_struct
from cluereel.corpus.exporters.jsonl import qa_row
from cluereel.corpus.json_lines import json_line
from cluereel.corpus.scoring import question_sets
from cluereel.corpus.scoring.own_export import read_own_export
from cluereel.schemas.decisions import content_hash
from cluereel.schemas.errors import UsageError
from cluereel.schemas.questions import StreamDetails, Turn
from cluereel.schemas.script import Episode
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.verdict import Verdict
from cluereel.store.decisions import DecisionLog
from tests.corpus.workspaces import add_video, fill_workspace, make_item, usual_items
from tests.factories import make_script

ODD = [
    make_item("odd", 0, episode=Episode(number=2, start_s=10, end_s=80), family="f", question="Qué\u2028见?"),
    make_item("odd", 1, checks=[Verdict(check="blind", outcome="pass", value="B", proof={"looks": 1e-7})]),
    make_item("odd", 2, format="open", events=["one", "two"]),
]
LIVE = make_item(
    "odd", 3, query_s=8, details=StreamDetails(history=[Turn(question="A?", answer="B")], mine=1)
)


def filled(folder):
    workspace = fill_workspace(folder, 5, per_video=10, test_every=3)
    add_video(workspace, "odd", ODD, streaming=[LIVE])
    for action, item in zip(("accept", "reject"), usual_items("v00001", 2), strict=True):
        about = {"video_id": item.video_id, "item_id": item.id, "content": content_hash(item)}
        DecisionLog(workspace).append(action=action, reviewer="first", gate=item.state, **about)
    return workspace


@pytest.fixture
def workspace(cluereel):
    return filled("workspace")


@pytest.fixture
def in_processes(monkeypatch):
    def start():
        monkeypatch.setattr(parallel, "VIDEOS_A_PAGE", 2)
        monkeypatch.setattr(parallel, "PAGES_A_PROCESS", 1)

    return start


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("record", [*ODD, LIVE, make_script()])
def test_a_struct_is_written_as_its_model_is(record):
    assert json_line(as_struct(record)) == json_line(record)


def test_the_rows_of_qa_jsonl_are_those_of_the_whole_entries(workspace):
    settings = {"export.subsets": "10"}
    api.export("out", settings=settings)
    with open_dataset(workspace, load_settings(overrides=settings)) as dataset:
        assert Path("out/qa.jsonl").read_bytes() == b"".join(json_line(qa_row(e)) for e in dataset.questions)


def test_several_processes_export_release_and_compare_as_one_does(cluereel, in_processes):
    def results(name):
        workspace = filled(name)
        api.export(f"{name}-now", name)
        checksum = api.release("v1", name).checksum
        api.export(f"{name}-v1", name, release="v1")
        api.release("v2", name, {"export.formats": "mcq"})
        return (
            files(f"{name}-now"),
            files(f"{name}-v1"),
            checksum,
            api.compare_releases("v1", "v2", workspace.root),
        )

    alone = results("one")
    in_processes()
    assert results("several") == alone and alone[-1].items.removed


def test_every_lost_result_is_counted_whichever_process_met_it(workspace, in_processes):
    in_processes()
    add_video(workspace, "v00000", made_with={"script": "setup"})
    workspace.write_bytes("videos/v00000/script.json", b'{"video_id": 1}')
    workspace.write_bytes("videos/v00004/questions.json", b'{"items": [{"id": "cut"}]}')
    with pytest.raises(UsageError, match=r"v00000 has lost a result, as have 1 more\. Its script\.json"):
        api.export("out")


def test_a_file_that_was_edited_by_hand_exports_the_same(workspace):
    api.export("before")
    stored = json.loads(workspace.read_bytes(path := "videos/v00000/questions.json"))
    stored["items"][0]["evidence"][0]["start_s"] = "2"
    workspace.write_bytes(path, json.dumps(stored, indent=2).encode())
    api.export("after")
    assert files("after") == files("before")


def test_our_export_reads_the_same_by_either_reader(workspace, monkeypatch):
    api.export("out")
    assert read_own_export(Path("out/qa.jsonl")) and not read_own_export(Path("out/streaming.jsonl"))
    quickly = question_sets.read_question_set("out")
    monkeypatch.setattr(question_sets, "read_own_export", lambda path: None)
    assert question_sets.read_question_set("out") == quickly


def test_a_spoilt_row_of_our_export_is_named(workspace):
    api.export("out")
    first, *others = map(json.loads, Path("out/qa.jsonl").read_bytes().splitlines())
    Path("spoilt.jsonl").write_bytes(b"".join(map(json_line, [first | {"answer_index": 7}, *others])))
    assert "row 1: answer_index 7 is not from 0 to 3" in api.audit("spoilt.jsonl").notes[0]
