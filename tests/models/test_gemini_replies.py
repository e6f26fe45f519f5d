"""Recorded replies, served to the real SDK."""

import json
from typing import Literal

import google.auth
import pytest
from google.auth.exceptions import DefaultCredentialsError
from google.oauth2.credentials import Credentials
from pydantic import BaseModel, Field

from cluereel.models.backend import RateLimited
from cluereel.schemas.errors import Paused, UsageError, VideoError
from cluereel.schemas.requests import Usage
from tests.models.harness import open_rig
from tests.shared import shared
from tests.standin import Canned
from tests.standin.refusals import REQUESTS_PER_DAY, REQUESTS_PER_MINUTE, exhausted

# Finish, the service's word for it, and input, cached, output and thinking tokens.
REPLIES = {
    "cache_explicit_hit": ("complete", "STOP", 9622, 9609, 35, 136),
    "finish_safety": ("blocked", "SAFETY", 14, 0, 0, 0),
    "flex_vertex": ("complete", "STOP", 5, 0, 1, 51),
    "max_tokens_no_text": ("cut_off", "MAX_TOKENS", 15, 0, 0, 2),
    "max_tokens_partial": ("cut_off", "MAX_TOKENS", 15, 0, 5, 0),
    "mock_finish_other_no_content": ("empty", "OTHER", 0, 0, 0, 0),
    "mock_prompt_blocked_safety": ("blocked", "SAFETY", 0, 0, 0, 0),
    "mock_recitation_stream_chunk": ("blocked", "RECITATION", 9, 0, 261, 0),
    "prompt_blocked_model_armor": ("blocked", "MODEL_ARMOR", 0, 0, 0, 0),
    "structured_json": ("complete", "STOP", 8, 0, 20, 0),
    "video_60s_with_audio": ("complete", "STOP", 17713, 0, 100, 1176),
    "video_fps_0_2": ("complete", "STOP", 4610, 0, 101, 0),
    "video_implicit_cache_hit": ("complete", "STOP", 17713, 17379, 68, 821),
    "video_inline_audio_count_missing": ("complete", "STOP", 268, 0, 162, 0),
    "video_uploaded_gemini3": ("complete", "STOP", 246, 0, 114, 615),
    "video_vertex": ("complete", "STOP", 1569, 0, 60, 0),
}


def recorded(name):
    body = json.loads(shared(f"gemini-replies/{name}.json").read_text())
    return Canned(body.get("error", {}).get("code", 200), body)


@pytest.fixture
async def rig(tmp_path):
    async with open_rig("gemini", tmp_path) as rig:
        yield rig


async def test_every_recorded_answer(rig):
    for name, (finish, detail, *counts) in REPLIES.items():
        rig.standin.inject(canned := recorded(name))
        reply = await rig.ask()
        usage = Usage(**dict(zip(Usage.model_fields, counts, strict=True)))
        assert (name, reply.finish, reply.detail, reply.usage) == (name, finish, detail, usage)
        assert reply.model_version == canned.body.get("modelVersion", "")
        assert bool(reply.text) == (finish == "complete" or name == "max_tokens_partial")


@pytest.mark.parametrize(
    ("name", "error", "words"),
    [
        ("error_400_context_too_long", VideoError, "1250074"),
        ("mock_error_400_bad_key", UsageError, "check GEMINI_API_KEY"),
        ("mock_error_404_unknown_model", UsageError, "unknown or retired.*gemini-5.0-flash"),
    ],
)
async def test_recorded_errors(rig, name, error, words):
    rig.standin.inject(recorded(name))
    with pytest.raises(error, match=words):
        await rig.ask()


async def test_a_token_quota_gives_its_delay_and_its_limit(rig):
    rig.standin.inject(recorded("error_429_tokens_per_minute"))
    with pytest.raises(RateLimited) as caught:
        await rig.ask()
    assert (caught.value.retry_s, caught.value.token_limit) == (48, 1_000_000)


async def test_a_request_quota_gives_its_own_limit(rig):
    rig.standin.options.requests_per_window = 1
    await rig.ask()
    with pytest.raises(RateLimited) as caught:
        await rig.ask()
    assert 0 < caught.value.retry_s <= 60
    assert (caught.value.request_limit, caught.value.token_limit) == (1, None)


async def test_a_daily_quota_pauses_despite_a_short_delay(rig):
    rig.standin.inject("429_daily")
    with pytest.raises(Paused, match="daily quota") as caught:
        await rig.ask()
    assert caught.value.cause == "quota"


async def test_a_quota_of_zero_is_not_waited_on(rig):
    rig.standin.inject(Canned(429, exhausted({REQUESTS_PER_DAY: 0, REQUESTS_PER_MINUTE: 0}, 5).body))
    with pytest.raises(UsageError, match="no quota"):
        await rig.ask()


