"""How `collect` searches."""

import re

from pydantic import Field, field_validator

from .section import Section


class CollectSettings(Section):
    """How `collect` searches. Targets count the videos of one run."""

    target: int | None = Field(default=None, ge=1)
    """Stop at this many accepted videos. With neither target set, 100."""
    target_questions: int | None = Field(default=None, ge=1)
    """Stop at this many accepted questions."""
    keywords: list[str] = Field(
        default=["vlog", "news", "cartoon", "sports", "documentary", "tv", "egocentric"], min_length=1
    )
    """The first keywords. Each is a category, which grows from the tags of its accepted videos."""
    search: str = "ytsearch{count}:{query}"
    """Where to search: one of yt-dlp's search prefixes, or the URL of a result page or feed. `{query}` is
    the keyword, `{count}` the number of results wanted, and `{page}` counts from 1."""
    results_per_search: int = Field(default=20, ge=1, le=500)
    """How much further down its results a keyword is followed each time that it is chosen."""
    max_per_channel: int = Field(default=5, ge=1)
    """The most accepted videos from one channel, over all runs."""
    max_tries: int = Field(default=50_000, ge=1)
    """The most videos that one run tries, accepted or not."""

    @field_validator("search")
    @classmethod
    def _has_query(cls, search: str) -> str:
        if "{query}" not in search:
            raise ValueError("it must hold {query}")
        if re.search(r"://[^/]*@|[?&]\w*(key|token|secret|password)=", search, re.IGNORECASE):
            raise ValueError("settings are stored, so they cannot hold a secret; use download.cookies_file")
        return search

    @field_validator("keywords")
    @classmethod
    def _tidy(cls, keywords: list[str]) -> list[str]:
        if not all(keyword.strip() for keyword in keywords):
            raise ValueError("a keyword is empty")
        return list(dict.fromkeys(" ".join(keyword.casefold().split()) for keyword in keywords))
