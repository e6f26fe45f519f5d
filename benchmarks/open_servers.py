"""`write` and `judge` on real llama.cpp and Ollama servers, for one short imported script.

    python -m benchmarks.open_servers MODEL.gguf --llama-server PATH --ollama PATH [--steps STEP ...]

`cramped` starts a server with too small a context, for a model that neither sees nor hears. `doctor --live`
must report both, and a run must stop with the remedy. `run` has one family of questions written and gated.
A small model may write nothing that is valid, so `planted` puts two poor questions of ours through the gate.
The model must take ChatML, as SmolLM2 does. A server has one thread, and at most `--cpu-s` for a step.
"""

import argparse
import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from cluereel.schemas.questions import Evidence, Item
from cluereel.schemas.settings.load import load_settings
from cluereel.store.workspace import Workspace
from cluereel.tasks.check.gate import gate
from cluereel.tasks.job import Job
from cluereel.tasks.runtime import open_runtime
from tests.ops.rig import CLUEREEL, flags, free_port, running, wait_until

MODEL = "benchmark"
ROLES = ("hear", "see", "write", "judge")
CRAMPED_TOKENS, CONTEXT_TOKENS = 768, 4096
CHATML = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
)
SETTINGS = {"qa.per_video": 1, "qa.tasks": "fine_grained_perception", "prompts.attempts": 1}
SETTINGS |= {"checks.repair_rounds": 0, "checks.top_up_rounds": 0, "checks.staggered": True}
# The command, planning as if every draft passed: it asks for one family, in at most 1,000 tokens.
ONE_FAMILY = "from cluereel.tasks.qa import plan; plan.YIELD = 1; from cluereel.cli.main import main; main()"
SHOT_S = 8
# What Mara says, and what is seen meanwhile.
MOMENTS = [
    ("This one came in with a wobble.", "Mara lifts a red bicycle onto a stand."),
    ("There is the culprit.", "Mara points at a snapped spoke in the back wheel."),
    ("Not now, Biscuit.", "A grey cat jumps onto the workbench."),
    ("That should last the winter.", "Mara spins the wheel and wipes her hands on a blue cloth."),
]
# By fault: the moment that it cites, the question, and its answer followed by any wrong options.
POOR_QUESTIONS = {
    "needs only picture": (2, "Which animal jumps onto the workbench?", "A cat", "A dog", "A hen", "A fox"),
    "wrong answer": (3, "What does Mara do as she speaks of the winter?", "She pours tea into a mug."),
}


def script():
    """In the layout of `cluereel import omnivideo`."""

    def span(start_s, end_s):
        return {"start_time": f"00:{start_s:02}", "end_time": f"00:{end_s:02}"}

    segments = []
    for number, (said, seen) in enumerate(MOMENTS):
        start_s = number * SHOT_S
        whole = span(start_s, start_s + SHOT_S)
        line = {**span(start_s + 2, start_s + 5), "text": said, "speaker": "Mara"}
        segments.append({**whole, "transcription": [line], "visual": [{**whole, "text": seen}]})
    return {
        "id": "workshop",
        "video_summary": "Mara mends a bicycle wheel in her workshop.",
        "main_entities": [{"entity": "Mara", "label": "person", "description": "A mechanic in an apron."}],
        "segments": segments,
    }


@contextmanager
def serving(command, env, ready_url, cpu_s):
    """Prints the CPU time that it took, with its children. Past `cpu_s`, the benchmark is interrupted."""

    def is_ready():
        assert process.poll() is None, f"{command[0]} ended with status {process.returncode}."
        with suppress(httpx.TransportError):
            return httpx.get(ready_url).is_success

    def used_s():
        return sum(sum(each.cpu_times()[:4]) for each in [process, *process.children(recursive=True)])

    def watch():
        while not ended.wait(2):
            with suppress(psutil.NoSuchProcess):
                if used_s() > cpu_s:
                    os.kill(os.getpid(), signal.SIGTERM)
                    return

    with running(command, env | {"OMP_NUM_THREADS": "1"}, stdout=subprocess.DEVNULL) as process:
        process.nice(19)
        ended = threading.Event()
        threading.Thread(target=watch).start()
        try:
            wait_until(is_ready, command[0], every_s=0.5)
            yield
        finally:
            ended.set()
            print(f"The server took {used_s():.0f} of at most {cpu_s} CPU seconds.", flush=True)


@contextmanager
def llama_cpp(program, gguf, context_tokens, folder, cpu_s):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [program, "-m", gguf, "--port", port, "-c", context_tokens, "--parallel", 1, "--threads", 1]
    # On a CPU, flash attention and a cache of 16-bit numbers are several times slower.
    command += ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"]
    with serving([*command, "--chat-template", "chatml"], {}, f"{url}/health", cpu_s):
        yield url


@contextmanager
def ollama(program, gguf, context_tokens, folder, cpu_s):
    url = f"http://127.0.0.1:{free_port()}"
    env = {"HOME": str(folder), "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_HOST": url}
    env |= {"OLLAMA_CONTEXT_LENGTH": str(context_tokens), "OLLAMA_NO_CLOUD": "1"}
    env |= {"OLLAMA_FLASH_ATTENTION": "0", "OLLAMA_KEEP_ALIVE": "-1"}
    with serving([program, "serve"], env, f"{url}/api/version", cpu_s):
        recipe = f'FROM {gguf.resolve()}\nTEMPLATE """{CHATML}"""\nPARAMETER num_thread 1\n'
        (folder / "Modelfile").write_text(recipe)
        create = [program, "create", MODEL, "-f", folder / "Modelfile"]
        subprocess.run(create, env=os.environ | env, check=True, capture_output=True)
        yield url


