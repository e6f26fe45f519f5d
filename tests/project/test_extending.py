"""The examples of docs/extending.md, built into a wheel, installed and used as a user would."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.clips import make_clip, run_ffmpeg
from tests.project.pages import blocks
from tests.shared import ROOT, SAMPLE

PAGE = ROOT / "docs" / "extending.md"
SMALL = ("--set", "filter.min_resolution=0", "--set", "filter.reject_subtitles=false")
FAULTY = """
from cluereel.models.backend import Backend

def crashes(*_):
    return 1 / 0

def says_yes(*_):
    return True

class Crashes(Backend):
    defaults = {"name": "m", "input_usd": 0, "output_usd": 0}

    async def generate(self, request):
        return {}["reply"]
"""
# It passes the prompt on to the stand-in, whose replies fit any of our schemas.
PROGRAM = """#!{python}
import json, sys, urllib.request
asked = json.load(sys.stdin)
body = {{
    "model": "served-model",
    "messages": [{{"role": "user", "content": asked["prompt"]}}],
    "response_format": {{"type": "json_schema", "json_schema": {{"name": "r", "schema": asked["schema"]}}}},
}}
url, headers = "{url}/v1/chat/completions", {{"Content-Type": "application/json"}}
reply = urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers))
print(json.load(reply)["choices"][0]["message"]["content"])
"""


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The folder into which the page's package is installed."""
    project, site = tmp_path_factory.mktemp("my-extensions"), tmp_path_factory.mktemp("site")
    (project / "pyproject.toml").write_text("\n".join(blocks(PAGE, "toml")))
    (project / "my_extensions").mkdir()
    for code in blocks(PAGE, "python"):
        (project / re.match(r"# (\S+)", code)[1]).write_text(code)
    pip = ["uv", "pip", "install", "--python", sys.executable] if shutil.which("uv") else None
    pip = pip or [sys.executable, "-m", "pip", "install"]
    subprocess.run([*pip, "--quiet", "--target", site, project], check=True, timeout=300)
    return site


def command_line(site, folder):
    """A new process each time, since entry points are read once."""

    def invoke(*words, status=0):
        command = [sys.executable, "-c", "from cluereel.cli.main import main; main()", *map(str, words)]
        env = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=300)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
        return json.loads(done.stdout) if "--json" in words and done.stdout else done.stdout + done.stderr

    return invoke


@pytest.fixture
def extended(examples, tmp_path):
    return command_line(examples, tmp_path)


@pytest.fixture
def faulty(tmp_path):
    """Installs one entry point of a faulty package, and gives the command line."""

    def install(group, entry):
        (info := tmp_path / "site" / "faulty-0.3.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 0.3\n")
        (info / "entry_points.txt").write_text(f"[cluereel.{group}]\n{entry}\n")
        (tmp_path / "site" / "faulty.py").write_text(FAULTY)
        return command_line(tmp_path / "site", tmp_path)

    return install


@pytest.fixture(scope="module")
def dark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dark")
    run_ffmpeg("-i", make_clip(folder / "lit.mp4", 9, seed=1), "-vf", "lutyuv=y=val/8", folder / "dark.mp4")
    return folder / "dark.mp4"


def test_probe_applies_an_installed_filter_and_doctor_lists_it(extended, dark):
    lenient = (*SMALL, "--set", "filter.min_motion=0")
    reports = extended("probe", dark, SAMPLE, *lenient, "--json")
    assert [report["reasons"] for report in reports] == [["too_dark"], []]
    listed = extended("doctor", *SMALL)
    assert "filter `too_dark` (my-extensions 1.0)" in listed and "back end `program`" in listed


