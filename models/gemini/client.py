"""The calls to Gemini, through google-genai."""

import asyncio
import json
import logging
import os
from collections.abc import Mapping

from google import genai
from google.auth.exceptions import GoogleAuthError
from google.genai import types

from ...schemas.errors import CluereelError, UsageError, VideoError
from ...schemas.requests import Media, Reply, Request
from ...schemas.settings import Settings
from ..backend import MediaLoader, Transient, allow_many_connections
from .access import uses_vertex
from .batches import Batches
from .errors import FileGone, calling, no_credentials
from .files import FileStore, UploadMarks
from .uploads import VideoUploads
from .wire import Json, contents, generation_config, media_in, media_part, read_reply

log = logging.getLogger(__name__)

_CLOSE_TIMEOUT_S = 60.0
# Flex answers within 1 to 15 minutes.
_TIMEOUTS_S = {"standard": 300.0, "flex": 1200.0}
# Of 20 MB a request, after base64 and with room for the prompt.
_MAX_INLINE_BYTES = 14 * 2**20
_VERTEX_FLEX_HEADERS = {"X-Vertex-AI-LLM-Shared-Request-Type": "flex"}


class GeminiClient:
    def __init__(self, settings: Settings, load_media: MediaLoader, owner: str) -> None:
        self._vertex = uses_vertex()
        if self._vertex and settings.spend.tier == "batch":
            raise UsageError("Batch jobs on Vertex are not supported. spend.tier=flex has the same price.")
        self._flex = settings.spend.tier == "flex"
        self._timeout_s = settings.spend.timeout_s or _TIMEOUTS_S["flex" if self._flex else "standard"]
        self._load_media = load_media
        self._client = _open_client()
        marks = UploadMarks(owner)
        self._store = FileStore(self._client.aio, marks)
        self._uploads = VideoUploads(self._store, load_media, marks.own)
        self.batches = Batches(self._client.aio, self._store, marks, load_media)
        allow_many_connections()

    async def generate(self, request: Request) -> Reply:
        if self._vertex:
            return await self._call(request, await self._inline(request))
        try:
            return await self._call_with_uploads(request)
        except FileGone:  # Refused before any work, so this is still the one try.
            return await self._call_with_uploads(request)

    async def release(self, video_id: str) -> None:
        await self._uploads.release(video_id)

    async def close(self) -> None:
        try:
            async with asyncio.timeout(_CLOSE_TIMEOUT_S):
                await self._uploads.release_all()
                await self._store.tidy()
        except (Transient, CluereelError, TimeoutError) as error:
            log.warning("Some uploads may be left. They expire in 48 hours. %s", error)
        finally:
            await self._client.aio.aclose()
            self._client.close()

    async def _call_with_uploads(self, request: Request) -> Reply:
        """Even small clips are uploaded: inline they are a third larger, and stay in memory while waiting."""
        media = media_in(request)
        uploads = await asyncio.gather(*(self._uploads.get(request.video_id, each) for each in media))
        try:
            return await self._call(request, {m: u.part() for m, u in zip(media, uploads, strict=True)})
        except FileGone:
            await self._uploads.discard(request.video_id, uploads)
            raise

    async def _inline(self, request: Request) -> dict[Media, Json]:
        blobs = {media: await self._load_media(media) for media in media_in(request)}
        if (size := sum(len(blob.data) for blob in blobs.values())) > _MAX_INLINE_BYTES:
            raise VideoError(
                "too_long",
                f"Vertex has no file store and takes {_MAX_INLINE_BYTES >> 20} MB of media a request, but "
                f"{request.stage} needs {size / 2**20:.1f} MB. Lower script.window_s, or use GEMINI_API_KEY.",
            )
        return {m: media_part("inlineData", blob.mime_type, data=blob.data) for m, blob in blobs.items()}

    async def _call(self, request: Request, media_parts: Mapping[Media, Json]) -> Reply:
        model = str(request.binding.name)
        config = types.GenerateContentConfig(
            **generation_config(request),
            service_tier=types.ServiceTier.FLEX if self._flex and not self._vertex else None,
            # The SDK would otherwise make further billed requests by itself.
            automatic_continuation=False,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            should_return_http_response=True,
            http_options=types.HttpOptions(
                headers=_VERTEX_FLEX_HEADERS if self._flex and self._vertex else None,
                timeout=round(self._timeout_s * 1000),  # Also tells the server how long to keep trying.
            ),
        )
        content = types.Content.model_validate(contents(request, media_parts)[0])
        async with calling(self._timeout_s, billed=True):
            response = await self._client.aio.models.generate_content(
                model=model, contents=content, config=config
            )
            body = json.loads((response.sdk_http_response or types.HttpResponse()).body or "")
        return read_reply(body, "flex" if self._flex else "standard")


def _open_client() -> genai.Client:
    # Without retry options the SDK silently sends a request again after a dropped connection.
    options = types.HttpOptions(retry_options=types.HttpRetryOptions(attempts=1))
    if not uses_vertex():
        options.api_version = "v1beta"  # The SDK's default, v1, lacks preview models, aliases and flex.
    project = os.environ.get("GOOGLE_CLOUD_PROJECT") if uses_vertex() else None
    # Named here, because with a custom address the SDK drops a project that it read from the environment.
    location = (os.environ.get("GOOGLE_CLOUD_LOCATION") or "global") if project else None
    try:
        return genai.Client(project=project or None, location=location, http_options=options)
    except (GoogleAuthError, ValueError) as error:
        raise no_credentials(error) from None
