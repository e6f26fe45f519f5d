"""How videos are downloaded."""

from .section import Section


class DownloadSettings(Section):
    """How videos are downloaded."""
