"""`write` and `judge` on real llama.cpp and Ollama servers, for one short imported script.

    python -m benchmarks.open_servers MODEL.gguf --llama-server PATH --ollama PATH [--small SMALL.gguf]

Each server is first started with too small a context and a model that neither sees nor hears, which
`doctor --live` and a run must both report. Then the script goes through writing and the gate. A small model
may write nothing that is valid, so two poor questions of ours face the gate too. The model must take ChatML,
as SmolLM2 does. `--small` is a quicker model for the first part.
"""

import argparse
import asyncio
import json
import os
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from cluereel.schemas.questions import Evidence, Item
from cluereel.schemas.settings.load import load_settings
from cluereel.store.workspace import Workspace
from cluereel.tasks.check.gate import gate
from cluereel.tasks.job import Job
from cluereel.tasks.runtime import open_runtime
from tests.ops.rig import CLUEREEL, flags, free_port, running, wait_until

MODEL = "benchmark"
ROLES = ("hear", "see", "write", "judge")
CRAMPED_TOKENS, CONTEXT_TOKENS = 768, 8192
CHATML = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
)
SETTINGS = {"qa.per_video": 4, "qa.mcq_share": 0.5, "qa.tasks": "fine_grained_perception,causal_reasoning"}
SHOT_S = 8
# What Mara says, and what is seen meanwhile.
MOMENTS = [
    ("This one came in with a wobble.", "Mara lifts a red bicycle onto a stand."),
    ("There is the culprit.", "Mara points at a snapped spoke in the back wheel."),
    ("I always keep a few spare.", "Mara pulls open a green drawer."),
    ("Only a quarter turn each time.", "Mara twists a small brass key on the rim."),
    ("Not now, Biscuit.", "A grey cat jumps onto the workbench."),
    ("That should last the winter.", "Mara spins the wheel and wipes her hands on a blue cloth."),
]
# By fault: the moment that it cites, the question, and its answer followed by any wrong options.
POOR_QUESTIONS = {
    "needs only picture": (4, "Which animal jumps onto the workbench?", "A cat", "A dog", "A hen", "A fox"),
    "wrong answer": (5, "What does Mara do as she speaks of the winter?", "She pours tea into a mug."),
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
def serving(command, env, ready_url):
    def is_ready():
        assert process.poll() is None, f"{command[0]} ended with status {process.returncode}."
        with suppress(httpx.TransportError):
            return httpx.get(ready_url).is_success

    with running(command, env, stdout=subprocess.DEVNULL) as process:
        wait_until(is_ready, command[0], every_s=0.5)
        yield


@contextmanager
def llama_cpp(program, gguf, context_tokens, folder):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [program, "-m", gguf, "--port", port, "-c", context_tokens, "--parallel", 1]
    # Flash attention is several times slower on a CPU.
    with serving([*command, "--chat-template", "chatml", "--flash-attn", "off"], {}, f"{url}/health"):
        yield url


@contextmanager
def ollama(program, gguf, context_tokens, folder):
    url = f"http://127.0.0.1:{free_port()}"
    env = {"HOME": str(folder), "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_HOST": url}
    env |= {"OLLAMA_CONTEXT_LENGTH": str(context_tokens), "OLLAMA_NO_CLOUD": "1"}
    with serving([program, "serve"], env, f"{url}/api/version"):
        (recipe := folder / "Modelfile").write_text(f'FROM {gguf.resolve()}\nTEMPLATE """{CHATML}"""\n')
        create = [program, "create", MODEL, "-f", recipe]
        subprocess.run(create, env=os.environ | env, check=True, capture_output=True)
        yield url


def settings_for(url, roles=("write", "judge")):
    settings = SETTINGS | {"spend.timeout_s": 3600, "filter.reject_subtitles": False}
    binding = {"backend": "openai", "base_url": f"{url}/v1", "name": MODEL, "max_concurrent": 1}
    binding["thinking_tokens"] = 0
    return settings | {f"models.{role}.{name}": value for role in roles for name, value in binding.items()}


def cluereel(folder, *words, settings=None):
    command = [*CLUEREEL, *words, "--json", *flags(settings or {})]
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
    run = cluereel(folder, "resume", settings=settings_for(url))
    assert run.returncode and "context" in run.stdout + run.stderr, run.stdout + run.stderr
    [video] = json.loads(cluereel(folder, "status").stdout)["videos"]
    assert video["state"] != "done"
    said = video["reasons"] or run.stderr.splitlines()[-1:]
    return {"doctor": found, "exit_status": run.returncode, "run": said[0]}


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


def whole_run(url, folder):
    started_s = time.monotonic()
    run = cluereel(folder, "resume", settings=settings_for(url))
    [video] = json.loads(cluereel(folder, "status").stdout)["videos"]
    assert (run.returncode, video["state"]) == (0, "done"), run.stdout + run.stderr
    workspace = Workspace.open(folder / "workspace")
    poor = asyncio.run(judge_poor_questions(url, workspace, video["id"]))
    replies = [json.loads(path.read_text()) for path in folder.glob("workspace/videos/*/replies/*.json")]
    assert {reply["stage"].partition("/")[0] for reply in replies} == {"qa", "check"}
    return {
        "wall_s": round(time.monotonic() - started_s),
        "requests": Counter(reply["stage"] for reply in replies),
        "cut_off": sum(reply["finish"] == "cut_off" for reply in replies),
        "input_tokens": sum(reply["usage"]["input_tokens"] for reply in replies),
        "output_tokens": sum(reply["usage"]["output_tokens"] for reply in replies),
        "written": {item.question: outcome(item) for item in workspace.questions(video["id"]).items},
        "planted": dict(zip(POOR_QUESTIONS, map(outcome, poor), strict=True)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--small", type=Path)
    parser.add_argument("--llama-server", help="Left out, llama.cpp is not run.")
    parser.add_argument("--ollama", help="Left out, Ollama is not run.")
    parser.add_argument("--keep", type=Path, help="A new folder in which the workspaces stay.")
    given = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server ends too.
    steps = [(cramped, given.small or given.model, CRAMPED_TOKENS), (whole_run, given.model, CONTEXT_TOKENS)]
    for server, program in [(llama_cpp, given.llama_server), (ollama, given.ollama)]:
        for step, gguf, context_tokens in steps if program else ():
            name = f"{server.__name__} {step.__name__}"
            with tempfile.TemporaryDirectory() as scratch:
                (kept := given.keep or Path(scratch)).mkdir(exist_ok=True)
                with server(program, gguf, context_tokens, Path(scratch)) as url:
                    print(json.dumps({name: step(url, imported(kept / name))}, indent=1), flush=True)


if __name__ == "__main__":
    main()
