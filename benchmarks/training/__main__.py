"""Trains and scores tiny Qwen-Omni models through the scripts in our exports, and checks the tensors.

    python -m benchmarks.training FOLDER --python PATH [--only ms-swift:qwen3 ...] [--unaided]

PATH is a Python 3.11 that has CPU builds of torch, torchvision, torchaudio and torchcodec, with ffmpeg beside
it. Each trainer gets an environment on top of it, from its export's requirements.txt. FOLDER keeps these and
the workspace between runs. A 3-minute and a 30-minute video go through the pipeline on the stand-in. One row
of each clip is then trained on or scored, with a muted twin of one, and every row's evidence is looked for in
its clip's tensors. `--unaided` runs the trainers without what the export adds to them, for comparison.
"""

import argparse
import json
import os
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import av
import yaml
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from cluereel import api
from cluereel.corpus.exporters import export
from cluereel.corpus.exporters.qwen_omni import MODELS, SYSTEM_PROMPT
from cluereel.flows.engine.server import prefect_api
from cluereel.schemas.settings.load import load_settings
from cluereel.store.workspace import Workspace
from tests.clips import run_ffmpeg
from tests.standin import StandIn

from . import clock
from .tensors import Observed

HERE = Path(__file__).resolve().parent
# Seconds, size and the clock's start. The first is large enough to meet each model's limit on pixels.
VIDEOS = {"3 minutes": (180, (640, 360), 1800), "30 minutes": (1800, (168, 96), 0)}
ROWS = {"llamafactory": "train.json", "ms-swift": "train.jsonl", "lmms-eval": "test.jsonl"}
# Sound and frames alternate every 2 s, and loaders take their last frame up to a frame's spacing late.
MOST_OUT_OF_STEP_S = 3
# What a CPU cannot do, and a step for every 4 rows.
ON_CPU = {
    "llamafactory": "deepspeed=null bf16=false use_cpu=true ddp_backend=gloo preprocessing_num_workers=2 "
    "dataloader_num_workers=1",
    "ms-swift": "--deepspeed= --torch_dtype float32 --bf16 false --fp16 false --use_cpu true "
    "--ddp_backend gloo --dataloader_num_workers 0 --add_version false",
    "lmms-eval": "",
}


def filled_workspace(folder):
    if not (location := folder / "workspace").exists():
        videos = [clock.make_video(folder / f"{name}.mp4", *shape) for name, shape in VIDEOS.items()]
        settings = {"models.preset": "gemini", "qa.mcq_share": 0.5, "spend.budget_usd": 100}
        with StandIn() as standin, prefect_api() as variables:
            os.environ.update(standin.env | variables)
            assert api.run(videos, location, settings).exit_status == 0
    return Workspace.open(location)


def environment(folder, python, requirements):
    if not (programs := folder / "bin").exists():
        subprocess.run([python, "-m", "venv", "--system-site-packages", folder], check=True)
        wanted = [line for line in requirements.read_text().splitlines() if line[0] != "#"]
        install = [programs / "python", "-m", "pip", "install", "-q", *set(wanted) - {"deepspeed"}]
        subprocess.run(install, check=True)
    path = os.pathsep.join(map(str, [programs, python.parent, os.environ["PATH"]]))
    one_process = {"NPROC_PER_NODE": "1", "OMP_NUM_THREADS": "1", "MASTER_ADDR": "127.0.0.1"}
    one_process["PYTHON_EXEC"] = str(programs / "python")  # `torchrun` belongs to the Python underneath.
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "cache"), "USE_HF": "1"}
    return os.environ | one_process | offline | {"PATH": path, "PYTHONPATH": str(HERE / "observer")}


def length_us(path):
    with av.open(str(path)) as video:
        return video.duration


