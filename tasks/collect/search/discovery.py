"""Feeds a run with searched videos until a target is met, starting no more than it may need."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator

from ....schemas.collection import CollectSummary, SearchReport, Stop
from ....schemas.errors import Paused, UsageError, VideoError
from ....schemas.settings import Settings
from ....schemas.summary import RunSummary, VideoOutcome
from ....schemas.video import Source, VideoRecord
from ....store.workspace import Workspace
from ...filter.rules import duration_verdict
from ...qa.plan import questions_wanted
from ..sources.blocklist import Blocklist
from .candidates import Candidates

USUAL_LENGTH_S = 120
DEFAULT_TARGET = 100
BATCH_CAUSE = "batch"
FIRST_IN_FLIGHT = 28
MAX_FAILURES = 25  # In a row: more than bad luck.


class Discovery:
    """Give `sources()` to the run, and call `finished` for each video that it took."""

    def __init__(self, workspace: Workspace, settings: Settings, flow_run: str = "") -> None:
        """Reads every record, so it blocks. What `flow_run` got before a Retry or a pause counts again."""
        if settings.collect.target_questions and settings.until != "qa":
            raise UsageError(f"--target-questions needs questions, and --until {settings.until} writes none.")
        self.report = SearchReport()
        self._workspace, self._settings = workspace, settings
        self._candidates = Candidates(workspace, settings)
        Blocklist(settings.filter.blocklist)  # A wrong path is told before any search.
        self._per_channel: Counter[str | None] = Counter()
        self._ready: deque[Source] = deque()
        self._earlier: list[Source] = []
        for record in workspace.records():
            if flow_run and record.flow_run == flow_run and record.state != "pending":
                self._earlier.append(record.source)
                continue
            self._learn(record)
            if record.state == "pending" and record.source.keyword:
                self._ready.append(record.source)  # What an earlier run left unfinished comes first.
        self._awaiting_batch: list[Source] = []
        self._never_started: list[VideoOutcome] = []
        self._running: dict[str, Source] = {}
        self._held: list[Source] = []  # Their channel is full, unless a running video is rejected.
        self._changed = asyncio.Event()
        self._failures = 0

    async def sources(self) -> AsyncIterator[Source]:
        for source in self._earlier:
            self._running[source.id] = source
            yield source
        while not self.report.stopped_by:
            self._changed.clear()
            if self._is_enough(0):
                self._stop("target", "The target is met.")
            elif not self._running and not self._has_room():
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
            self._awaiting_batch.append(record.source)
            self._per_channel[record.source.channel] += 1
        elif record.cause:
            self._stop("paused", record.message or record.cause)

    def summary(self, run: RunSummary) -> CollectSummary:
        """At the end, by when Batch jobs may have come back. It blocks."""
        waited, self._awaiting_batch = self._awaiting_batch, []
        for source in waited:
            if (record := self._workspace.record(source.id)) and record.state != "pending":
                self._count(record)
        if self.report.stopped_by == "target" and not self._is_enough(0):
            self.report.stopped_by = "batch"
            self.report.message = (
                "The target counted videos that wait for a Batch job, or were rejected by it."
            )
        searched = self._candidates.searched
        self.report.searches, self.report.searched_keywords = len(searched), list(dict.fromkeys(searched))
        videos = [*run.videos, *self._never_started]
        whole = run.model_copy(update={"videos": videos, "found": len(videos)})
        return CollectSummary(**dict(whole), search=self.report)

    def _count(self, record: VideoRecord) -> None:
        report = self.report
        report.learnt_keywords += self._learn(record)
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

    def _learn(self, record: VideoRecord) -> list[str]:
        self._per_channel[record.source.channel] += record.state == "done"
        return self._candidates.learn(record)

    def _stop(self, why: Stop, message: str) -> None:
        if not self.report.stopped_by:
            self.report.stopped_by, self.report.message = why, message

    def _has_room(self) -> bool:
        running, ended = len(self._running), self.report.tried + len(self._awaiting_batch)
        # The number in flight doubles as results come in, so that most videos are chosen with learnt yields.
        most = min(
            FIRST_IN_FLIGHT + ended,
            self._settings.run.videos_in_flight,
            self._settings.collect.max_tries - ended,
        )
        return running < most and not self._is_enough(running)

    def _is_enough(self, running: int) -> bool:
        """Whether a target is met if so many running videos, and all that await a batch, are accepted."""
        wanted, report = self._settings.collect, self.report
        hoped = running + len(self._awaiting_batch)
        target = wanted.target or (None if wanted.target_questions else DEFAULT_TARGET)
        usual = questions_wanted(USUAL_LENGTH_S, self._settings.qa)
        each = (report.questions + usual) / (report.accepted + 1)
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
        except VideoError as error:
            self._stop("search_failed", f"Searching failed: {error}")
        return None

    async def _find(self) -> Source | None:
        wanted = self._settings.filter
        while found := await self._candidates.next(Counter(s.category for s in self._running.values())):
            source, entry = found
            length_s = None if wanted.enabled is False else entry.duration_s
            verdict = duration_verdict(length_s, wanted) if length_s else None
            if not verdict or verdict.outcome == "pass":
                channel_of = self._candidates.search.channel
                source.channel = source.channel or await asyncio.to_thread(channel_of, entry.url)
                return source
            # Known from the results, so it costs the site no request.
            record = VideoRecord(source=source, state="rejected", stage="metadata", verdicts=[verdict])
            await asyncio.to_thread(self._workspace.save_record, record)
            self._count(record)
            self._never_started.append(VideoOutcome.of(record))
            if not self._has_room():
                self._changed.set()
                break
        return None
