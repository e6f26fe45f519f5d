"""The real OCR models on real and generated video."""

import io
import json
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from cluereel.cli.main import main
from cluereel.tasks.filter.screen import screen_picture
from tests import ocr_weights
from tests.clips import make_clip
from tests.factories import open_job
from tests.filter.test_screen import Fetch
from tests.overlays import decoys
from tests.overlays.canvas import FAMILIES, Canvas
from tests.overlays.subtitles import subtitles
from tests.shared import shared

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model_dir(tmp_path_factory):
    return str(ocr_weights.fill(tmp_path_factory.mktemp("ocr")))


def burn(folder, name, draw, size=(640, 360)):
    canvas = Canvas(*size, 6, FAMILIES["tuning"], Random(1))
    draw(canvas)
    return canvas.burn(make_clip(folder / "ground.mp4", fps=4), folder / f"{name}.mp4")


def probe(model_dir, *arguments):
    result = CliRunner().invoke(
        main, ["probe", "--json", "--set", f"ocr.model_dir={model_dir}", *map(str, arguments)]
    )
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_the_real_pair_and_a_running_timecode(model_dir, tmp_path):
    names = ["w3c_keyboard_hardsub.mp4", "w3c_keyboard_clean.mp4", "timecode_voice.mp4"]
    reports = probe(model_dir, "--frames", tmp_path, *(shared(f"videos/{name}") for name in names))
    assert [report["hard_subtitles"] for report in reports] == [True, False, False]
    assert [report["reasons"] for report in reports] == [["hard_subtitles"], [], ["static"]]
    assert len(list(tmp_path.glob("w3c_keyboard_hardsub-*.jpg"))) == 1


def test_generated_subtitles_and_decoys(model_dir, tmp_path):
    others = [decoys.banner, decoys.name_captions, decoys.slides, decoys.chat]
    videos = [
        burn(tmp_path, "cyrillic", lambda canvas: subtitles(canvas, "ru", "outline", "whole")),
        burn(tmp_path, "upright", lambda canvas: subtitles(canvas, "en", "box", "whole"), (360, 640)),
        *(burn(tmp_path, decoy.__name__, decoy) for decoy in others),
    ]
    assert [report["hard_subtitles"] for report in probe(model_dir, *videos)] == [True] * 2 + [False] * 4


async def test_a_rejection_keeps_the_frame_that_proves_it(model_dir, tmp_path):
    video = burn(tmp_path, "a", lambda canvas: subtitles(canvas, "en", "outline", "whole"))
    async with open_job(
        tmp_path / "workspace", {"filter.min_resolution": 0, "ocr.model_dir": model_dir}
    ) as job:
        verdict = (await screen_picture(job, Fetch(video)))[-1]
        assert (verdict.check, verdict.outcome) == ("hard_subtitles", "reject")
        assert verdict.value >= verdict.threshold
        frame = np.array(Image.open(io.BytesIO(job.workspace.read_bytes(verdict.proof["frame"]))), int)
        line = verdict.proof["lines"][0]
        top, left, right = round(line["top"] * 360), round(line["left"] * 640), round(line["right"] * 640)
        above = frame[top - 4 : top + 1, left:right]
        assert (above[..., 0] - above[..., 1]).mean(axis=1).max() > 80  # A red outline.

        job.settings.ocr = job.settings.ocr.model_copy(update={"model_dir": "nowhere"})
        assert (await screen_picture(job, Fetch(video)))[-1] == verdict  # From the stored evidence.
