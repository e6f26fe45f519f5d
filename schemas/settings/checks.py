"""The gate that questions must pass."""

from pydantic import Field

from .section import Section


class CheckSettings(Section):
    """The gate that questions must pass."""

    enabled: bool = True
    """Off, every well-formed draft is accepted unchecked."""
    max_length_ratio: float = Field(default=1.5, ge=1)
    """The right option may be this many times as long as the longest wrong one."""
    min_length_ratio: float = Field(default=0.5, ge=0, le=1)
    """The right option must be at least this share of the shortest wrong one."""
    max_shared_words: int = Field(default=1, ge=0)
    """How many more of the question's words the right option may repeat than any wrong one does."""
    max_oddness: float = Field(default=0.4, ge=0, le=1)
    """How much more alike the wrong options may be to each other than to the right one."""
    duplicate_similarity: float = Field(default=0.8, ge=0.5, le=1)
    """Two questions with one answer are duplicates when they share this much of their words."""
    max_odds: float = Field(default=0.5, ge=0.25, le=1)
    """The most odds that a judge with one sense, or none, may give the right one of four options."""
    min_full_odds: float = Field(default=0.6, gt=0.5, le=1)
    """The least odds that a judge with both senses must give the right option."""
    items_per_request: int = Field(default=100, ge=1, le=200)
    """Questions judged in one request. Two that could give each other away never share one."""
    staggered: bool = False
    """On, each view waits for the one before and skips what that rejected: more requests, fewer tokens."""
    media_share: float = Field(default=0.05, ge=0, le=1)
    """The share of training videos whose items are also judged on the video itself."""
    test_media_share: float = Field(default=1.0, ge=0, le=1)
    """The share of test videos whose items are also judged on the video itself."""
    repair_rounds: int = Field(default=1, ge=0, le=5)
    """How often failed questions get another cue or go back to the writer, while a video is short."""
    top_up_rounds: int = Field(default=1, ge=0, le=5)
    """How often a video that is short of questions gets new families."""