def settings_for(url, roles=("write", "judge")):
    settings = SETTINGS | {"spend.timeout_s": 1800, "filter.reject_subtitles": False}
    binding = {"backend": "openai", "base_url": f"{url}/v1", "name": MODEL, "max_concurrent": 1}
    binding["thinking_tokens"] = 0
    return settings | {f"models.{role}.{name}": value for role in roles for name, value in binding.items()}


def cluereel(folder, *words, settings=None, program=CLUEREEL):
    command = [*program, *words, "--json", *flags(settings or {})]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def imported(folder):
    folder.mkdir()
    (folder / "script.jsonl").write_text(json.dumps(script()))
    cluereel(folder, "import", "omnivideo", "script.jsonl").check_returncode()
    return folder


def cramped(url, folder):
    doctor = cluereel(folder, "doctor", "--live", settings=settings_for(url, ROLES))
    found = {c["check"]: c["reason"] for c in json.loads(doctor.stdout)["checks"] if c["outcome"] != "pass"}
    assert found.keys() == set(ROLES), doctor.stdout
    ended = cluereel(folder, "resume", settings=settings_for(url))
    assert ended.returncode and "context" in ended.stdout + ended.stderr, ended.stdout + ended.stderr
    [video] = json.loads(cluereel(folder, "status").stdout)["videos"]
    assert video["state"] != "done"
    said = video["reasons"] or ended.stderr.splitlines()[-1:]
    return {"doctor": found, "exit_status": ended.returncode, "run": said[0]}


async def judge_poor_questions(url, workspace, video_id):
    told, items = workspace.script(video_id), []
    for moment, question, answer, *wrong in POOR_QUESTIONS.values():
        choices = {"options": [*wrong[:2], answer, wrong[2]], "answer_index": 2} if wrong else {}
        evidence = [Evidence.of(told.lines[moment]), Evidence.of(told.shots[moment])]
        common = {"video_id": video_id, "task": "fine_grained_perception", "evidence": evidence}
        items.append(
            Item(format="mcq" if wrong else "open", question=question, answer=answer, **common, **choices)
        )
    async with open_runtime(workspace, settings := load_settings(overrides=settings_for(url))) as runtime:
        return await gate(Job(runtime, settings, workspace.record(video_id)), told, items)


def outcome(item):
    return ": ".join(
        [item.state, *(verdict.describe() for verdict in item.checks if verdict.outcome != "pass")]
    )


def replies(folder):
    stored = [json.loads(path.read_text()) for path in folder.glob("workspace/videos/*/replies/*.json")]
    return {
        "requests": Counter(reply["stage"] for reply in stored),
        "cut_off": sum(reply["finish"] == "cut_off" for reply in stored),
        "input_tokens": sum(reply["usage"]["input_tokens"] for reply in stored),
        "output_tokens": sum(reply["usage"]["output_tokens"] for reply in stored),
    }


def run(url, folder):
    """A poor model may fail the video or leave a question unchecked, but `status` must then say why."""
    program = [sys.executable, "-P", "-c", ONE_FAMILY]
    ended = cluereel(folder, "resume", settings=settings_for(url), program=program)
    [video] = json.loads(cluereel(folder, "status").stdout)["videos"]
    assert video["state"] == "done" or video["cause"] == "invalid_reply", ended.stdout + ended.stderr
    assert video["questions"] or video["reasons"] or video["notes"]
    items = Workspace.open(folder / "workspace").questions(video["id"]).items
    status = {name: video[name] for name in ("state", "reasons", "notes")}
    written = {item.question: outcome(item) for item in items}
    return {"exit_status": ended.returncode, **status, "written": written, **replies(folder)}


def planted(url, folder):
    [record] = (workspace := Workspace.open(folder / "workspace")).records()
    poor = asyncio.run(judge_poor_questions(url, workspace, record.id))
    assert all(item.state != "accepted" for item in poor), poor
    return dict(zip(POOR_QUESTIONS, map(outcome, poor), strict=True)) | replies(folder)


def main():
    steps = {step.__name__: step for step in (cramped, run, planted)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("--llama-server", help="Left out, llama.cpp is not run.")
    parser.add_argument("--ollama", help="Left out, Ollama is not run.")
    parser.add_argument("--steps", nargs="+", choices=steps, default=list(steps))
    parser.add_argument("--cpu-s", type=int, default=300)
    parser.add_argument("--keep", type=Path, help="A new folder in which the workspaces stay.")
    given = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server ends too.
    for server, program in [(llama_cpp, given.llama_server), (ollama, given.ollama)]:
        for step in given.steps if program else ():
            name, tokens = (
                f"{server.__name__} {step}",
                CRAMPED_TOKENS if step == "cramped" else CONTEXT_TOKENS,
            )
            with tempfile.TemporaryDirectory() as scratch:
                (kept := given.keep or Path(scratch)).mkdir(exist_ok=True)
                with server(program, given.model, tokens, Path(scratch), given.cpu_s) as url:
                    print(json.dumps({name: steps[step](url, imported(kept / name))}, indent=1), flush=True)


if __name__ == "__main__":
    main()
