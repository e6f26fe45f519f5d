"""How videos are decoded, and the limits on them."""

from .section import Section


class MediaSettings(Section):
    """How videos are decoded, and the limits on them."""
