"""How `collect` searches."""

from .section import Section


class CollectSettings(Section):
    """How `collect` searches."""
