"""Feeds a run with searched videos until a target is met, starting no more than it may need."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from pydantic import BaseModel

from ...schemas.digest import digest
from ...schemas.errors import Paused, UsageError, VideoError
from ...schemas.settings import Settings
from ...schemas.video import Source, VideoRecord
from ...store.workspace import Workspace
from ..filter.rules import duration_verdict
from .keywords import Keyword, KeywordPool, Searches
from .playlists import Entry
from .search import Search
from .urls import url_id, web_source

log = logging.getLogger(__name__)

DEFAULT_TARGET = 100
BATCH_CAUSE = "batch"
MAX_DEPTH = 500  # YouTube lists little more for one query.
MAX_FRUITLESS_SEARCHES = 50
MAX_FAILED_SEARCHES = 3
MAX_FAILURES = 25  # In a row: more than bad luck.
TRIES_PER_ACCEPTED = (
    20  # So many tries count as one accepted video, lest a barren category take all the effort.
)


class Report(BaseModel):
    stopped_by: str = ""  # target, no_results, max_tries, failures, search_failed or paused.
    message: str = ""
    searches: int = 0
    tried: int = 0
    accepted: int = 0
    questions: int = 0
    awaiting_batch: int = 0
    over_channel_cap: int = 0
    accepted_by_category: dict[str, int] = {}
    learnt_keywords: list[str] = []


@dataclass
class _Page:
    """The results of one search that are still to be tried."""

    keyword: Keyword
    depth: int
    is_last: bool
    entries: deque[Entry] = field(default_factory=deque)


class Discovery:
    """Give `sources()` to the run, and call `finished` for each video that it took."""

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        """Reads every record, so it blocks."""
        if settings.collect.target_questions and settings.until != "qa":
            raise UsageError(f"--target-questions needs questions, and --until {settings.until} writes none.")
        self.report = Report()
        self._workspace, self._settings = workspace, settings
        self._search = Search(settings)
        self._searches_path = f"collect/searches-{digest(settings.collect.search, length=8)}.json"
        self._pool = KeywordPool(
            settings.collect.keywords, workspace.read(self._searches_path, Searches) or Searches()
        )
        self._seen: set[str] = set()
        self._per_channel: Counter[str | None] = Counter()
        self._ready: deque[Source] = deque()
        for record in workspace.records():
            self._seen.add(record.id)
            if record.state == "pending" and record.source.keyword:
                self._ready.append(record.source)  # What an earlier run left unfinished comes first.
            elif record.state != "pending":
                self._learn(record)
        self._known_keywords = set(self._pool.keywords)
        self._pages: dict[str, _Page] = {}
        self._running: dict[str, Source] = {}
        self._held: list[Source] = []  # Their channel is full, unless a running video is rejected.
        self._changed = asyncio.Event()
        self._failures = self._fruitless = self._failed_searches = 0

    async def sources(self) -> AsyncIterator[Source]:
        while not self.report.stopped_by:
            self._changed.clear()
            if self._is_enough(0):
                self._stop("target", "The target is met.")
            elif (
                self.report.tried + len(self._running) >= self._settings.collect.max_tries
                and not self._running
            ):
                self._stop("max_tries", "As many videos were tried as collect.max_tries allows.")
            elif self._has_room() and (source := await self._next()):
                self._running[source.id] = source
                yield source
            elif self._running and not self.report.stopped_by:
                await self._changed.wait()  # A rejection makes room, and an acceptance brings keywords.
            elif not self._changed.is_set():
                self._stop("no_results", "The searches find no more new videos.")

    def finished(self, record: VideoRecord) -> None:
        self._running.pop(record.id, None)
        self._ready.extend(self._held)
        self._held.clear()
        self._changed.set()
        if record.state != "pending":
            self._count(record)
        elif record.cause == BATCH_CAUSE:
            self.report.awaiting_batch += 1
            self._per_channel[record.source.channel] += 1
        elif record.cause:
            self._stop("paused", record.message or record.cause)

    def _count(self, record: VideoRecord) -> None:
        report, known = self.report, len(self._pool.keywords)
        self._learn(record)
        if len(self._pool.keywords) > known:
            self._fruitless = 0
            report.learnt_keywords += list(self._pool.keywords)[known:]
        report.tried += 1
        if record.state == "done":
            report.accepted += 1
            report.questions += record.funnel.accepted
            category = record.source.category or ""
            report.accepted_by_category[category] = report.accepted_by_category.get(category, 0) + 1
            self._failures = 0
        elif record.state == "failed" and record.cause not in ("gone", "live"):
            self._failures += 1
            if self._failures >= MAX_FAILURES:
                self._stop(
                    "failures", f"{MAX_FAILURES} videos failed and none was accepted: {record.message}"
                )

    def _learn(self, record: VideoRecord) -> None:
        self._pool.learn(record)
        self._per_channel[record.source.channel] += record.state == "done"

    def _stop(self, why: str, message: str) -> None:
        if not self.report.stopped_by:
            self.report.stopped_by, self.report.message = why, message

    def _has_room(self) -> bool:
        running = len(self._running)
        return not self._is_enough(running) and self.report.tried + running < self._settings.collect.max_tries

    def _is_enough(self, running: int) -> bool:
        """Whether a target is met if so many running videos, and all that await a batch, are accepted."""
        wanted, report = self._settings.collect, self.report
        hoped = running + report.awaiting_batch
        target = wanted.target or (None if wanted.target_questions else DEFAULT_TARGET)
        each = (report.questions + self._settings.qa.per_video) / (report.accepted + 1)
        return bool(
            (target and report.accepted + hoped >= target)
            or (wanted.target_questions and report.questions + hoped * each >= wanted.target_questions)
        )

    async def _next(self) -> Source | None:
        cap = self._settings.collect.max_per_channel
        try:
            while not self.report.stopped_by:
                source = self._ready.popleft() if self._ready else await self._find()
                if source is None:
                    return None
                accepted = self._per_channel[source.channel]
                running = sum(other.channel == source.channel for other in self._running.values())
                if source.channel is None or accepted + running < cap:
                    return source
                if accepted < cap:
                    self._held.append(source)
                else:
                    self.report.over_channel_cap += 1
        except Paused as pause:
            self._stop("paused", pause.message)
        return None

    async def _find(self) -> Source | None:
        """The next unseen result of the category that is furthest behind."""
        while not self.report.stopped_by:
            page = await self._page()
            if page is None:
                return None
            while page.entries:
                if source := await self._consider(page.entries.popleft(), page.keyword):
                    return source
            # Only now, so that results which a run had no use for are there for the next.
            del self._pages[page.keyword.category]
            progress = page.keyword.progress
            progress.depth, progress.dry = page.depth, progress.dry + 1 if page.is_last else 0
            await asyncio.to_thread(self._workspace.write, self._searches_path, self._pool.searches())
        return None

    async def _page(self) -> _Page | None:
        running = Counter(source.category for source in self._running.values())
        pool = self._pool
        for category in sorted(
            pool.categories, key=lambda c: pool.accepted[c] + running[c] + pool.tried[c] / TRIES_PER_ACCEPTED
        ):
            while category not in self._pages and self._fruitless < MAX_FRUITLESS_SEARCHES:
                if self.report.stopped_by or not (keyword := pool.best(category)):
                    break
                await self._search_for(keyword)
            if category in self._pages:
                return self._pages[category]
        return None

    async def _search_for(self, keyword: Keyword) -> None:
        count = min(keyword.progress.depth + self._settings.collect.results_per_search, MAX_DEPTH)
        self.report.searches += 1
        try:
            results = await asyncio.to_thread(self._search.results, keyword.text, count)
        except VideoError as error:
            keyword.exhausted = True
            self._failed_searches += 1
            log.warning("The search for %r failed: %s", keyword.text, error)
            if self._failed_searches >= min(MAX_FAILED_SEARCHES, len(self._pool.keywords)):
                self._stop("search_failed", f"Searching failed: {error}")
            return
        unseen = await asyncio.to_thread(lambda: [e for e in results if url_id(e.url) not in self._seen])
        self._failed_searches = 0
        self._fruitless = 0 if unseen else self._fruitless + 1
        keyword.exhausted = len(results) < count or count == MAX_DEPTH
        self._pages[keyword.category] = _Page(keyword, len(results), keyword.exhausted, deque(unseen))

    async def _consider(self, entry: Entry, keyword: Keyword) -> Source | None:
        source = web_source(
            entry.url,
            title=entry.title,
            channel=entry.channel,
            keyword=keyword.text,
            category=keyword.category,
        )
        if source.id in self._seen or entry.is_live:
            return None
        self._seen.add(source.id)
        if entry.duration_s and self._settings.filter.enabled is not False:
            verdict = duration_verdict(entry.duration_s, self._settings.filter)
            if verdict.outcome == "reject":  # Known from the results, so it costs the site no request.
                record = VideoRecord(source=source, state="rejected", stage="inspect", verdicts=[verdict])
                await asyncio.to_thread(self._workspace.save_record, record)
                self._count(record)
                return None
        source.channel = source.channel or await asyncio.to_thread(self._search.channel, entry.url)
        return source
