"""How videos are decoded, and the limits on them."""

from pydantic import Field

from .section import Section


class MediaSettings(Section):
    """How videos are decoded, and the limits on them. A file past a limit fails before it is decoded."""

    max_duration_s: float = Field(default=4 * 3600, gt=0)
    """The longest video that is decoded."""
    max_pixels: int = Field(default=8192 * 4320, gt=0, lt=2**31)
    """The most pixels in one frame. The default is 8K."""
    max_file_gb: float = Field(default=20, gt=0)
    """The largest file that is opened."""
    timeout_s: float = Field(default=3600, gt=0, le=1e6)
    """How long ffmpeg may work on one video."""
