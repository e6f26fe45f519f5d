"""How videos are divided between training and test."""

from pydantic import Field

from .section import Section


class SplitSettings(Section):
    """How videos are divided between training and test."""

    test_share: float = Field(default=0.02, ge=0, le=1)
    """The share of new videos that go to the test split."""
