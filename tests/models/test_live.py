"""Against the real services. They cost a few cents, and run only when asked for:

LIVE_GEMINI=1 GEMINI_API_KEY=... pytest tests/models/test_live.py
LIVE_OPENAI_URL=http://localhost:8080/v1 LIVE_OPENAI_MODEL=NAME pytest tests/models/test_live.py
"""

import asyncio
import os
import uuid
from contextlib import asynccontextmanager

import pytest
from pydantic import BaseModel

from cluereel.media.clips import cut_clip
from cluereel.models.backend import Blob
from cluereel.models.catalog import binding_for, open_backend
from cluereel.models.gemini.access import is_configured, uses_vertex
from cluereel.schemas.errors import UsageError
from cluereel.schemas.replies import EntitiesReply
from cluereel.schemas.requests import Media, Request
from cluereel.schemas.settings.load import load_settings
from tests.clips import run_ffmpeg

gemini = pytest.mark.skipif(
    os.environ.get("LIVE_GEMINI") != "1" or not is_configured(), reason="needs LIVE_GEMINI=1 and a key"
)
openai = pytest.mark.skipif(not os.environ.get("LIVE_OPENAI_URL"), reason="needs LIVE_OPENAI_URL")
SERVICES = [pytest.param("gemini", marks=gemini), pytest.param("openai", marks=openai)]
CLIP = Media(path="red.mp4", kind="both", start_s=0, end_s=2)
pytestmark = pytest.mark.timeout(1500)


class Colour(BaseModel):
    colour: str


@asynccontextmanager
async def connect(service, folder, tier="standard"):
    """Yields the back end, and a function that makes requests about a red clip with a tone."""
    proxy = folder / CLIP.path
    run_ffmpeg("-f", "lavfi", "-i", "color=red:r=1", "-f", "lavfi", "-i", "sine", "-t", 2, "-g", 1, proxy)
    see = {"backend": service, "max_frames": 1}
    if service == "openai":
        see |= {
            "base_url": os.environ["LIVE_OPENAI_URL"],
            "name": os.environ.get("LIVE_OPENAI_MODEL", "model"),
        }
    settings = load_settings(overrides={"models": {"see": see}, "spend": {"tier": tier}})

    async def load(media):
        return Blob(*cut_clip(proxy, media.kind, media.start_s, media.end_s))

    def request(kind=Colour, max_output_tokens=200, **binding):
        bound = binding_for(settings.models, "see").model_copy(update=binding)
        parts = (CLIP, "Which colour fills the picture?")
        return Request("live", "live", "see", bound, parts, kind.model_json_schema(), max_output_tokens)

    backend = open_backend(service, settings, load, "live-test")
    try:
        yield backend, request
    finally:
        await backend.close()


@pytest.mark.parametrize("service", SERVICES)
async def test_the_model_sees_the_clip(service, tmp_path):
    async with connect(service, tmp_path) as (backend, request):
        reply = await backend.generate(request())
    assert "red" in Colour.model_validate_json(reply.text).colour.lower()
    assert reply.usage.input_tokens > 100
    assert reply.usage.output_tokens > 0
    assert reply.model_version


@pytest.mark.parametrize("service", SERVICES)
async def test_a_nested_schema_is_accepted_and_the_output_limit_holds(service, tmp_path):
    async with connect(service, tmp_path) as (backend, request):
        reply = await backend.generate(request(EntitiesReply, max_output_tokens=3, thinking_tokens=0))
    assert reply.finish == "cut_off"


@gemini
async def test_an_unknown_model_stops_the_run(tmp_path):
    async with connect("gemini", tmp_path) as (backend, request):
        with pytest.raises(UsageError, match="unknown or retired"):
            await backend.generate(request(name="gemini-0-none"))


@gemini
async def test_flex_is_served_as_flex(tmp_path):
    async with connect("gemini", tmp_path, "flex") as (backend, request):
        assert (await backend.generate(request())).tier == "flex"


@gemini
@pytest.mark.skipif(uses_vertex(), reason="Batch needs the Developer API")
async def test_a_batch_job_is_found_and_answered(tmp_path):
    async with connect("gemini", tmp_path, "batch") as (backend, request):
        name = await backend.submit_batch(label := f"live-{uuid.uuid4().hex}", [request()])
        assert await backend.find_batch(label) == name
        for _ in range(40):
            if (replies := await backend.poll_batch(name)) is not None:
                assert "red" in Colour.model_validate_json(replies[request().key].text).colour.lower()
                return
            await asyncio.sleep(30)
    pytest.skip("the job was still queued after 20 minutes")
