import json

from click.testing import CliRunner

from cluereel.cli.main import main


def doctor(tmp_path, *words):
    result = CliRunner().invoke(main, ["doctor", "-w", str(tmp_path / "w"), "--json", *words])
    return result.exit_code, {check["check"]: check for check in json.loads(result.stdout)["checks"]}


def test_live_tries_every_role_and_leaves_nothing_behind(standin, tmp_path):
    nightly = ["--set", "filter.reject_subtitles=false", "--set", "spend.tier=batch"]
    status, checks = doctor(tmp_path, "--live", *nightly)
    assert status == 0 and list(checks)[-4:] == ["hear", "see", "write", "judge"]
    billed = standin.totals()
    assert {"SoundsReply", "VisualsReply", "FamiliesReply", "AnswersReply"} <= set(billed.by_title)
    assert billed.cost_usd < 0.05 and billed.files_stored == 0
    assert not list(tmp_path.iterdir())


def test_a_wrong_key_shows_only_when_live(standin, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "wrong")
    assert doctor(tmp_path, "--set", "filter.reject_subtitles=false")[0] == 0
    status, checks = doctor(tmp_path, "--live", "--set", "filter.reject_subtitles=false")
    assert status == 2 and "key" in checks["hear"]["reason"]


def test_each_missing_part_is_named(tmp_path):
    (tmp_path / "w").write_text("a file, not a folder")
    status, checks = doctor(tmp_path, "--models", "gemini", "--set", f"ocr.model_dir={tmp_path}")
    assert status == 2
    assert [name for name, check in checks.items() if check["outcome"] == "error"] == [
        "storage",
        "models",
        "ocr",
    ]
    assert "GEMINI_API_KEY" in checks["models"]["reason"] and "ocr.model_dir" in checks["ocr"]["reason"]
