"""The keyword pool. Yields and learnt words follow from the videos' records; only search depth is stored."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from ....schemas.errors import UsageError
from ....schemas.video import VideoRecord
from ..lists import read_list

TAGS_PER_VIDEO = 10  # The first tags describe the video; long tails are written for search engines.
PRIOR_TRIES = 4  # A keyword starts with its category's yield, weighted as this many videos.
CURIOSITY = 0.2
_WORDS = re.compile(r"(?=.*[^\W\d_])\w[\w'&-]*( [\w'&-]+){0,3}")


def read_keywords(path: Path) -> list[str]:
    """One a line, or a table with a column of them."""
    rows = read_list(path, ("keyword", "keywords", "query", "search", "category", "tag"))
    for row in rows:
        if row.fault:
            raise UsageError(f"{path}, line {row.line}: {row.fault}")
        if re.search(r"[,;\t|]", row.value):
            remedy = "Write one keyword a line, or head their column `keyword`."
            raise UsageError(f"{path}, line {row.line}: {row.value!r} may be several keywords. {remedy}")
    return [row.value for row in rows]


class Progress(BaseModel):
    depth: int = 0  # Results already gone through.
    dry: int = 0  # Searches in a row that reached the end of the results.


class Searches(BaseModel):
    keywords: dict[str, Progress] = {}


@dataclass
class Keyword:
    text: str
    category: str
    progress: Progress
    tried: int = 0
    accepted: int = 0
    channels: set[str] = field(default_factory=set)  # Those whose accepted videos carry it as a tag.
    exhausted: bool = False  # For this run only; tomorrow there may be new uploads.


class KeywordPool:
    def __init__(self, categories: Sequence[str], searches: Searches) -> None:
        self.categories = list(categories)
        self.keywords: dict[str, Keyword] = {}
        self.tried: Counter[str] = Counter()
        self.accepted: Counter[str] = Counter()
        self._stored = searches
        for category in categories:
            self._keyword(category, category)

    def learn(self, record: VideoRecord) -> list[str]:
        """Returns the keywords that are new. Only a collected video that has ended teaches anything."""
        source = record.source
        if record.state == "pending" or not source.keyword or source.category not in self.categories:
            return []
        keyword = self._keyword(source.keyword, source.category)
        keyword.tried += 1
        self.tried[source.category] += 1
        if record.state != "done":
            return []
        keyword.accepted += 1
        self.accepted[source.category] += 1
        channel = (source.channel or record.id).casefold()
        learnt = []
        for tag in source.tags[:TAGS_PER_VIDEO]:
            text = " ".join(tag.casefold().replace("#", " ").split())
            # A channel's name, or a part of it, would only find that channel again.
            if 3 <= len(text) <= 40 and _WORDS.fullmatch(text) and f" {text} " not in f" {channel} ":
                if text not in self.keywords:
                    learnt.append(text)
                self._keyword(text, source.category).channels.add(channel)
        return learnt

    def best(self, category: str) -> Keyword | None:
        """The most promising keyword that still has results."""
        usual = (self.accepted[category] + 1) / (self.tried[category] + 2)

        def promise(keyword: Keyword) -> float:
            expected = (keyword.accepted + PRIOR_TRIES * usual) / (keyword.tried + PRIOR_TRIES)
            # A tag that several channels use is a topic, and not one uploader's habit.
            untried = CURIOSITY * (1 + min(len(keyword.channels), 5) / 5) / math.sqrt(1 + keyword.tried)
            return (expected + untried) * 0.25**keyword.progress.dry

        live = (k for k in self.keywords.values() if k.category == category and not k.exhausted)
        return max(live, key=promise, default=None)

    def searches(self) -> Searches:
        searched = {text: k.progress for text, k in self.keywords.items() if k.progress != Progress()}
        return Searches(keywords=self._stored.keywords | searched)

    def _keyword(self, text: str, category: str) -> Keyword:
        if text not in self.keywords:
            self.keywords[text] = Keyword(text, category, self._stored.keywords.get(text) or Progress())
        return self.keywords[text]