async def test_recorded_batch_job(rig):
    for name in ("batch_pending", "batch_running"):
        rig.standin.inject(recorded(name), on="batch_poll")
        assert await rig.backend.poll_batch("batches/example") is None
    rig.standin.inject(recorded("batch_succeeded"), on="batch_poll")
    replies = await rig.backend.poll_batch("batches/example")
    found = {key: (reply.text, reply.tier, reply.usage.thinking_tokens) for key, reply in replies.items()}
    assert found == {"0": ("4", "batch", 43), "1": ("Jupiter", "batch", 53)}


async def test_thoughts_are_left_out_and_a_continuation_is_not_bought(rig):
    parts = [{"text": "Hmm.", "thought": True}, {"text": '{"te'}]
    candidate = {"content": {"parts": parts}, "finishReason": "CONTINUATION", "continuationToken": "bW9yZQ=="}
    rig.standin.inject(Canned(200, {"candidates": [candidate], "continuationToken": "bW9yZQ=="}))
    reply = await rig.ask()
    assert (reply.finish, reply.text, rig.standin.totals().requests) == ("cut_off", '{"te', 0)


async def test_a_setting_that_the_model_refuses_stops_the_run(rig):
    with pytest.raises(UsageError, match="Thinking level"):
        await rig.ask(name="gemini-3.1-pro-preview", thinking="minimal")


async def test_the_output_limit_stays_within_the_models(rig):
    await rig.ask(max_output_tokens=64_000, thinking_tokens=16_000)
    assert rig.standin.requests[0].max_output_tokens == 65_536


async def test_keywords_that_gemini_lacks_are_not_sent(rig):
    class Inner(BaseModel):
        default: str = Field(default="a", pattern="a+", min_length=1)

    class Outer(BaseModel):
        pattern: Literal["only"]
        inner: Inner = Field(description="Beside a reference.")

    content = json.loads((await rig.ask(schema=Outer.model_json_schema())).text)
    assert content["pattern"] == "only"
    assert list(content["inner"]) == ["default"]


@pytest.mark.parametrize("name", ["gemini", "vertex"])
async def test_flex_is_asked_for_and_priced_as_served(name, tmp_path):
    async with open_rig(name, tmp_path, tier="flex") as rig:
        assert (await rig.ask()).tier == rig.standin.requests[0].tier == "flex"
        assert int(rig.standin.last_headers["X-Server-Timeout"]) >= 900
        rig.standin.inject(recorded("video_vertex" if name == "vertex" else "max_tokens_partial"))
        assert (await rig.ask()).tier == "standard"


async def test_no_key_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match="neither GEMINI_API_KEY nor Vertex"):
        async with open_rig("gemini", tmp_path, env={"GEMINI_API_KEY": ""}):
            pass


async def test_a_key_that_hides_another_is_named(tmp_path):
    async with open_rig("gemini", tmp_path, env={"GOOGLE_API_KEY": "revoked"}) as rig:
        with pytest.raises(UsageError, match="GOOGLE_API_KEY, which takes precedence"):
            await rig.ask()


PROJECT = {"GEMINI_API_KEY": "", "GOOGLE_CLOUD_PROJECT": "films", "GOOGLE_CLOUD_LOCATION": "global"}


async def test_vertex_uses_the_projects_credentials(tmp_path, monkeypatch):
    monkeypatch.setattr(google.auth, "default", lambda **_: (Credentials("token"), "films"))
    async with open_rig("vertex", tmp_path, env=PROJECT) as rig:
        assert (await rig.ask(rig.media(), "Describe.")).finish == "complete"
        assert rig.standin.last_headers["Authorization"] == "Bearer token"


async def test_vertex_without_credentials_says_how_to_get_them(tmp_path, monkeypatch):
    def none_found(**_):
        raise DefaultCredentialsError("Your default credentials were not found.")

    monkeypatch.setattr(google.auth, "default", none_found)
    with pytest.raises(UsageError, match="gcloud auth"):
        async with open_rig("vertex", tmp_path, env=PROJECT) as rig:
            await rig.ask()


async def test_a_preview_model_is_served_at_the_standard_tier(tmp_path):
    async with open_rig("gemini", tmp_path) as rig:
        reply = await rig.ask(rig.media(), "Describe.", name="gemini-3.1-pro-preview")
    assert (reply.finish, reply.tier) == ("complete", "standard")


async def test_more_videos_than_gemini_takes_stop_the_run_with_the_remedy(tmp_path):
    async with open_rig("gemini", tmp_path) as rig:
        clips = [rig.media("visual", 11).model_copy(update={"start_s": n, "end_s": n + 1}) for n in range(11)]
        assert (await rig.ask(*clips[:10], rig.media("audio"), "Describe.")).finish == "complete"
        with pytest.raises(UsageError, match=r"takes 10 videos a request.*segments_per_request"):
            await rig.ask(*clips, "Describe.")
