"""Serves a file or an S3 object, whole or in part."""

import re
from collections.abc import Iterator

from fastapi.responses import FileResponse, Response, StreamingResponse

from ..store.originals import s3_filesystem

CHUNK_BYTES = 2**21


def ranged(location: str, media_type: str, wanted: str | None) -> Response:
    """`wanted` is the Range header. On S3 any but a single range gets the whole, as HTTP allows."""
    if not location.startswith("s3://"):
        return FileResponse(location, media_type=media_type)
    s3 = s3_filesystem()
    size = s3.size(location)
    start, end, headers = 0, size, {"Accept-Ranges": "bytes"}
    if asked := re.fullmatch(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))", wanted or ""):
        first, last, tail = asked.groups()
        start = max(0, size - int(tail)) if tail else int(first)
        end = min(size, int(last) + 1) if last else size
        if start >= end:
            return Response(status_code=416, headers={"Content-Range": f"bytes */{size}"})
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"

    def chunks() -> Iterator[bytes]:
        for offset in range(start, end, CHUNK_BYTES):
            yield s3.cat_file(location, start=offset, end=min(end, offset + CHUNK_BYTES))

    headers["Content-Length"] = str(end - start)
    return StreamingResponse(chunks(), 206 if asked else 200, headers, media_type)
