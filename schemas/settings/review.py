"""The review app."""

from .section import Section


class ReviewSettings(Section):
    """The review app."""
