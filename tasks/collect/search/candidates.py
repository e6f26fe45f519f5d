"""Chooses the next search result to try: from the category that is furthest behind, by its best keyword."""

import asyncio
import logging
from collections import Counter, deque
from dataclasses import dataclass

from ....schemas.digest import digest
from ....schemas.errors import VideoError
from ....schemas.settings import Settings
from ....schemas.video import Source, VideoRecord
from ....store import paths
from ....store.workspace import Workspace
from ..download.playlists import Entry
from ..urls import url_id, web_source
from .keywords import Keyword, KeywordPool, Searches
from .site import Search

log = logging.getLogger(__name__)

MAX_DEPTH = 500  # YouTube lists little more for one query.
MAX_FRUITLESS_SEARCHES = 20  # In a row, in one category.
MAX_FAILED_SEARCHES = 3
# So many tries count as one accepted video, lest a barren category take all the effort.
TRIES_PER_ACCEPTED = 20


@dataclass
class _Page:
    """The results of one search that are still to be tried."""

    keyword: Keyword
    depth: int
    entries: deque[Entry]


class Candidates:
    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self.search = Search(settings)
        self.searched: list[str] = []
        self._workspace, self._step = workspace, settings.collect.results_per_search
        self._path = paths.searches(digest(settings.collect.search, length=8))
        self._pool = KeywordPool(
            settings.collect.keywords, workspace.read(self._path, Searches) or Searches()
        )
        self._seen: set[str] = set()
        self._pages: dict[str, _Page] = {}
        self._fruitless: Counter[str | None] = Counter()
        self._failed_searches = 0

    def learn(self, record: VideoRecord) -> list[str]:
        """Returns the keywords that are new."""
        self._seen.add(record.id)
        if learnt := self._pool.learn(record):
            self._fruitless[record.source.category] = 0
        return learnt

    async def next(self, running: Counter[str | None]) -> tuple[Source, Entry] | None:
        """`running` counts videos by category. Raises Paused, or VideoError if searching keeps failing."""
        pool = self._pool
        shares = {
            c: pool.accepted[c] + running[c] + pool.tried[c] / TRIES_PER_ACCEPTED for c in pool.categories
        }
        for category in sorted(shares, key=shares.__getitem__):
            while page := await self._page(category):
                if found := self._take(page):
                    return found
                # Only now, so that results which a run had no use for are there for the next.
                del self._pages[category]
                progress = page.keyword.progress
                progress.depth, progress.dry = page.depth, progress.dry + 1 if page.keyword.exhausted else 0
                await asyncio.to_thread(self._workspace.write, self._path, pool.searches())
        return None

    def _take(self, page: _Page) -> tuple[Source, Entry] | None:
        while page.entries:
            entry = page.entries.popleft()
            facts = {"title": entry.title, "channel": entry.channel}
            source = web_source(entry.url, keyword=page.keyword.text, category=page.keyword.category, **facts)
            if source.id not in self._seen:
                self._seen.add(source.id)
                return source, entry
        return None

    async def _page(self, category: str) -> _Page | None:
        while category not in self._pages and self._fruitless[category] < MAX_FRUITLESS_SEARCHES:
            if not (keyword := self._pool.best(category)):
                break
            await self._search_for(keyword)
        return self._pages.get(category)

    async def _search_for(self, keyword: Keyword) -> None:
        count = min(keyword.progress.depth + self._step, MAX_DEPTH)
        self.searched.append(keyword.text)
        try:
            results = await asyncio.to_thread(self.search.results, keyword.text, count)
        except VideoError as error:
            keyword.exhausted = True
            self._failed_searches += 1
            if self._failed_searches >= min(MAX_FAILED_SEARCHES, len(self._pool.keywords)):
                raise
            log.warning("The search for %r failed: %s", keyword.text, error)
            return
        unseen = await asyncio.to_thread(
            lambda: [entry for entry in results if not entry.is_live and url_id(entry.url) not in self._seen]
        )
        self._failed_searches = 0
        self._fruitless[keyword.category] = 0 if unseen else self._fruitless[keyword.category] + 1
        keyword.exhausted = len(results) < count or count == MAX_DEPTH
        self._pages[keyword.category] = _Page(keyword, len(results), deque(unseen))
