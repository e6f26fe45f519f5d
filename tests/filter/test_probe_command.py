import json
import subprocess
import sys

from click.testing import CliRunner

from cluereel.cli.main import main
from tests.clips import make_clip

QUICK = ["--set", "filter.reject_subtitles=false", "--set", "filter.min_resolution=100"]


def test_one_bad_file_hides_no_other(tmp_path):
    good, small = (
        make_clip(tmp_path / "a.mp4", size=(320, 180)),
        make_clip(tmp_path / "b.mp4", seed=1, audio=False),
    )
    copy = make_clip(tmp_path / "c.mp4", size=(256, 144))
    (page := tmp_path / "d.mp4").write_text("<html>")
    result = CliRunner().invoke(main, ["probe", "--json", *QUICK, *map(str, (page, good, small, copy))])

    reports = json.loads(result.stdout)
    assert result.exit_code == 1
    assert [report["reasons"] for report in reports] == [[], [], ["resolution", "no_audio"], ["duplicate"]]
    assert "web page" in reports[0]["error"]
    expected = {
        "source": str(good),
        "duration_s": 6,
        "width": 320,
        "height": 180,
        "has_audio": True,
        "scenes": 2,
    }
    assert reports[1].items() >= {**expected, "hard_subtitles": None, "error": None}.items()


def test_without_weights_subtitles_are_unknown_and_not_absent(tmp_path):
    video = make_clip(tmp_path / "a.mp4")
    result = CliRunner().invoke(main, ["probe", str(video), "--set", f"ocr.model_dir={tmp_path}"])
    assert result.exit_code == 1
    for words in ("subtitles not checked", "160x90 has too few lines", "Point ocr.model_dir at"):
        assert words in result.stdout


def test_it_needs_no_prefect_and_leaves_no_workspace(tmp_path):
    make_clip(tmp_path / "a.mp4", size=(320, 180))
    program = "import sys; sys.modules['prefect'] = None; from cluereel.cli.main import main; main()"
    command = [sys.executable, "-c", program, "probe", "a.mp4", *QUICK]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.stdout.endswith("passes\n"), result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]
