"""How videos are divided between training and test."""

from pydantic import Field

from .section import Section


class SplitSettings(Section):
    """How videos are divided between training and test."""

    test_share: float = Field(default=0.02, ge=0, le=1)
    """The share of new videos that go to the test split. A video that has a split keeps it."""
    redraw: bool = False
    """On, all videos are divided by `test_share` afresh, for good. New test items face the test gate."""
    group_by: str | None = None
    """Videos that agree in this column, such as `channel`, stay on one side. `group` always counts."""
    require_review: bool = False
    """On, the test split holds only items that a person accepted in the review app."""
