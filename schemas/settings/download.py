"""How videos are downloaded."""

from pydantic import Field

from .section import Section


class DownloadSettings(Section):
    """How videos are downloaded. A proxy may hold a password, so it is set by `CLUEREEL_PROXY`."""

    cookies_file: str | None = None
    """A cookies.txt in Netscape format. It is read and never rewritten."""
    workers: int = Field(default=3, ge=1, le=64)
    """Downloads at once."""
    pause_s: float | None = Field(default=None, ge=0)
    """The least time between the starts of two downloads from one site; each wait is stretched at random up
    to twice this. Look-ups wait a quarter as long. Unset, it is 10 for video platforms, else 0.5."""
    retries: int = Field(default=3, ge=0, le=20)
    """Further tries after a cut connection, a timeout or a server error."""
    silence_s: float = Field(default=30, gt=0)
    """How long a connection may stay silent."""
    timeout_s: float = Field(default=1800, gt=0)
    """How long one download may take in all."""
    max_gb: float = Field(default=4, gt=0)
    """The largest download. Scratch space needs twice this for each worker at worst."""
    max_playlist_videos: int = Field(default=5000, ge=1)
    """The most videos that one playlist, channel or feed may hold. A longer one is cut, with a warning."""
