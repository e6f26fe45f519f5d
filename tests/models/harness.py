"""A back end with a real proxy to cut its media from."""

import os
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from pydantic import BaseModel

from cluereel.media.clips import cut_clip
from cluereel.models.backend import Blob
from cluereel.models.catalog import open_backend
from cluereel.schemas.errors import VideoError
from cluereel.schemas.requests import Media, Request
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.settings.models import Binding
from tests.clips import make_clip, run_ffmpeg
from tests.standin import StandIn

GEMINI_MODEL = "gemini-3.8-flash"


class Remark(BaseModel):
    text: str


@dataclass
class Rig:
    standin: StandIn
    binding: Binding
    folder: Path
    backend: object = None
    loaded: list = field(default_factory=list)

    def media(self, kind="both", seconds=6, seed=0, audio=True):
        path = self.folder / f"{seconds}-{seed}-{audio}.mp4"
        if not path.exists():
            clip = make_clip(self.folder / "clip.mp4", seconds, seed, audio=audio, fps=1, scene_s=1)
            run_ffmpeg("-i", clip, "-g", 1, "-preset", "ultrafast", "-c:a", "copy", path)  # All key frames.
        return Media(path=str(path), kind=kind, start_s=0, end_s=seconds)

    def request(self, *parts, video_id="video", role="see", schema=None, max_output_tokens=200, **binding):
        return Request(
            video_id=video_id,
            stage="test/remark",
            role=role,
            binding=self.binding.model_copy(update=binding),
            parts=parts or ("Say something.",),
            reply_schema=schema or Remark.model_json_schema(),
            max_output_tokens=max_output_tokens,
        )

    async def ask(self, *parts, **options):
        return await self.backend.generate(self.request(*parts, **options))

    async def load(self, media):
        self.loaded.append(media)
        if not os.path.exists(media.path):
            raise VideoError("missing_file", f"Lost {media.path}")
        return Blob(*cut_clip(Path(media.path), media.kind, media.start_s, media.end_s))


@asynccontextmanager
async def open_rig(name, folder, standin=None, *, env=None, owner="mine", **spend):
    """`name` is gemini, vertex, openai or local. Brings its own stand-in unless given one."""
    if standin is None:
        with StandIn() as own:
            async with open_rig(name, folder, own, env=env, owner=owner, **spend) as rig:
                yield rig
        return
    if name == "openai":
        binding = Binding(backend="openai", name="served-model", base_url=f"{standin.url}/v1")
    elif name == "local":
        binding = Binding(backend="local")
    else:
        binding = Binding(backend="gemini", name=GEMINI_MODEL, thinking="low")
    rig = Rig(standin, binding, folder)
    with pytest.MonkeyPatch.context() as patch:
        for variable in [variable for variable in os.environ if variable.startswith("OPENAI_")]:
            patch.delenv(variable)
        for variable, value in (
            (standin.vertex_env if name == "vertex" else standin.env) | (env or {})
        ).items():
            patch.setenv(variable, value)
        settings = load_settings(overrides={"spend": spend})
        rig.backend = open_backend(binding.backend, settings, rig.load, owner)
        try:
            yield rig
        finally:
            await rig.backend.close()
