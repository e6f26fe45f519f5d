import json
import random
import subprocess
import sys

import pytest

from cluereel.corpus.clip_names import videos_meant
from cluereel.corpus.dataset.selection import Dataset
from cluereel.corpus.exporters.videos import Clip
from cluereel.corpus.scoring.audit import audit
from cluereel.corpus.scoring.intervals import paired_difference, wilson
from cluereel.schemas.evaluation import Question, QuestionFile
from cluereel.schemas.script import Episode
from cluereel.schemas.settings.load import load_settings
from cluereel.tasks.evaluate import judge_audit
from cluereel.tasks.evaluate.script_audit import ScriptAudit
from tests.corpus.workspaces import fill_workspace
from tests.shared import shared


def asked(text, options, right, task=""):
    return Question(text, text, options[right], options, right, task)


def test_figures_worked_by_hand_with_ties_sharing_credit():
    report = audit(
        QuestionFile(
            "set",
            [
                asked("Which red thing?", ["red kite", "tin drum", "hat", "cup"], 0, "colour"),
                asked("Which one?", ["longer", "short"], 0, "size"),
                asked("Who is it?", ["old cat", "old dog", "wet dog", "an ox"], 1, "size"),
                Question("open", "Why?", "Because."),
            ],
        )
    )
    assert (report.questions, report.open_questions, report.positions) == (3, 1, {"A": 2, "B": 1})
    assert report.chance == pytest.approx((1 / 4 + 1 / 2 + 1 / 4) / 3)
    assert report.longest_option == pytest.approx((1 / 2 + 1 + 1 / 3) / 3)
    assert report.word_overlap == pytest.approx((1 + 1 / 2 + 1 / 4) / 3)
    assert report.typical_option == pytest.approx((1 / 4 + 1 / 2 + 1) / 3)
    assert (report.shortest_option, report.best_position, report.by_task["size"].best_position) == (
        0,
        2 / 3,
        0.5,
    )


def test_only_a_planted_shortcut_is_flagged():
    draws = random.Random(1)
    rights = [2 if n % 4 == 0 else draws.randrange(4) for n in range(400)]
    questions = [asked(f"Q{n}", ["w", "x", "y", "z"], right) for n, right in enumerate(rights)]
    assert audit(QuestionFile("set", questions)).above_chance == ["best_position"]


def test_wilson_matches_published_values():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_the_paired_interval_covers_the_truth_95_times_in_100():
    draws, covered = random.Random(0), 0
    for _ in range(1000):
        first = [draws.random() < 0.6 for _ in range(60)]
        found = paired_difference(first, [draws.random() < (0.7 if right else 0.2) for right in first])
        covered += found.low <= 0.6 - 0.5 <= found.high
    assert 930 <= covered <= 975


def test_the_command_needs_no_prefect_and_no_workspace(tmp_path):
    path = shared("annotations/daily_omni/qa.json")
    code = "import sys; sys.modules['prefect'] = None; from cluereel.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "audit", path, "--json"],
        cwd=tmp_path,
        capture_output=True,
        check=True,
        timeout=120,
    )
    report, answers = json.loads(done.stdout), [row["Answer"] for row in json.loads(path.read_text())]
    assert (report["questions"], report["chance"]) == (len(answers), 0.25)
    assert report["best_position"] == max(map(answers.count, "ABCD")) / len(answers)
    assert not list(tmp_path.iterdir())


def test_a_clip_is_traced_to_its_video_and_to_no_other():
    episode = Clip.cut("youtube-a_b", Episode(number=2, start_s=112, end_s=230.4))
    assert all("youtube-a_b" in videos_meant(name) for name in (episode.video, episode.sound, "youtube-a_b"))
    assert "youtube-a" not in videos_meant(Clip.cut("youtube-a_b").video)


@pytest.mark.parametrize("model", ["maker", "outsider"])
def test_an_audit_with_a_model_reads_the_dataset_once(tmp_path, monkeypatch, model):
    workspace, opened, read = fill_workspace(tmp_path, 2), [], Dataset._read
    monkeypatch.setattr(Dataset, "_read", lambda dataset: opened.append(dataset) or read(dataset))
    monkeypatch.setattr(judge_audit, "participants", lambda workspace: {"maker"})
    judge = {"backend": "gemini", "name": model, "input_usd": 1, "output_usd": 1}
    settings = load_settings(overrides={"models.preset": "gemini", "models.judge": judge})
    asking = judge_audit.JudgeAudit(None, workspace, settings).asking
    assert len(opened) == 1 and isinstance(asking, ScriptAudit) == (model == "outsider")
