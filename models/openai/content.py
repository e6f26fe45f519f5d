"""A request as chat content, in the form that the role's model takes."""

import asyncio
import base64
import io
import json
import math
import wave
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import av
from PIL import Image

from ...media.proxy import AUDIO_RATE_HZ, audio_samples, read_frames
from ...schemas.errors import UsageError
from ...schemas.requests import Media, Request
from ...schemas.times import clock
from ..backend import Blob, MediaLoader

Json = dict[str, Any]


@dataclass
class Content:
    """One user message, and what it holds."""

    parts: list[Json]
    is_text: bool = False
    fields: Json = field(default_factory=dict)  # What vLLM needs beside the message.
    frame_pixels: int = 0
    videos: list[Media] = field(default_factory=list)
    sounds: list[Media] = field(default_factory=list)
    has_sound_in_video: bool = False

    @property
    def frames(self) -> list[Json]:
        return [part for part in self.parts if part["type"] == "image_url"]

    @property
    def message(self) -> Any:
        return "\n\n".join(part["text"] for part in self.parts) if self.is_text else self.parts


async def chat_content(request: Request, load_media: MediaLoader) -> Content:
    blobs = {part: await load_media(part) for part in request.parts if isinstance(part, Media)}
    return await asyncio.to_thread(_content, request, blobs)


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def blank_frame() -> Json:
    return _image_part(Image.new("RGB", (448, 448), "gray"))


def _content(request: Request, blobs: Mapping[Media, Blob]) -> Content:
    inputs = request.binding.inputs or ("frames" if request.role == "see" else "frames+audio")
    with_sound = {media for media, blob in blobs.items() if media.kind != "visual" and _has_sound(blob)}
    if inputs == "frames":
        # Only `see` has the transcript to go on. Anywhere else, a deaf model would answer wrongly.
        if any(media.kind == "audio" or request.role != "see" for media in with_sound):
            raise UsageError(
                f"`{request.role}` needs a model that hears, and models.{request.role}.inputs is `frames`. "
                f"Choose a model with audio input, or --set models.{request.role}.backend=local"
            )
        with_sound = set()
    # vLLM's switch holds for the whole request, and it then refuses any other audio.
    sound_in_video = inputs == "video" and all(m.kind == "both" and m in with_sound for m in blobs)
    lengths_s = [_seconds(media) for media in blobs if media.kind != "audio"]
    step_s = max(1, math.ceil(sum(lengths_s) / request.binding.max_frames))
    content = Content([], is_text=not blobs, sounds=list(with_sound), has_sound_in_video=sound_in_video)
    for part in request.parts:
        if isinstance(part, str):
            content.parts.append(text_part(part))
            continue
        blob = blobs[part]
        if part.kind != "audio" and inputs == "video":
            content.parts.append(_url_part("video_url", blob))
            content.videos.append(part)
        elif part.kind != "audio":
            _add_frames(content, part, blob, step_s)
        if part in with_sound and not sound_in_video:
            content.parts.append(
                {"type": "input_audio", "input_audio": {"data": _wav(blob), "format": "wav"}}
            )
    # Local servers enforce the schema without showing it to the model.
    content.parts.append(text_part(json.dumps({"reply_in_json_schema": request.reply_schema})))
    if content.videos:
        content.fields = {
            "media_io_kwargs": {"video": {"num_frames": max(lengths_s)}},  # It would load 32.
            "mm_processor_kwargs": {"use_audio_in_video": sound_in_video},
        }
    return content


def _seconds(media: Media) -> int:
    return math.ceil(media.end_s) - math.floor(media.start_s)


def _has_sound(blob: Blob) -> bool:
    with av.open(io.BytesIO(blob.data), "r") as container:
        return bool(container.streams.audio)


def _add_frames(content: Content, media: Media, blob: Blob, step_s: int) -> None:
    """Each frame follows its time, since prompts name moments."""
    length_s = _seconds(media)
    seconds = range(min(step_s, length_s) // 2, length_s, step_s)
    for second, frame in zip(seconds, read_frames(blob.data, seconds), strict=True):
        content.parts += [text_part(clock(second)), _image_part(frame)]
        content.frame_pixels = frame.width * frame.height


def _image_part(frame: Image.Image) -> Json:
    frame.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return _url_part("image_url", Blob(jpeg.getvalue(), "image/jpeg"))


def _url_part(kind: str, blob: Blob) -> Json:
    return {
        "type": kind,
        kind: {"url": f"data:{blob.mime_type};base64,{base64.b64encode(blob.data).decode()}"},
    }


def _wav(blob: Blob) -> str:
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(AUDIO_RATE_HZ)
        file.writeframes((audio_samples(blob.data).clip(-1, 1) * 32767).astype("<i2").tobytes())
    return base64.b64encode(buffer.getvalue()).decode()
