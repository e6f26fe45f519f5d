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
    hits_to_reject: int = Field(default=4, ge=1, le=8)
    """Right answers, each with the options rotated, that prove a shortcut in a multiple-choice item."""
    open_hits_to_reject: int = Field(default=2, ge=1, le=8)
    """Right answers that prove a shortcut in an open item."""
    misses_to_pass: int = Field(default=2, ge=1, le=8)
    """Wrong answers that clear an item of a shortcut. An admitted guess on the first look does so alone."""
    items_per_request: int = Field(default=10, ge=1, le=50)
    """Questions judged in one request. Two that cite the same evidence never share one."""
    staggered: bool = True
    """Start each view one request after the last. Off, all start at once: fewer waits, more tokens."""
    media_share: float = Field(default=0.05, ge=0, le=1)
    """The share of training items that are also judged on the video itself."""
    test_media_share: float = Field(default=1.0, ge=0, le=1)
    """The share of test items that are also judged on the video itself."""
    repair_rounds: int = Field(default=1, ge=0, le=5)
    """How often failed items go back to the writer."""
    top_up_rounds: int = Field(default=1, ge=0, le=5)
    """How often a task that is still short gets new drafts from unused clues."""
