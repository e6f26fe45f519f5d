"""What an export holds."""

from .section import Section


class ExportSettings(Section):
    """What an export holds."""
