"""The Files API. A medium is measured when it arrives, and its bytes are dropped."""

import secrets
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from .gemini_wire import fields
from .media import MIME_TYPES, SeenMedia, see
from .refusals import FILE_STORAGE, Refusal, exhausted, invalid, missing_file

_MAX_FILE_BYTES = 2 * 2**30
_CHUNK_BYTES = 8 * 2**20


def timestamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def page(entries, query, name, describe):
    """One page of a listing, newest first. `entries` have a rising `serial`."""
    size = min(int(query.get("pageSize", 10)), 100)
    before = float(query.get("pageToken", "inf"))
    rest = [entry for entry in reversed(entries) if entry.serial < before]
    body = {name: [describe(entry) for entry in rest[:size]]} if rest else {}
    return body | ({"nextPageToken": str(rest[size - 1].serial)} if len(rest) > size else {})


@dataclass
class File:
    display_name: str
    mime_type: str
    size_bytes: int
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    created_s: float = field(default_factory=time.time)
    serial: int = field(default_factory=time.monotonic_ns)
    data: bytearray = field(default_factory=bytearray)
    seen: SeenMedia | None = None
    failed: bool = False


class Files:
    def __init__(self, options, totals):
        self._options = options
        self._totals = totals
        self._arriving = {}
        self._stored = {}
        self._stored_bytes = 0

    def start(self, headers, body):
        """Returns the id of the upload."""
        if headers.get("X-Goog-Upload-Protocol") != "resumable":
            raise invalid("Only resumable uploads are accepted.")
        size_bytes = int(headers["X-Goog-Upload-Header-Content-Length"])
        described = fields(body.get("file", {}), "name displayName mimeType sizeBytes")
        if not 0 < size_bytes <= _MAX_FILE_BYTES or len(described.get("displayName", "")) > 512:
            raise invalid("The file is empty or too large, or its display name is too long.")
        self._expire()
        if self._stored_bytes + size_bytes > self._options.storage_bytes:
            raise exhausted({FILE_STORAGE: self._options.storage_bytes}, 2**63 - 1)
        upload_id = secrets.token_urlsafe(24)
        mime_type = headers["X-Goog-Upload-Header-Content-Type"]
        self._arriving[upload_id] = File(described.get("displayName", ""), mime_type, size_bytes)
        return upload_id

    def append(self, upload_id, headers, chunk):
        """Returns the file once it is whole."""
        file = self._arriving.get(upload_id)
        if file is None or int(headers["X-Goog-Upload-Offset"]) != len(file.data):
            raise invalid("No such upload, or the wrong offset.")
        final = "finalize" in headers["X-Goog-Upload-Command"]
        if len(file.data) + len(chunk) != file.size_bytes if final else len(chunk) % _CHUNK_BYTES:
            raise invalid("The chunk has the wrong size.")
        file.data += chunk
        self._totals.uploaded_bytes += len(chunk)
        if not final:
            return None
        del self._arriving[upload_id]
        self._totals.uploads += 1
        if file.mime_type in MIME_TYPES:
            try:
                file.seen = see(file.data, file.mime_type)
            except Refusal:
                file.failed = True
            file.data = bytearray()
        return self.add(file)

    def add(self, file):
        file.serial = time.monotonic_ns()
        self._stored[file.id] = file
        self._stored_bytes += file.size_bytes
        return file

    def all(self):
        self._expire()
        return list(self._stored.values())

    def get(self, file_id):
        self._expire()
        if file_id not in self._stored:
            raise missing_file(file_id)
        return self._stored[file_id]

    def delete(self, file_id):
        self._stored_bytes -= self._stored.pop(self.get(file_id).id).size_bytes

    def medium(self, file_id):
        file = self.get(file_id)
        if self._state(file) != "ACTIVE":
            message = f"The File {file_id} is not in an ACTIVE state and usage is not allowed."
            raise Refusal(400, "FAILED_PRECONDITION", message)
        if file.seen is None:
            raise invalid(f"Unsupported MIME type: {file.mime_type}")
        return file.seen

    def describe(self, file, *, just_arrived=False):
        processing = just_arrived and file.mime_type.startswith("video/")
        state = "PROCESSING" if processing else self._state(file)
        return {
            "name": f"files/{file.id}",
            "displayName": file.display_name,
            "mimeType": file.mime_type,
            "sizeBytes": str(file.size_bytes),
            "createTime": timestamp(file.created_s),
            "expirationTime": timestamp(file.created_s + self._options.file_life_s),
            "uri": f"https://generativelanguage.googleapis.com/v1beta/files/{file.id}",
            "state": state,
            "source": "UPLOADED",
        } | (
            {"error": {"code": 3, "message": "The file failed to be processed."}} if state == "FAILED" else {}
        )

    def _state(self, file):
        if file.mime_type.startswith("video/") and time.time() < file.created_s + self._options.processing_s:
            return "PROCESSING"
        return "FAILED" if file.failed else "ACTIVE"

    def _expire(self):
        while self._stored:
            oldest = next(iter(self._stored.values()))
            if time.time() < oldest.created_s + self._options.file_life_s:
                return
            self._stored_bytes -= self._stored.pop(oldest.id).size_bytes
