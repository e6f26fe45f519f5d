"""Licences, credits, and the figures that describe a dataset."""

import json
from collections import Counter
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

import pytest

from cluereel.corpus.dataset.licences import sharing
from cluereel.corpus.scoring.senses import save_sense_scores
from cluereel.corpus.stats import distribution
from cluereel.schemas.evaluation import Group, Score, SenseScores
from cluereel.store.workspace import Workspace
from tests.clips import make_clip
from tests.corpus.workspaces import add_video, make_item, usual_items

LICENCES = {
    "allowed": [
        "CC BY 4.0",
        "cc-by-nc-sa-3.0",
        "Creative Commons Attribution license (reuse allowed)",
        "CC0",
    ],
    "unchanged": ["CC BY-ND 4.0", "https://creativecommons.org/licenses/by-nc-nd/4.0/"],
    "forbidden": [
        "ALL RIGHTS RESERVED.",
        "Standard YouTube License",
        "© 2024 Acme",
        "CC BY, do not distribute",
    ],
    "unrecognised": ["Acme stock licence"],
    "unstated": [None, "N/A", "Unknown"],
}


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path / "workspace", create=True)


def add(workspace, video_id, items=None, file=None, split="train", **facts):
    record = add_video(workspace, video_id, items or usual_items(video_id, 4), file=file, split=split)
    record.source = record.source.model_copy(update={"title": video_id, **facts})
    workspace.save_record(record)


def measure_senses(workspace):
    def score(right):
        share = right / 100
        counts = {"right": right, "wrong": 100 - right, "unclear": 0, "failed": 0, "pending": 0}
        return Score(questions=100, **counts, accuracy=share, interval=(share - 0.08, share + 0.08))

    modes = {"blind": score(24), "audio": score(31), "visual": score(35), "both": score(88)}
    group = Group(questions=100, chance=0.25, modes=modes)
    scores = SenseScores(model="outsider", given="videos", date=date(2027, 1, 2), by_format={"mcq": group})
    assert save_sense_scores(workspace, scores)


@pytest.mark.parametrize("kind", LICENCES)
def test_a_licence_is_read_in_any_spelling(kind):
    assert {sharing(licence) for licence in LICENCES[kind]} == {kind}


def test_a_folder_for_publishing_holds_no_restricted_video_unless_asked(cluereel, workspace, tmp_path):
    clip = make_clip(tmp_path / "a.mp4", 2)
    add(workspace, "open", file=clip, licence="CC BY-SA 4.0", channel="Ann")
    add(workspace, "closed", file=clip, licence="All rights reserved")
    add(workspace, "nameless", file=clip, licence="CC-BY")
    said = cluereel("export", "--format", "hf", "--out", "out")
    assert "--restricted-videos" in said and "no author, such as 'nameless'" in said
    assert {path.stem for path in Path("out/videos").iterdir()} == {"open", "nameless"}
    assert "The files of 1 videos are not included" in Path("out/README.md").read_text()
    credit = 'open: "open" by Ann, CC BY-SA 4.0 (https://creativecommons.org/licenses/by-sa/4.0/)'
    assert credit in Path("out/CREDITS.txt").read_text()

    cluereel("export", "--format", "hf", "--out", "all", "--restricted-videos")
    assert len(list(Path("all/videos").iterdir())) == 3
    assert "Do not publish" in cluereel("export", "--format", "webdataset", "--out", "shards")
    assert credit in Path("shards/CREDITS.txt").read_text()


def test_a_release_publishes_no_file_whose_licence_has_since_been_restricted(cluereel, workspace, tmp_path):
    clip = make_clip(tmp_path / "a.mp4", 2)
    for name in ("open", "closed"):
        add(workspace, name, file=clip, licence="CC0")
    cluereel("release", "v1")
    add(workspace, "closed", file=clip, licence="All rights reserved")
    said = cluereel("export", "--release", "v1", "--format", "hf", "--out", "out")
    assert "'closed' (All rights reserved)" in said
    assert {path.stem for path in Path("out/videos").iterdir()} == {"open"}
    cluereel("export", "--release", "v1", "--format", "hf", "--out", "all", "--restricted-videos")
    assert {path.stem for path in Path("all/videos").iterdir()} == {"open", "closed"}