def exported(workspace, trainer, out, most_clips):
    """Returns every row by its clip. The file keeps one for each clip, and gains the muted twin."""
    shutil.rmtree(out, ignore_errors=True)
    for record in workspace.records():
        workspace.save_record(
            record.model_copy(update={"split": "test" if trainer == "lmms-eval" else "train"})
        )
    summary = export(workspace, load_settings(overrides={"export.keep_all": True}), trainer, out)
    print(f"{trainer}: {summary.questions} rows, held back: {dict(summary.held_back)}", flush=True)
    text = (file := out / ROWS[trainer]).read_text(encoding="utf-8")
    clips = defaultdict(list)
    for row in json.loads(text) if file.suffix == ".json" else map(json.loads, text.splitlines()):
        clips[row.get("video") or row["videos"][0]].append(row)
    shortest = sorted(clips, key=lambda clip: length_us(out / clip))[:most_clips]
    clips, clip = {clip: clips[clip] for clip in shortest}, shortest[0]
    run_ffmpeg("-i", clip, "-c:v", "copy", "-af", "volume=0", "muted.mp4", cwd=out)
    twin = json.dumps(clips[clip][0]).replace(clip, "muted.mp4")
    for sound in clips[clip][0].get("audios", []):
        run_ffmpeg("-i", sound, "-af", "volume=0", "muted.wav", cwd=out)
        twin = twin.replace(sound, "muted.wav")
    kept = [*(json.dumps(rows[0]) for rows in clips.values()), twin]
    file.write_text(f"[{','.join(kept)}]" if file.suffix == ".json" else "\n".join(kept))
    return clips


def command(trainer, model, out, base, unaided):
    script, extra = ["sh", out / "configs" / f"{model.name}.sh"], ON_CPU[trainer].split()
    if trainer == "llamafactory":
        extra.append(f"model_name_or_path={base}")
        if unaided:
            config = yaml.safe_load((file := out / "configs" / f"{model.name}.yaml").read_text())
            config.pop("start_with_the_sh_file_beside_this_one", None)
            file.write_text(yaml.safe_dump(config))
            (out / "configs/qwen3_omni/sitecustomize.py").unlink(missing_ok=True)
    if trainer == "lmms-eval" and unaided:
        task = (out / "utils.py").read_text(encoding="utf-8")
        (out / "utils.py").write_text(task.partition("for name, sampling in")[0], encoding="utf-8")
    return script + extra


def trained_model(folder, trainer, model):
    """Where the trainer's script leaves a whole model."""
    found = (folder / trainer / "saves" / model.name).glob("merged" if "llama" in trainer else "checkpoint-*")
    return next(found, None)


def asked(row):
    return row.get("prompt") or row["messages"][0]["content"].replace("<video>", "").replace("<audio>", "")


def measure(workspace, clips, observed):
    """For each video, what reached the model, and the checks that failed."""
    items = {i.id: i for record in workspace.records() for i in workspace.questions(record.id).items}
    names = {record.id: Path(record.source.location).stem for record in workspace.records()}
    [muted] = [seen for seen in observed if seen.is_muted]
    found, failed = defaultdict(lambda: defaultdict(list)), set()
    for rows in clips.values():
        [seen] = [seen for seen in observed if seen is not muted and asked(rows[0]) in seen.text]
        ours = [items[row.get("id") or row["question_id"]] for row in rows]
        name = names[ours[0].video_id]
        covered = [all(seen.covers(proof, VIDEOS[name][2]) for proof in item.evidence) for item in ours]
        figures = {"sound_s": seen.sound_s, "frames": len(set(seen.frames_s)), "tokens": seen.tokens}
        figures |= {"pixels": seen.pixels, "out_of_step_s": seen.out_of_step_s()}
        for figure, value in (figures | {"rows": len(rows), "covered": sum(covered)}).items():
            found[name][figure].append(value)
        checks = {"evidence": all(covered), "in step": figures["out_of_step_s"] <= MOST_OUT_OF_STEP_S}
        checks["system prompt"] = seen.text.startswith(f"<|im_start|>system\n{SYSTEM_PROMPT}<|im_end|>")
        checks["no thinking"] = "<think>" not in seen.text
        if "messages" in rows[0]:
            answer = rows[0]["messages"][1]["content"]
            checks["loss on the answer"] = seen.trained_on.rstrip("\n") == f"{answer}<|im_end|>"
        if asked(rows[0]) in muted.text:
            checks["muting changes the sound alone"] = seen.changed_from(muted) == (1, 0)
        failed |= {check for check, passed in checks.items() if not passed}
    summed = ("sound_s", "frames", "rows", "covered")
    return {
        name: {"clips": len(figures["rows"])}
        | {key: round((sum if key in summed else max)(values), 1) for key, values in figures.items()}
        for name, figures in sorted(found.items())
    }, failed


