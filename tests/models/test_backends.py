"""What every back end owes the stages: the real prompts go in, and replies of the asked shape come out."""

import asyncio
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import pytest

from cluereel.models.catalog import binding_for
from cluereel.prompts.loader import Prompts
from cluereel.schemas.errors import VideoError
from cluereel.schemas.judging import AnswersReply, Passage, Shown, View
from cluereel.schemas.replies import TranscriptReply, VisualsReply
from cluereel.schemas.requests import Media, Request
from cluereel.schemas.script import Shot
from cluereel.schemas.settings.models import ModelSettings
from cluereel.schemas.times import parse_time
from tests.clips import run_ffmpeg
from tests.models.harness import open_rig
from tests.shared import SAMPLE

CLIP_S = 10
_needs_extra = pytest.mark.skipif(not find_spec("faster_whisper"), reason="needs the `local` extra")


@pytest.fixture(
    params=["gemini", "vertex", "openai", pytest.param("local", marks=[pytest.mark.slow, _needs_extra])]
)
async def rig(request, tmp_path):
    async with open_rig(request.param, tmp_path) as rig:
        yield rig


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    path = tmp_path_factory.mktemp("proxy") / "proxy.mp4"
    run_ffmpeg(
        "-i", SAMPLE, "-t", CLIP_S, "-vf", "fps=1", "-g", 1, "-preset", "ultrafast", "-c:a", "copy", path
    )
    return str(path)


def staged(rig, role, stage, kind, *media, **facts):
    local = rig.binding.backend == "local"
    binding = binding_for(ModelSettings(preset="local"), role) if local else rig.binding
    parts = (*media, Prompts().render(stage, **facts))
    return Request("video", stage, role, binding, parts, kind.model_json_schema(), 1000, facts=facts)


def transcription(rig, proxy):
    audio = Media(path=proxy, kind="audio", start_s=0, end_s=CLIP_S)
    return staged(rig, "hear", "script/transcript", TranscriptReply, audio, duration_s=CLIP_S)


async def answer(rig, request, kind):
    reply = await rig.backend.generate(request)
    assert (reply.finish, reply.tier, bool(reply.model_version)) == ("complete", "standard", True)
    return kind.model_validate_json(reply.text)


async def test_it_hears_also_after_the_video_was_released(rig, proxy):
    await rig.backend.release("video")
    heard = await answer(rig, transcription(rig, proxy), TranscriptReply)
    assert heard.lines
    assert all(0 <= parse_time(line.start) <= parse_time(line.end) <= CLIP_S + 1 for line in heard.lines)
    await rig.backend.release("video")
    assert rig.standin.files == []
    assert await answer(rig, transcription(rig, proxy), TranscriptReply) == heard


async def test_it_sees(rig, proxy):
    clip = Media(path=proxy, kind="visual", start_s=4, end_s=6)
    facts = {"clips": [[Shot(id="V7", start_s=0, end_s=2, text="")]], "entities": []}
    seen = await answer(rig, staged(rig, "see", "script/visuals", VisualsReply, clip, **facts), VisualsReply)
    assert [(shot.id, bool(shot.text)) for shot in seen.shots] == [("V7", True)]


async def test_it_keeps_simultaneous_requests_apart(rig):
    view = View(senses="audio", passages=[Passage(id="S1", modality="audio", text="A bell rings twice")])
    requests = [
        staged(rig, "judge", "check/answer", AnswersReply, view=view, questions=[question], must_answer=True)
        for question in (
            Shown(number=n, question="What rings?", options=["A bell", "A phone"]) for n in (1, 2)
        )
    ]
    replies = await asyncio.gather(*(answer(rig, request, AnswersReply) for request in requests))
    assert [[each.number for each in reply.answers] for reply in replies] == [[1], [2]]
    assert [len(reply.answers[0].odds) for reply in replies] == [2, 2]


async def test_lost_media_fails_only_its_video(rig, proxy):
    request = transcription(rig, proxy)
    lost = request.parts[0].model_copy(update={"path": proxy + ".gone"})
    with pytest.raises(VideoError) as caught:
        await rig.backend.generate(replace(request, parts=(lost, *request.parts[1:])))
    assert caught.value.cause == "missing_file"


def test_what_a_back_end_can_do_is_read_without_its_libraries():
    code = """
import sys
from cluereel.schemas.settings.models import Binding
print([name for name in ("gemini", "openai", "local") if Binding(backend=name).can.follows_prompts])
print({"google.genai", "openai", "torch", "av", "numpy"} & sys.modules.keys())
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["['gemini', 'openai']", "set()"]
