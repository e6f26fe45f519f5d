"""The review app."""

from pydantic import Field

from .section import Section


class ReviewSettings(Section):
    """The review app, and what its decisions mean for exports."""

    host: str = Field(default="127.0.0.1", min_length=1)
    """The address to listen on. Any but loopback needs a token."""
    port: int = Field(default=8765, ge=0, le=65535)
    """The port to listen on. With 0, any free one."""
    public_names: list[str] = []
    """Further host names under which the app is reached, as behind a proxy. Any of them needs a token."""
    min_accepts: int = Field(default=1, ge=1)
    """How many people must accept an item, in its latest round, for it to count as human-reviewed."""
