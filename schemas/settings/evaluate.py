"""How `eval` scores a model."""

from .section import Section


class EvalSettings(Section):
    """How `eval` scores a model."""