def test_a_release_names_a_video_that_has_since_been_blocked(cluereel, workspace):
    for name in ("kept", "benchmark"):
        add(workspace, name)
    cluereel("release", "v1")
    Path("blocked.txt").write_text("benchmark\n")
    cluereel("export", "--out", "now", "--set", "filter.blocklist=blocked.txt")
    said = cluereel("export", "--release", "v1", "--out", "out")
    assert "1 videos that the blocklist now rejects, such as benchmark" in said


def test_a_secret_that_an_earlier_release_stored_is_not_exported(cluereel, workspace):
    add(workspace, "web", kind="url", location="https://h.example/9f86d081884c/talk.mp4?h=s3cr3t")
    cluereel("export", "--out", "out")
    assert (
        json.loads(Path("out/scripts.jsonl").read_text())["url"]
        == "https://h.example/HIDDEN/talk.mp4?h=HIDDEN"
    )


def test_a_distribution_has_exact_figures_and_loses_no_value():
    found = distribution(Counter([1, 2, 3, 4, 5, 6, 7, 8, 9, 30]))
    assert (found.count, found.mean, found.median, found.p90, found.max) == (10, 7.5, 5.5, 9, 30)
    assert found.bins == {"1–5": 5, "6–10": 4, "11–15": 0, "16–20": 0, "21–25": 0, "26–30": 1}


def test_stats_describe_what_an_export_holds(cluereel, workspace):
    old = make_item("b", 9, "summarization", "open", question="Why does she leave?", answer="It rains.")
    old.checks[0].proof = {"looks": 1}
    add(workspace, "a", category="News <b>&")
    add(workspace, "b", [old], split="test", category="news <b>&")
    stats = cluereel("stats", "--json", "--out", "figures")
    assert stats["questions"] == cluereel("export", "--out", "out", "--json")["questions"] == 5
    assert stats["categories"] == {"News <b>&": {"videos": 2, "questions": 5}}
    assert stats["splits"]["test"] == {"videos": 1, "questions": 1}
    assert (
        stats["question_words"]["min"],
        stats["answer_words"]["min"],
        stats["option_words"]["median"],
    ) == (4, 2, 9)
    assert (stats["duration_s"]["median"], stats["evidence_span_s"]["max"], stats["passed_old_gate"]) == (
        90,
        73,
        1,
    )
    assert "News <b>&" in "".join(ElementTree.parse("figures/categories.svg").getroot().itertext())
    assert {path.name for path in Path("figures").iterdir()} == {"stats.json", *stats["plots"]}
    said = cluereel("stats")
    assert "No figure was measured" in said and "1 items passed only the weaker gate" in said


def test_a_release_and_its_card_keep_the_single_sense_figures_of_their_time(cluereel, workspace):
    add(workspace, "a")
    cluereel("release", "unmeasured")
    measure_senses(workspace)
    cluereel("release", "measured")
    add(workspace, "b")
    for release, figures in (("unmeasured", "No figure was measured"), ("measured", "31.0 (23-39)")):
        assert figures in cluereel("stats", "--release", release)
        cluereel("export", "--format", "hf", "--videos", "none", "--release", release, "--out", release)
        assert figures in Path(release, "README.md").read_text()
    assert Path("measured/stats/single_sense.svg").exists()
    assert [cluereel("stats", "--json", *more)["videos"] for more in ((), ("--release", "measured"))] == [
        2,
        1,
    ]


def test_stats_of_an_empty_workspace(cluereel, workspace):
    assert "Videos: 0" in cluereel("stats", "--out", "figures")