@pytest.mark.slow
def test_a_run_and_an_export_use_the_examples(extended, dark, standin, prefect_server, tmp_path, monkeypatch):
    run = ("run", dark, SAMPLE, "--filter", *SMALL, "--set", "filter.min_motion=0")
    run += ("--set", "qa.per_video=4", "--set", "checks.media_share=0", "--set", "split.test_share=0")
    run += ("--set", "models.judge.backend=Program")
    assert "Set MY_PROGRAM" in extended(*run, status=2)

    (program := tmp_path / "program").write_text(PROGRAM.format(python=sys.executable, url=standin.url))
    program.chmod(0o755)
    monkeypatch.setenv("MY_PROGRAM", str(program))
    extended(*run)
    videos = extended("status", "--json")["videos"]
    assert {video["state"]: video["reasons"] for video in videos} == {"rejected": ["too_dark"], "done": []}
    replies = [json.loads(path.read_text()) for path in tmp_path.glob("workspace/videos/*/replies/*.json")]
    assert {reply["stage"][:6] for reply in replies if reply["model"] == "my-model"} == {"check/"}
    [script] = (json.loads(path.read_text()) for path in tmp_path.glob("workspace/videos/*/script.json"))
    assert script["summary"].startswith("Title: sample. ")
    [questions] = (
        json.loads(path.read_text()) for path in tmp_path.glob("workspace/videos/*/questions.json")
    )
    accepted = [item for item in questions["items"] if item["state"] == "accepted"]
    assert accepted and all("no_brands" in [check["check"] for check in item["checks"]] for item in accepted)

    summary = extended("export", "--format", "pairs", "--out", "out", "--json")
    rows = [json.loads(line) for line in (tmp_path / "out" / "train.jsonl").read_text().splitlines()]
    assert len(rows) == summary["questions"] > 0
    assert rows[0].keys() == {"video", "prompt", "completion"}


def test_the_speech_filter_rejects_an_advert(examples, tmp_path):
    code = """
import asyncio, contextlib, sys
from pathlib import Path
from cluereel.schemas.script import Line, Transcript
from cluereel.tasks.filter.measure import measure
from cluereel.tasks.filter.screen import screen_speech
from tests.clips import make_clip
from tests.factories import open_job

async def main(folder):
    async with open_job(folder / "workspace") as job:
        await measure(job, lambda: contextlib.nullcontext(make_clip(folder / "clip.mp4", 6)))
        for word in ("sponsored", "inspired"):
            line = Line(id="L1", start_s=0, end_s=5, text=f"This film is {word} by the people of the town.")
            verdicts = await screen_speech(job, Transcript(language="en", lines=[line]))
            print([verdict.check for verdict in verdicts if verdict.outcome != "pass"])

asyncio.run(main(Path(sys.argv[1])))
"""
    env = os.environ | {"PYTHONPATH": str(examples)}
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path], cwd=ROOT, env=env, text=True)
    assert printed.splitlines() == ["['advert']", "[]"]


@pytest.mark.parametrize(
    ("entry", "status", "cause"),
    [
        ("mine = faulty:crashes", 1, "failed: ZeroDivisionError"),
        ("mine = faulty:says_yes", 1, "must return a Verdict, not bool"),
        ("mine = faulty:misspelt", 2, "cannot be loaded: AttributeError"),
        ("mine = faulty", 2, "neither a function nor a class"),
        ("static = faulty:crashes", 2, "name that is taken"),
    ],
)
def test_a_broken_filter_is_named(faulty, dark, entry, status, cause):
    said = faulty("filters", entry)("probe", dark, *SMALL, status=status)
    assert f"filter `{entry.split()[0]}` (faulty 0.3)" in said and cause in said


@pytest.mark.parametrize("group", ["filters", "speech_filters", "checks", "enrichers"])
def test_a_run_does_not_start_with_a_broken_stage(faulty, standin, tmp_path, group):
    assert "`mine` (faulty 0.3) cannot be loaded" in faulty(group, "mine = gone:f")("run", SAMPLE, status=2)
    assert not (tmp_path / "workspace").exists()


def test_a_broken_exporter_is_named_and_leaves_nothing(faulty, tmp_path):
    shutil.copytree(ROOT / "tests/job/workspaces/format-1", tmp_path / "workspace")
    cluereel = faulty("exporters", "mine = faulty:crashes")
    assert "`mine` (faulty 0.3) failed" in cluereel("export", "--format", "mine", "--out", "out", status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["site", "workspace"]
    cluereel("export", "--out", "out")


@pytest.mark.parametrize(
    ("target", "cause"), [("Crashes", "failed: KeyError"), ("crashes", "must subclass cluereel.models")]
)
def test_a_broken_back_end_is_named(faulty, target, cause):
    cluereel = faulty("backends", f"mine = faulty:{target}")
    said = cluereel("doctor", "--live", *SMALL, "--set", "models.preset=mine", status=2)
    assert f"back end `mine` (faulty 0.3) {cause}" in said
