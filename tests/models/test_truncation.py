"""A server that drops part of its input stops the run with the remedy, and one that takes it all does not."""

import asyncio
import json
import socket
import sys
from contextlib import asynccontextmanager

import pytest

from cluereel.schemas.errors import UsageError
from tests.models.harness import open_rig
from tests.ops.rig import free_port, running, wait_until
from tests.shared import SAMPLE, shared
from tests.standin import StandIn

VLLM = {"trust_request_mm_kwargs": 1}
OLLAMA = {"dialect": "ollama"}


def words(tokens):
    return "one " * tokens


@asynccontextmanager
async def served(folder, **options):
    with StandIn(**options) as standin:
        async with open_rig("openai", folder, standin) as rig:
            yield rig


@pytest.mark.parametrize(
    ("options", "tokens", "priced"),
    [
        (OLLAMA, 9000, False),
        (OLLAMA, 9000, True),
        (OLLAMA, 4100, False),  # Too little is lost to tell from the count alone.
        (OLLAMA | {"context_tokens": 5000}, 5010, True),
        (OLLAMA | {"thinking_tokens": 900}, 3500, False),  # The reply pushes the prompt out.
    ],
)
async def test_a_prompt_that_does_not_fit_is_never_taken_as_answered(tmp_path, options, tokens, priced):
    prices = {"input_usd": 1, "output_usd": 1} if priced else {}
    async with served(tmp_path, **options) as rig:
        assert (await rig.ask(words(2500), "Answer.", **prices)).finish == "complete"
        with pytest.raises(UsageError, match=r"dropped part of a prompt.*OLLAMA_CONTEXT_LENGTH"):
            await rig.ask(words(tokens), "Answer.", **prices)
        assert (await rig.ask(words(tokens), "Answer.", check_tokens=False, **prices)).finish == "complete"


async def test_a_count_like_a_context_size_is_tried_where_the_server_tells_no_limit(tmp_path, monkeypatch):
    async def untold(*_):
        return None

    monkeypatch.setattr("cluereel.models.openai.server.Server.silent_context_limit", untold)
    async with served(tmp_path, **OLLAMA) as rig:
        overhead = (await rig.ask(words(1))).usage.input_tokens - 1
        assert (await rig.ask(words(2048 - overhead))).usage.input_tokens == 2048
        with pytest.raises(UsageError, match="no more than 4,096 tokens"):
            await rig.ask(words(4100))


async def test_a_reply_that_runs_on_is_only_cut_off(tmp_path):
    async with served(tmp_path, **OLLAMA) as rig:
        rig.standin.inject("thinking")
        assert (await rig.ask(words(3000))).finish == "cut_off"


@pytest.mark.parametrize(
    ("options", "kind", "inputs", "finding"),
    [
        (OLLAMA, "visual", "frames", "dropped part of a prompt.*models.see.max_frames"),
        (OLLAMA | {"senses": ""}, "visual", "frames", "drops pictures"),
        (OLLAMA | {"senses": "picture"}, "audio", "frames+audio", "drops sound. Bind"),
        ({"max_sound_s": 30}, "audio", "frames+audio", "drops sound after the first 60 s"),
        (VLLM | {"max_video_frames": 32}, "both", "video", "drops frames of a video.*--media-io-kwargs"),
        (VLLM | {"senses": "picture"}, "both", "video", "drops the sound of a video"),
    ],
)
async def test_dropped_media_stops_the_run(tmp_path, options, kind, inputs, finding):
    async with served(tmp_path, **options) as rig:
        with pytest.raises(UsageError, match=finding):
            await rig.ask(rig.media(kind, 64), "Describe.", inputs=inputs)


@pytest.mark.parametrize("inputs", ["frames", "frames+audio", "video"])
async def test_a_sound_server_is_probed_once_and_a_paid_one_never(tmp_path, inputs):
    async with served(tmp_path, **VLLM) as rig:
        await rig.ask(rig.media(seconds=40), "Describe.", inputs=inputs, input_usd=1, output_usd=1)
        assert rig.standin.totals().requests == 1
        await rig.ask(rig.media(seconds=40), "Describe.", inputs=inputs)
        assert (probes := rig.standin.totals().by_title["Probe"])
        await rig.ask(rig.media(seconds=36), "Describe.", inputs=inputs)
        assert rig.standin.totals().by_title["Probe"] == probes


async def test_a_relay_is_sent_only_the_real_request(tmp_path):
    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    port, desks = free_port(), tmp_path / "desks"
    with running([sys.executable, shared("trial/relay"), port, desks]):
        wait_until(is_listening, "the relay", 60)
        async with open_rig("openai", tmp_path) as rig, asyncio.timeout(60):
            binding = {"base_url": f"http://127.0.0.1:{port}/v1", "input_usd": 0, "output_usd": 0}
            asking = asyncio.create_task(rig.ask(rig.media(seconds=20), words(300), **binding))
            while not (asking.done() or (waiting := list(desks.glob("*/*.md")))):
                await asyncio.sleep(0.05)
            waiting[0].with_suffix(".json").write_text('{"text": "a"}')
            assert (await asking).text == '{"text": "a"}'
    assert len(list(desks.glob("*/*.md"))) == 1


def bound_to(standin):
    bindings = [("base_url", f"{standin.url}/v1"), ("name", "served-model")]
    pairs = [f"models.{role}.{k}={v}" for role in ("hear", "see", "write", "judge") for k, v in bindings]
    pairs += ["models.preset=openai", "filter.reject_subtitles=false"]
    return [word for pair in pairs for word in ("--set", pair)]


def test_doctor_finds_a_small_context_before_a_run_would(cluereel):
    with StandIn(**OLLAMA) as standin:
        found = cluereel("doctor", "--live", *bound_to(standin), "--json", status=2)["checks"]
        problems = {check["check"]: check["reason"] for check in found if check["outcome"] != "pass"}
        assert {"see", "write", "judge"} <= problems.keys()
        assert all(
            "OLLAMA_CONTEXT_LENGTH" in why and f"models.{role}." in why for role, why in problems.items()
        )
        standin.options.context_tokens = 32768
        cluereel("doctor", "--live", *bound_to(standin))


@pytest.mark.slow
def test_a_run_stops_and_goes_on_once_the_context_is_raised(cluereel, prefect_server, tmp_path):
    with StandIn(**OLLAMA, context_tokens=2500) as standin:
        run = ("run", SAMPLE, *bound_to(standin), "--set", "qa.per_video=4")
        assert "OLLAMA_CONTEXT_LENGTH" in cluereel(*run, status=2)
        stored = [json.loads(path.read_text()) for path in tmp_path.glob("workspace/videos/*/replies/*")]
        assert not any(reply["stage"] in ("script/entities", "script/summary") for reply in stored)
        standin.options.context_tokens = 32768
        cluereel(*run)
    assert cluereel("status", "--json")["videos"][0]["state"] == "done"
