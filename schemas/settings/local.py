"""The models that run inside the process."""

from .section import Section


class LocalSettings(Section):
    """The models that run inside the process."""
