"""Media dialects and keys of the OpenAI-compatible back end."""

import asyncio

import pytest

from cluereel.models.openai import server as openai_compatible
from cluereel.schemas.errors import Paused, UsageError
from cluereel.schemas.settings.load import load_settings
from tests.models.harness import open_rig
from tests.standin import Canned, StandIn


@pytest.fixture
async def rig(tmp_path):
    async with open_rig("openai", tmp_path) as rig:
        yield rig


def received(rig):
    """(pictures, seconds of audible sound) in the last request."""
    media = rig.standin.requests[-1].media
    return (
        round(sum(medium.duration_s for medium in media if medium.has_video)),
        round(sum(medium.duration_s for medium in media if medium.audible)),
    )


async def test_vllm_gets_every_frame_and_the_sound(rig):
    with pytest.raises(UsageError, match="Start vLLM with --trust-request-mm-kwargs"):
        await rig.ask(rig.media(), "Describe.", inputs="video")
    rig.standin.options.trust_request_mm_kwargs = 1
    await rig.ask(rig.media(seconds=40), "Describe.", inputs="video")
    assert (received(rig), len(rig.standin.requests[-1].media)) == ((40, 40), 1)
    await rig.ask(rig.media(), rig.media("audio"), rig.media("visual"), "Compare.", inputs="video")
    assert received(rig) == (12, 12)
    await rig.ask(rig.media(audio=False), "Describe.", inputs="video")
    assert received(rig) == (6, 0)


async def test_llama_cpp_gets_timed_frames_and_wav(rig):
    rig.standin.options.dialect = "llamacpp"
    await rig.ask(rig.media(seconds=40), "Describe.", inputs="frames+audio", max_frames=4)
    assert received(rig) == (4, 40)
    assert rig.standin.requests[-1].prompt.split()[:4] == ["00:05", "00:15", "00:25", "00:35"]
    assert len({medium.digest for medium in rig.standin.requests[-1].media}) == 5


async def test_see_needs_only_frames_but_a_judge_is_never_made_deaf(rig):
    vars(rig.standin.options).update(dialect="llamacpp", senses="picture")
    await rig.ask(rig.media(), "Describe.")
    assert received(rig) == (6, 0)
    with pytest.raises(UsageError, match="`judge` needs a model that hears"):
        await rig.ask(rig.media(), "Answer.", role="judge", inputs="frames")
    with pytest.raises(UsageError, match="cannot serve `hear`"):
        await rig.ask(rig.media("audio"), "Transcribe.", role="hear")


async def test_a_temperature_is_sent_unless_the_server_refuses_ours(rig):
    for role, chosen in [("write", None), ("judge", None), ("judge", 0)]:
        await rig.ask(role=role, temperature=chosen)
    refusal = Canned(400, {"error": {"message": "Unsupported value: 'temperature' does not support 0.2."}})
    rig.standin.inject(refusal)
    await rig.ask(role="judge")
    assert [call.temperature for call in rig.standin.requests] == [0.7, 0.2, 0, 1.0]
    rig.standin.inject(refusal)
    with pytest.raises(UsageError, match=r"`temperature` under models.judge"):
        await rig.ask(role="judge", temperature=0.3)
    assert rig.request().key != rig.request(temperature=0.3).key


async def test_the_model_is_shown_the_schema(rig):
    await rig.ask()
    assert '"title": "Remark"' in rig.standin.requests[0].prompt


async def test_openai_secrets_go_to_no_other_server(tmp_path):
    env = {
        "OPENAI_API_KEY": "private",
        "OPENAI_ADMIN_KEY": "private",
        "OPENAI_ORG_ID": "private",
        "OPENAI_CUSTOM_HEADERS": "X-Gateway: private\nAuthorization: Bearer private",
        "OPENAI_API_KEY_WRITE": "for-writing",
    }
    async with open_rig("openai", tmp_path, env=env) as rig:
        for role, authorization in [("see", None), ("write", "Bearer for-writing")]:
            await rig.ask(role=role)
            assert rig.standin.last_headers.get("Authorization") == authorization
            assert "private" not in str(dict(rig.standin.last_headers))


async def test_the_usual_variables_work_together(tmp_path):
    with StandIn() as standin:
        env = {"OPENAI_BASE_URL": f"{standin.url}/v1/", "OPENAI_API_KEY": "usual"}
        async with open_rig("openai", tmp_path, standin, env=env) as rig:
            await rig.ask(base_url=None)
        assert standin.last_headers["Authorization"] == "Bearer usual"


async def test_a_missing_or_mistyped_address_is_explained(rig, monkeypatch):
    monkeypatch.setattr(openai_compatible, "_OPENAI_URL", rig.binding.base_url)
    with pytest.raises(UsageError, match="needs a server"):
        await rig.ask(base_url=None)
    with pytest.raises(UsageError, match="ends in /v1"):
        await rig.ask(base_url=rig.standin.url + "/standin")


@pytest.mark.parametrize(
    "url", ["localhost:8000/v1", "http://me:s3cret@host/v1", "http://host/v1?key=s3cret"]
)
def test_an_address_is_plain(url):
    with pytest.raises(UsageError, match="no password"):
        load_settings(overrides={"models.write.base_url": url})


async def test_a_small_server_is_not_flooded(rig):
    rig.standin.options.latency_s = 0.05
    await asyncio.gather(*(rig.ask(f"Question {n}", max_concurrent=2) for n in range(8)))
    assert rig.standin.totals().peak_in_flight <= 2


async def test_thoughts_and_fences_are_stripped_and_usage_may_be_absent(rig):
    content = '<think>Hmm.</think>\n```json\n{"text": "a"}\n```'
    rig.standin.inject(Canned(200, {"choices": [{"message": {"content": content}}], "usage": None}))
    reply = await rig.ask()
    assert (reply.finish, reply.text, reply.usage.input_tokens) == ("complete", '{"text": "a"}', 0)


async def test_an_empty_account_pauses(rig):
    rig.standin.inject(Canned(429, {"error": {"message": "No funds.", "code": "insufficient_quota"}}))
    with pytest.raises(Paused):
        await rig.ask()
