"""The gate that questions must pass."""

from .section import Section


class CheckSettings(Section):
    """The gate that questions must pass."""

    enabled: bool = True
    """Off, every well-formed draft is accepted unchecked."""
