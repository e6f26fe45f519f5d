"""Finds out from a server's token counts whether it gave the model all that it was sent.

Ollama answers with status 200 after dropping the start of a long prompt, or media that its model cannot take.
vLLM may load fewer frames than it is asked to, and some models hear only the first 30 s.
"""

import asyncio
import re
import string
from dataclasses import replace

from ...schemas.errors import UsageError, VideoError
from ...schemas.requests import Media, Reply, Request
from ..backend import MediaLoader
from ..prices import CHARACTERS_PER_TOKEN, price_of
from .content import Content, Json, blank_frame, chat_content, text_part
from .server import VLLM_VIDEO_FLAGS, Server

# Tokenizers do not merge across these boundaries, though some join one mark to the word after it.
_MARK = f"[{re.escape(string.punctuation)}]"
_PIECES = re.compile(rf"{_MARK}?[A-Za-z\x80-\U0010ffff]+|\d{{1,3}}|{_MARK}+")
_TEXT_MARGIN = 0.9
# The fewest that any model is known to use: 64 for a frame of 480p, and 6.25 a second of sound.
_LEAST_FRAME_TOKENS = 32
_MOST_PIXELS_PER_TOKEN = 2000
_LEAST_TOKENS_PER_S = 5
_SHORTEST_PROBE_S = 4
_AUDIO_CHUNK_S = 30  # Encoders pad sound to this, or cut it there.
_PLACEHOLDER_TOKENS = 16  # Media that is left out still adds a tag of a few tokens.
_USUAL_FRAMES = 32
_PROBE_SCHEMA = {"title": "Probe", "type": "object", "properties": {}}


