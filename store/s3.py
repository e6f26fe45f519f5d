"""S3 through s3fs, which is slow to load. Import this only where a location is on S3."""

from typing import Any

from botocore.exceptions import BotoCoreError, NoCredentialsError
from s3fs import S3FileSystem


class S3(S3FileSystem):
    """Fails with OSError, as a disk does. s3fs itself translates only the errors that a server sends."""

    def __init__(self, **options: Any) -> None:
        # Other processes write too, so a cached listing would be stale.
        super().__init__(**{**options, "use_listings_cache": False})

    async def _call_s3(self, method: str, *args: Any, **kwargs: Any) -> Any:
        try:
            return await super()._call_s3(method, *args, **kwargs)
        except NoCredentialsError:
            raise PermissionError(
                "S3 needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
            ) from None
        except (BotoCoreError, ValueError) as error:  # The last is how a malformed endpoint is reported.
            raise ConnectionError(f"Cannot use S3: {error}") from None
