"""A request's media as chat content, in the form that the role's model takes."""

import base64
import io
import math
import wave
from collections.abc import Mapping
from typing import Any

import av

from ...media.proxy import AUDIO_RATE_HZ, audio_samples, read_frames
from ...schemas.errors import UsageError
from ...schemas.requests import Media, Request
from ...schemas.times import clock
from ..backend import Blob

Json = dict[str, Any]


def chat_content(request: Request, blobs: Mapping[Media, Blob]) -> tuple[list[Json], Json]:
    """The message's parts, and the fields that vLLM needs beside them."""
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
    parts: list[Json] = []
    for part in request.parts:
        if isinstance(part, str):
            parts.append(text_part(part))
            continue
        blob = blobs[part]
        if part.kind != "audio":
            parts += [_url_part("video_url", blob)] if inputs == "video" else _frames(part, blob, step_s)
        if part in with_sound and not sound_in_video:
            parts.append({"type": "input_audio", "input_audio": {"data": _wav(blob), "format": "wav"}})
    if inputs != "video" or not lengths_s:
        return parts, {}
    return parts, {
        "media_io_kwargs": {"video": {"num_frames": max(lengths_s)}},  # It would load 32.
        "mm_processor_kwargs": {"use_audio_in_video": sound_in_video},
    }


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def _seconds(media: Media) -> int:
    return math.ceil(media.end_s) - math.floor(media.start_s)


def _has_sound(blob: Blob) -> bool:
    with av.open(io.BytesIO(blob.data), "r") as container:
        return bool(container.streams.audio)


def _frames(media: Media, blob: Blob, step_s: int) -> list[Json]:
    """Each frame follows its time, since prompts name moments."""
    length_s = _seconds(media)
    seconds = range(min(step_s, length_s) // 2, length_s, step_s)
    parts = []
    for second, frame in zip(seconds, read_frames(blob.data, seconds), strict=True):
        frame.save(jpeg := io.BytesIO(), "JPEG", quality=80)
        parts += [text_part(clock(second)), _url_part("image_url", Blob(jpeg.getvalue(), "image/jpeg"))]
    return parts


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