class TruncationGuard:
    """For one model on one server. Its methods raise UsageError, with the remedy, when input was dropped.

    Every reply's count is compared with the fewest tokens that its request can have. On a free inference
    server, probes of one output token also measure its media, each kind and length once.
    """

    def __init__(self, server: Server, load_media: MediaLoader) -> None:
        self._server = server
        self._load_media = load_media
        self._probing = asyncio.Lock()
        self._frame_tokens: dict[int, int] = {}  # By the pixels of a frame.
        self._proven: dict[str, float] = {}  # The greatest size of each kind that is known to arrive.

    async def check_media(self, request: Request, content: Content) -> None:
        """Before the request is sent."""
        if content.is_text or not await self._may_probe(request):
            return
        async with self._probing:
            if content.frames:
                await self._check_frames(request, content)
            if content.videos:
                await self._check_video(request, max(content.videos, key=_length_s))
            if content.sounds and _length_s(sound := max(content.sounds, key=_length_s)) >= _SHORTEST_PROBE_S:
                await self._check_sound(request, sound, in_video=content.has_sound_in_video)

    async def check_reply(self, request: Request, content: Content, reply: Reply) -> None:
        usage = reply.usage
        if not (request.binding.check_tokens and (counted := usage.input_tokens)):
            return
        if counted < (least := self._least_tokens(content)):
            raise self._too_long(request, f"it read {counted:,} tokens of at least {least:,}")
        if limit := await self._server.silent_context_limit(str(request.binding.name)):
            total = counted + usage.output_tokens + usage.thinking_tokens
            # A reply that was cut off is never used, whatever was forgotten while it was written.
            if counted >= limit - 1 or (total > limit and reply.finish != "cut_off"):
                raise self._too_long(request, f"prompt and reply overflow its context of {limit:,} tokens")
        elif counted % 1024 in (0, 1023) and await self._may_probe(request):  # The usual context sizes.
            longer = replace(content, parts=[*content.parts, text_part("Reply now. " * 8)])
            try:
                if await self._count(request, longer) <= counted:
                    raise self._too_long(request, f"it reads no more than {counted:,} tokens")
            except VideoError:
                return  # It refuses what does not fit.

    async def _check_frames(self, request: Request, content: Content) -> None:
        async def count(*frames: Json) -> int:
            return await self._count(request, Content([*frames, text_part(".")]))

        if self._is_new("frame", 1):
            remedy = f"Bind `{request.role}` to a model that sees"
            self._require_more(request, await count(blank_frame()), await count(), "pictures", remedy)
            self._proven["frame"] = 1
        # Some models give a lone picture more tokens, so a frame is measured as one of several.
        if len(content.frames) >= 3 and content.frame_pixels not in self._frame_tokens:
            frame = content.frames[0]
            each = await count(frame, frame, frame) - await count(frame, frame)
            self._frame_tokens[content.frame_pixels] = each - 2  # Less the separator.

    async def _check_video(self, request: Request, video: Media) -> None:
        """A server that samples a fixed number of frames counts the same for a shorter clip."""
        frames = _length_s(video)
        if self._is_new("video", frames) and frames > _USUAL_FRAMES:
            whole = await self._count_start(request, video, "visual", frames)
            shorter = await self._count_start(request, video, "visual", frames - _SHORTEST_PROBE_S)
            remedy = f"Start vLLM with {VLLM_VIDEO_FLAGS}"
            # Under a budget of pixels, fewer frames may count for more.
            self._require_more(request, max(whole, shorter), min(whole, shorter), "frames of a video", remedy)
            self._proven["video"] = frames

    async def _check_sound(self, request: Request, sound: Media, *, in_video: bool) -> None:
        role, length_s = request.role, _length_s(sound)
        remedy = f"Bind `{role}` to a model that hears" + ", or set models.see.inputs=frames" * (
            role == "see"
        )
        if in_video and self._is_new("sound in video", 1):
            heard = await self._count_start(request, sound, "both", _SHORTEST_PROBE_S)
            silent = await self._count_start(request, sound, "visual", _SHORTEST_PROBE_S)
            self._require_more(request, heard, silent, "the sound of a video", remedy)
            self._proven["sound in video"] = 1
        last_chunk_s = (length_s - _SHORTEST_PROBE_S) // _AUDIO_CHUNK_S * _AUDIO_CHUNK_S
        for start_s, end_s in [(0, _SHORTEST_PROBE_S), (last_chunk_s, length_s)]:
            if self._is_new("sound", start_s):
                whole = await self._count_start(request, sound, "audio", end_s)
                shorter = await self._count_start(request, sound, "audio", start_s)
                what = f"sound after the first {start_s:g} s" if start_s else "sound"
                longer = f"Give `{role}` a model and context for {end_s:.0f} s, or lower script.window_s"
                self._require_more(request, whole, shorter, what, longer if start_s else remedy)
                self._proven["sound"] = start_s

    async def _may_probe(self, request: Request) -> bool:
        """Probes are outside the budget, and behind a relay each could take as long as a real request."""
        price = price_of(request.binding, request.role)
        is_free = not (price.input_usd or price.output_usd)
        return request.binding.check_tokens and is_free and await self._server.lists_models()

    def _is_new(self, kind: str, size: float) -> bool:
        return size > self._proven.get(kind, -1)

    def _least_tokens(self, content: Content) -> int:
        text = " ".join(part["text"] for part in content.parts if part["type"] == "text")
        of_text = _TEXT_MARGIN * min(len(_PIECES.findall(text)), len(text) / CHARACTERS_PER_TOKEN)
        frame = min(_LEAST_FRAME_TOKENS, content.frame_pixels // _MOST_PIXELS_PER_TOKEN)
        frame = max(frame, self._frame_tokens.get(content.frame_pixels, 0))
        heard_s = sum(min(_length_s(sound), _AUDIO_CHUNK_S) for sound in content.sounds)
        return int(of_text + frame * len(content.frames) + _LEAST_TOKENS_PER_S * heard_s)

    async def _count_start(self, request: Request, media: Media, kind: str, length_s: float) -> int:
        clip = media.model_copy(update={"kind": kind, "end_s": media.start_s + length_s})
        probe = replace(request, parts=(clip,) if length_s else (), reply_schema=_PROBE_SCHEMA)
        return await self._count(probe, await chat_content(probe, self._load_media))

    async def _count(self, request: Request, content: Content) -> int:
        probe = replace(request, reply_schema=_PROBE_SCHEMA)
        return (await self._server.complete(probe, content, 1)).usage.input_tokens

    def _require_more(self, request: Request, more: int, fewer: int, what: str, remedy: str) -> None:
        if more and more - fewer < _PLACEHOLDER_TOKENS:  # A server that counts nothing tells nothing.
            raise self._error(request, f"drops {what}", remedy)

    def _too_long(self, request: Request, evidence: str) -> UsageError:
        has_media = any(isinstance(part, Media) for part in request.parts)
        remedy = "Give it a larger context (start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more)"
        if has_media:
            remedy += f", lower models.{request.role}.max_frames, or use a model that takes these media"
        return self._error(request, f"dropped part of a prompt: {evidence}", remedy)

    def _error(self, request: Request, finding: str, remedy: str) -> UsageError:
        return UsageError(
            f"{request.binding.name} at {self._server.url} {finding}. {remedy}. If the server only "
            f"miscounts, set models.{request.role}.check_tokens=false."
        )


def _length_s(media: Media) -> float:
    return media.end_s - media.start_s
