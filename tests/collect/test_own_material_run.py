"""Subtitles and metadata through the command line, against the stand-in."""

import json
import shutil
from pathlib import Path

import pytest

from cluereel.store.workspace import Workspace
from cluereel.text.script_text import as_webvtt
from tests.shared import SAMPLE

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("prefect_server")]
RUN = ["run", "films", "--until", "script"]


def the_video(location):
    workspace = Workspace.open(location)
    (record,) = workspace.records()
    return record, workspace.script(record.id)


def test_subtitles_correct_a_new_script_and_leave_a_finished_one(standin, cluereel):
    Path("films").mkdir()
    shutil.copy(SAMPLE, "films/talk.mp4")
    cluereel(*RUN)
    _, plain = the_video("workspace")
    corrected = plain.model_copy(deep=True)
    line = max(corrected.lines, key=lambda line: len(line.text.split()))
    first, _, *rest = line.text.split()
    line.text = " ".join([first, "Zanzibar", *rest])
    Path("films/talk.en.vtt").write_text(as_webvtt(corrected))
    Path("films/talk.info.json").write_text(json.dumps({"title": "A talk", "license": "CC BY 4.0"}))

    paid = standin.totals().requests
    cluereel(*RUN)
    cluereel(*RUN, "--set", "qa.per_video=3")
    record, script = the_video("workspace")
    assert (standin.totals().requests, script) == (paid, plain)
    assert (record.source.title, record.source.licence) == ("A talk", "CC BY 4.0")

    Path("films/talk.en.vtt").rename("talk.en.vtt")
    cluereel("import", "vtt", "talk.en.vtt", "--videos", "films", "-w", "second")
    cluereel(*RUN, "-w", "second")
    record, script = the_video("second")
    assert "corrected 1 word" in record.notes[0]
    assert sum("Zanzibar" in line.text for line in script.lines) == 1
    assert [(a.start_s, a.end_s) for a in script.lines] == [(a.start_s, a.end_s) for a in plain.lines]
