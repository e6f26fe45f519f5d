"""The stand-in itself, over plain HTTP: other tests are only as strict as it is."""

import asyncio
import base64
import json
import subprocess
import sys

import aiohttp
import pytest

from tests.clips import make_clip, run_ffmpeg
from tests.models.harness import GEMINI_MODEL
from tests.shared import ROOT, shared
from tests.standin import StandIn


@pytest.fixture
def server():
    with StandIn() as server:
        yield server


async def post(url, *parts, model=GEMINI_MODEL, key="key", **config):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    body = {"contents": [{"parts": parts}], "generation_config": config}
    async with (
        aiohttp.ClientSession(headers={"x-goog-api-key": key}) as session,
        session.post(f"{url}/v1/models/{model}:generateContent", json=body) as response,
    ):
        return response.status, await response.json()


def inline(data, mime_type="video/mp4"):
    return {"inline_data": {"mime_type": mime_type, "data": base64.urlsafe_b64encode(data).decode()}}


def with_schema(schema):
    return {"response_mime_type": "application/json", "response_json_schema": schema}


async def test_tokens_come_from_the_media_text_and_schema_received(server, tmp_path):
    clip = make_clip(tmp_path / "clip.mp4", seconds=10)
    _, reply = await post(server.url, inline(clip.read_bytes()), "x" * 400, **with_schema({"type": "string"}))
    counts = {each["modality"]: each["tokenCount"] for each in reply["usageMetadata"]["promptTokensDetails"]}
    assert counts == {"TEXT": 100 + 5, "VIDEO": 700, "AUDIO": pytest.approx(320, abs=5)}
    run_ffmpeg("-i", clip, "-vn", "-af", "volume=0", tmp_path / "silence.m4a")
    await post(server.url, inline((tmp_path / "silence.m4a").read_bytes(), "audio/m4a"))
    seen = [(each.has_video, each.has_audio, each.audible) for call in server.requests for each in call.media]
    assert seen == [(True, True, True), (False, True, False)]
    stretch = {"video_metadata": {"start_offset": "2s", "end_offset": "6s", "fps": 2}}
    await post(server.url, inline(clip.read_bytes()) | stretch, media_resolution="MEDIA_RESOLUTION_HIGH")
    assert server.requests[-1].input_tokens == 8 * 280 + 4 * 32


async def test_a_prefix_is_cached_only_when_long_first_and_already_answered(server):
    long, short = "abcd" * 5000, "efgh" * 4000
    server.options.latency_s = 60
    waiting = asyncio.create_task(post(server.url, long, "Slow"))
    while not server.totals().in_flight:
        await asyncio.sleep(0.01)
    server.options.latency_s = 0
    for parts in [(long, "One"), (long, "Two"), ("Three", long), (short, "One"), (short, "Two")]:
        await post(server.url, *parts)
    await post(server.url, long, "Two", model="gemini-4-neon")
    waiting.cancel()
    assert [call.cached_tokens for call in server.requests] == [0, 0, 5000, 0, 0, 0, 0]
    assert [call.depth for call in server.requests] == [1, 1, 2, 3, 4, 5, 6]


async def test_prompts_of_middling_size_miss_the_cache(server):
    for prefix in ("abcd" * 12_000, "efgh" * 20_000):
        await post(server.url, prefix, "One")
        await post(server.url, prefix, "Two")
    assert [call.cached_tokens for call in server.requests] == [0, 0, 0, 20_000]


async def test_it_refuses_what_gemini_refuses(server):
    nested = {"type": "array", "maxItems": 200, "items": {"type": "array", "maxItems": 200, "items": {}}}
    for parts, config, words in [
        ([inline(b"not a video")], {}, "invalid argument"),
        ([inline(b"data", "video/x-matroska")], {}, "Unsupported MIME type"),
        ([inline(bytes(16 * 2**20))], {}, "payload size"),
        ([], {}, "contents is not specified"),
        (["Hi"], {"audio_timestamp": True}, "Unknown name"),
        (["Hi"], {"response_json_schema": {"type": "string"}}, "mime type"),
        (["Hi"], with_schema({"type": "string", "pattern": "a+"}), "pattern"),
        (["Hi"], with_schema(nested), "too many states"),
    ]:
        status, reply = await post(server.url, *parts, **config)
        assert (status, words in reply["error"]["message"]) == (400, True), words
    assert server.totals().requests == 0


async def test_its_errors_match_the_recorded_ones(server):
    server.options.tokens_per_window = 1_000_000
    for name, (_, reply) in {
        "mock_error_400_bad_key": await post(server.url, "Hi", key="wrong"),
        "mock_error_404_unknown_model": await post(server.url, "Hi", model="gemini-5.0-flash"),
        "error_400_context_too_long": await post(server.url, "abcd" * 1_250_074),
        "error_429_tokens_per_minute": await post(server.url, "abcd" * 1_000_001),
    }.items():
        real = json.loads(shared(f"gemini-replies/{name}.json").read_text())["error"]
        assert (reply["error"]["code"], reply["error"]["status"]) == (real["code"], real["status"])
        opening, _, metric = reply["error"]["message"].partition("\n")
        assert real["message"].startswith(opening)
        assert ("limit: 1000000," in metric) == ("limit: 1000000," in real["message"])


async def test_a_quota_frees_up_after_the_delay_it_names(server):
    server.options.requests_per_window = 2
    statuses = [(await post(server.url, "Hi"))[0] for _ in range(3)]
    server.options.window_s = 0.3
    while (reply := await post(server.url, "Hi"))[0] != 429:
        pass
    await asyncio.sleep(float(reply[1]["error"]["details"][1]["retryDelay"].removesuffix("s")) + 0.01)
    assert [*statuses, (await post(server.url, "Hi"))[0]] == [200, 200, 429, 200]


async def test_random_faults_repeat_in_any_order_and_are_not_billed():
    outcomes = []
    for order in (range(40), reversed(range(40))):
        with StandIn(fault_rate=0.3, fault_kinds="500,503", seed=7) as server:
            outcomes.append({n: (await post(server.url, f"Question {n}"))[0] for n in order})
    assert outcomes[0] == outcomes[1]
    assert 20 < server.totals().requests == list(outcomes[0].values()).count(200) < 36


async def test_it_runs_as_a_command_and_reports_what_was_billed_twice():
    command = [sys.executable, "-m", "tests.standin", "--port", "0", "--latency-s", "0.01"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[0].removeprefix("GOOGLE_GEMINI_BASE_URL=")
            for text in ("Same", "Same", "Else"):
                await post(url, text)
            async with aiohttp.ClientSession() as session, session.get(f"{url}/standin/totals") as response:
                totals = await response.json()
        finally:
            process.terminate()
    assert (totals["requests"], totals["billed_twice"]) == (3, 1)
    assert totals["cost_usd"] == pytest.approx((3 * 1.5 + totals["output_tokens"] * 7.5) / 1e6)
