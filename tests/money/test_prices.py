import json

import pytest

from cluereel.models.catalog import catalog
from cluereel.models.prices import ceiling_usd, check_prices, most_input_tokens, price_of
from cluereel.schemas.errors import UsageError
from cluereel.schemas.requests import Media, Usage
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.settings.models import Binding
from tests.money.rig import open_dispatcher, request
from tests.shared import shared
from tests.standin.faults import Canned


@pytest.mark.parametrize(
    ("input_tokens", "tier", "usd"),
    [
        (200_000, "standard", 0.244),
        (200_000, "flex", 0.132),
        (300_000, "standard", 0.876),
        (300_000, "batch", 0.458),
    ],
)
def test_cached_thinking_and_long_prompt_rates(input_tokens, tier, usd):
    usage = Usage(input_tokens=input_tokens, cached_tokens=100_000, output_tokens=500, thinking_tokens=1500)
    price = price_of(Binding(backend="gemini", name="gemini-3.1-pro-preview"), "write")
    assert price.cost_usd(usage, tier) == pytest.approx(usd)


@pytest.mark.parametrize("tier", ["standard", "flex"])
async def test_every_listed_model_costs_what_the_service_bills(gemini, tmp_path, tier):
    gemini.options.thinking_tokens = 700
    async with open_dispatcher(tmp_path, tier=tier) as dispatcher:
        for name in catalog()["prices"]:
            for ending in ("First.", "Second."):
                asked = request("a", "shared " * 3000, ending, name=name)
                reply = await dispatcher.send(asked)
                assert reply.cost_usd == pytest.approx(gemini.requests[-1].cost_usd, rel=1e-4)
                assert reply.cost_usd <= ceiling_usd(asked, in_batch=False)
    assert gemini.totals().cached_tokens


def test_the_ceiling_covers_a_recorded_video():
    recorded = json.loads(shared("gemini-replies/video_60s_with_audio.json").read_text())
    asked = request(
        "a", Media(path="proxy", kind="both", start_s=0, end_s=60), name="unlisted", input_usd=1, output_usd=1
    )
    assert most_input_tokens(asked) >= recorded["usageMetadata"]["promptTokenCount"]


async def test_an_unknown_price_is_refused_before_any_request(gemini, tmp_path):
    async with open_dispatcher(tmp_path) as dispatcher:
        with pytest.raises(UsageError, match=r"models\.write\.input_usd"):
            await dispatcher.send(request("a", name="gemini-9"))
    assert gemini.totals().requests == gemini.totals().refused == 0


def openai_settings(**binding):
    return load_settings(
        overrides={"models": {"preset": "local", "write": {"backend": "openai", "name": "qwen", **binding}}}
    )


def test_only_a_server_on_this_machine_counts_as_free_and_the_user_is_told():
    [note] = check_prices(openai_settings(base_url="http://localhost:8000/v1"))
    assert "qwen" in note and "free" in note
    assert check_prices(openai_settings(base_url="https://gpu.example/v1", input_usd=0, output_usd=0)) == []
    for binding in [
        {"base_url": "https://gpu.example/v1"},
        {"base_url": "https://localhost.example/v1"},
        {"base_url": "https://gpu.example/v1", "input_usd": 1},
        {"base_url": "http://localhost:8000/v1", "output_usd": 1},
    ]:
        with pytest.raises(UsageError, match="unknown"):
            check_prices(openai_settings(**binding))


async def test_a_reply_without_counts_is_not_free(gemini, tmp_path):
    body = {"candidates": [{"content": {"parts": [{"text": "x" * 400}]}, "finishReason": "STOP"}]}
    gemini.inject(Canned(200, body))
    async with open_dispatcher(tmp_path) as dispatcher:
        reply = await dispatcher.send(request("a", "word " * 800))
    assert reply.cost_usd == pytest.approx((1000 * 1.5 + 100 * 7.5) / 1e6, rel=0.05)
