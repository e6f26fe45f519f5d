"""S3 through s3fs, which is slow to load. Import this only where a location is on S3."""

import os
from functools import partial
from typing import Any, Self

from botocore.exceptions import BotoCoreError, NoCredentialsError
from fsspec.spec import AbstractBufferedFile
from s3fs import S3FileSystem

# Some S3-compatible stores refuse the checksums that botocore adds unasked. Its own variables turn them on.
_CHECKSUM_OPTIONS = ("request_checksum_calculation", "response_checksum_validation")


def open_s3() -> Any:
    """An S3FileSystem that fails with OSError, as a disk does."""
    checksums = {name: os.environ.get(f"AWS_{name.upper()}") or "when_required" for name in _CHECKSUM_OPTIONS}
    # Other processes write too, so a cached listing would be stale.
    return _WithOSErrors(S3FileSystem(use_listings_cache=False, config_kwargs=checksums))


def facts_of(s3: Any, path: str) -> dict[str, Any] | None:
    """The time and ETag of an object, or None if it is missing."""
    bucket, _, key = path.partition("/")
    try:  # `info` would go on to look for a folder of that name.
        return s3.call_s3("head_object", Bucket=bucket, Key=key)
    except FileNotFoundError:
        return None


def as_os_error(error: Exception) -> Exception:
    """s3fs itself translates only the errors that a server sends."""
    if isinstance(error, NoCredentialsError):
        return PermissionError(
            "S3 needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
        )
    if isinstance(error, BotoCoreError | ValueError):  # The last is how a malformed endpoint is reported.
        return ConnectionError(f"Cannot use S3: {error}")
    return error


class _WithOSErrors:
    """Stands for the file system, or for a file that it has opened."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._inner, name)
        return partial(self._call, found) if callable(found) else found

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens its own connection."""
        return open_s3, ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @staticmethod
    def _call(method: Any, *args: Any, **keywords: Any) -> Any:
        try:
            result = method(*args, **keywords)
        except (BotoCoreError, ValueError) as error:
            raise as_os_error(error) from None
        return _WithOSErrors(result) if isinstance(result, AbstractBufferedFile) else result