def training_result(trained, base):
    """The optimiser's steps, and whether they moved the language model and nothing else."""
    state = next(file for f in (trained, trained.parent) if (file := f / "trainer_state.json").exists())
    before, after = (load_file(model / "model.safetensors") for model in (base, trained))
    moved = {name.split(".")[1] for name in before if (before[name] != after[name]).any()}
    steps = json.loads(state.read_text())["global_step"]
    wanted = {"model", "lm_head"} if steps > 1 else set()  # Warm-up begins at a learning rate of 0.
    return {"steps": steps}, set() if moved == wanted else {f"only the language model learns, not {moved}"}


def scoring_result(scores, clips):
    [file] = scores.glob("**/*results.json")
    metrics = {key.partition(",")[0] for key in json.loads(file.read_text())["results"]["cluereel_test"]}
    wanted = {"accuracy", "unclear"} | {f"accuracy_{rows[0]['task']}" for rows in clips.values()}
    return {"metrics": len(wanted & metrics)}, set() if wanted <= metrics else {"a score for each task"}


def run(folder, workspace, trainer, model, clips, env, unaided):
    base, place = folder / "models" / model.repository, folder / trainer
    if not base.exists():
        build = ["python", HERE / "tiny_models.py", folder / "models"]
        subprocess.run(build, env=env, check=True, capture_output=True)
    for old in ("observed", "saves", "scores"):
        shutil.rmtree(place / old / model.name, ignore_errors=True)
    (saved := place / "observed" / model.name).mkdir(parents=True)
    env = env | {"CLUEREEL_OBSERVED": str(saved)}
    # lmms-eval scores a fine-tune if there is one, unless $MODEL names another.
    tuned = trained_model(folder, "llamafactory", model) or trained_model(folder, "ms-swift", model)
    with (log := place / f"{model.name}.log").open("w") as output:
        done = subprocess.run(
            command(trainer, model, place / "export", base, unaided),
            env={"MODEL": str(tuned or base)} | env,
            cwd=folder / "models",  # Here the published names are the tiny models' paths.
            stdout=output,
            stderr=output,
            timeout=3600,
        )
    assert not done.returncode and any(saved.iterdir()), f"See {log}."
    tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
    figures, failed = measure(workspace, clips, [Observed(path, tokenizer) for path in saved.iterdir()])
    if trainer == "lmms-eval":
        more, also_failed = scoring_result(place / "scores" / model.name, clips)
    else:
        more, also_failed = training_result(trained_model(folder, trainer, model), base)
    print(json.dumps({f"{trainer} {model.name}": figures | more | {"failed": sorted(failed | also_failed)}}))
    return not failed | also_failed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--python", type=lambda text: Path(text).absolute(), required=True)
    parser.add_argument("--only", nargs="+", default=[""], help="Beginnings of TRAINER:MODEL.")
    parser.add_argument("--clips", type=int, help="Only this many, the shortest.")
    parser.add_argument("--unaided", action="store_true")
    given = parser.parse_args()
    (folder := given.folder).mkdir(exist_ok=True)
    workspace, passed = filled_workspace(folder), []
    for trainer in ROWS:
        if models := [m for m in MODELS if f"{trainer}:{m.name}".startswith(tuple(given.only))]:
            clips = exported(workspace, trainer, out := folder / trainer / "export", given.clips)
            env = environment(folder / trainer / "venv", given.python, out / "configs/requirements.txt")
            passed += [run(folder, workspace, trainer, model, clips, env, given.unaided) for model in models]
    raise SystemExit(not (passed and all(passed)))


if __name__ == "__main__":
    main()
