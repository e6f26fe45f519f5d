"""The scripts in an export, run with programs that only record how they were called.

benchmarks/training runs them with the real trainers.
"""

import json
import os
import re
import runpy
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml

from cluereel.corpus.dataset.splits import read_sides
from cluereel.corpus.exporters import export
from cluereel.schemas.errors import UsageError
from cluereel.schemas.settings.load import load_settings
from tests.corpus.test_export_formats import filled, lines

RECORDER = f"""#!{sys.executable}
import json, os, sys
with open(os.environ["CALLS"], "a") as calls:
    print(json.dumps({{"words": sys.argv, "env": dict(os.environ), "cwd": os.getcwd()}}), file=calls)
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return filled(tmp_path_factory.mktemp("source"))


@pytest.fixture
def exported(workspace, tmp_path):
    def run(format, **overrides):
        settings = load_settings(overrides={"export.keep_all": True, "export.subsets": "6", **overrides})
        export(workspace, settings, format, out := tmp_path / "my export")
        return out

    return run


@pytest.fixture
def sh(tmp_path):
    """Runs a script from another folder, and returns its calls."""

    def run(script, *words, recorded, **env):
        (programs := tmp_path / "bin").mkdir(exist_ok=True)
        for name in recorded:
            (programs / name).write_text(RECORDER)
            (programs / name).chmod(0o755)
        (calls := tmp_path / "calls").write_text("")
        path = os.pathsep.join([str(programs), os.path.dirname(sys.executable), os.defpath])
        env = {"PATH": path, "CALLS": str(calls), **env}
        subprocess.run(["sh", script, *words], cwd=tmp_path, env=env, check=True, capture_output=True)
        return [SimpleNamespace(**call) for call in lines(calls)]

    return run


def after(flag, call):
    return call.words[call.words.index(flag) + 1]


@pytest.mark.parametrize(("suffix", "dataset"), [("", "cluereel_train"), ("_6", "cluereel_train_6")])
@pytest.mark.parametrize(
    ("model", "template"), [("qwen2_5_omni_7b", "qwen2_omni"), ("qwen3_omni_30b", "qwen3_omni_nothink")]
)
def test_llamafactory_trains_each_subset_and_then_merges(exported, sh, model, template, suffix, dataset):
    out = exported("llamafactory")
    train, merge = sh(out / f"configs/{model}{suffix}.sh", "seed=1", recorded=["llamafactory-cli", "python"])
    assert (train.cwd, train.env["FORCE_TORCHRUN"]) == (str(out), "1")
    assert train.words[2:] == merge.words[2:] == [f"configs/{model}{suffix}.yaml", "seed=1"]
    config = yaml.safe_load((out / train.words[2]).read_text())
    assert (config["template"], config["dataset"]) == (template, dataset)
    assert config["default_system"].startswith("You are Qwen") and config["output_dir"].endswith(
        model + suffix
    )
    # The key that LLaMA-Factory refuses goes with the plugin that removes it.
    guards = [key for key in config if key.startswith("start_with")]
    assert bool(guards) == ("PYTHONPATH" in train.env) == ("qwen3" in model)
    for guard in guards:
        assert f'"{guard}"' in (out / train.env["PYTHONPATH"] / "sitecustomize.py").read_text()
    for file in out.glob("configs/**/*.py"):
        compile(file.read_text(), file, "exec")


def swift_installed(folder, version):
    (record := folder / f"ms_swift-{version}.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: ms-swift\nVersion: {version}\n")
    return str(folder)


def test_ms_swift_gets_sound_and_the_limits_that_rows_were_held_to(exported, sh, tmp_path):
    out = exported("ms-swift", **{"export.max_frames": 400, "export.max_tokens": 90_000})
    script = out / "configs/qwen3_omni_30b_6.sh"
    [call] = sh(script, recorded=["swift"], PYTHONPATH=swift_installed(tmp_path, "4.10.0"))
    assert (after("--dataset", call), after("--max_length", call)) == (str(out / "train_6.jsonl"), "90000")
    assert (call.env["USE_AUDIO_IN_VIDEO"], call.env["FPS_MAX_FRAMES"]) == ("true", "400")


def test_an_ms_swift_that_ignores_the_frame_rate_is_refused(exported, sh, tmp_path):
    script = exported("ms-swift") / "configs/qwen2_5_omni_7b.sh"
    with pytest.raises(subprocess.CalledProcessError) as refused:
        sh(script, recorded=["swift"], PYTHONPATH=swift_installed(tmp_path, "4.5.3"))
    assert b"ms-swift>=4.6" in refused.value.stderr


def test_vita_finds_the_export_in_an_untouched_checkout(exported, sh, tmp_path):
    out = exported("vita")
    (tmp_path / "vita/train").mkdir(parents=True)
    (tmp_path / "vita/constants.py").write_text("MAX_IMAGE_LENGTH = 8")
    (tmp_path / "vita/config.py").write_text("AudioFolder, FolderDict, DataConfig = '', {}, {}")
    (tmp_path / "vita/train/train.py").write_text(
        "import json, sys\nfrom vita.config import *\nfrom vita.constants import *\n"
        "print(json.dumps([AudioFolder, DataConfig[sys.argv[2]], MAX_IMAGE_LENGTH]))"
    )
    [call] = sh(out / "configs/vita_1_5_6.sh", recorded=["torchrun"], MODEL="m", VISION_TOWER="v")
    found = subprocess.check_output([sys.executable, *call.words[3:]], cwd=call.cwd, env=call.env)
    assert json.loads(found) == [str(out), [{"chat_path": str(out / "train_6.json")}], 16]


def test_lmms_eval_is_given_the_class_that_hears_and_a_metric_for_each_task(exported, sh):
    out = exported("lmms-eval")
    [call] = sh(out / "configs/qwen3_omni_30b.sh", recorded=["lmms-eval", "ffmpeg"], MODEL="tuned")
    assert "--force_simple" in call.words and after("--model_args", call).startswith("pretrained=tuned,")
    metrics = re.findall(r'metric: "accuracy_(\w+)"', (out / f"{after('--tasks', call)}.yaml").read_text())
    assert metrics == sorted({row["task"] for row in lines(out / "test.jsonl")})


def test_the_lmms_eval_task_refuses_the_class_that_drops_the_sound(exported, monkeypatch):
    monkeypatch.setitem(sys.modules, "lmms_eval.models.chat.qwen2_5_omni", SimpleNamespace())
    with pytest.raises(SystemExit, match="--force_simple"):
        runpy.run_path(str(exported("lmms-eval") / "utils.py"))


def test_the_lmms_eval_task_samples_as_in_training_and_scores_no_error(exported, monkeypatch):
    class Processor:
        def __call__(self, **options):
            return options

    class Model:
        def generate(self):
            raise MemoryError

    simple = SimpleNamespace(process_mm_info=lambda messages, **_: messages, Qwen3OmniMoeProcessor=Processor)
    simple.Qwen3OmniMoeForConditionalGeneration = Model
    monkeypatch.setitem(sys.modules, "lmms_eval.models.simple.qwen3_omni", simple)
    runpy.run_path(str(exported("lmms-eval") / "utils.py"))
    [message] = simple.process_mm_info([{"content": [{"type": "video"}]}])
    assert (message["content"][0]["fps"], message["content"][0]["max_frames"]) == (1, 150)
    assert Processor()(videos=[range(150)], audio=[range(200 * 16_000)])["fps"] == 0.75
    with pytest.raises(SystemExit, match="no score: MemoryError"):
        Model().generate()


def test_training_questions_are_never_the_benchmark(exported, workspace):
    read_sides(workspace, load_settings(overrides={"split.test_share": 0})).redraw()
    with pytest.raises(UsageError, match=r"split\.redraw=true"):
        exported("lmms-eval")
