"""Counts how a run's videos have ended so far, and tells the code that called the flow."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from ...schemas.summary import RunSummary, VideoOutcome
from ...schemas.video import Source, VideoRecord

OnProgress = Callable[[RunSummary], None]


@dataclass
class Caller:
    """The code that started a flow in this process. A deployment's run has none, and works the same."""

    on_progress: OnProgress | None = None
    # The flow's `sources`, as far as they are listed already, and with the secrets that a parameter hides.
    listed: Iterable[Source] | None = None
    result: Any = None  # The flow leaves it here too, in case the server is away when it ends.


caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


class Progress:
    def __init__(self, location: str) -> None:
        self.found: set[str] = set()
        self.already_finished = 0
        self.items: Counter[str] = Counter()  # Of the videos that are done.
        self.item_rejections: Counter[str] = Counter()
        self.outcomes: dict[str, VideoOutcome] = {}
        self._location = location

    def finish(self, record: VideoRecord, *, skipped: bool = False) -> None:
        """A later pass replaces what an earlier one left pending."""
        earlier = self.outcomes.get(record.id)
        self.found.add(record.id)
        self.outcomes[record.id] = VideoOutcome.of(record)
        self.already_finished += skipped and not earlier and not record.open_cause
        if record.state == "done" and not (earlier and earlier.state == "done"):
            for funnel in (record.funnel, record.streaming_funnel):
                self.items.update(funnel.model_dump(include={"drafts", "repairs", "errors", "accepted"}))
                self.item_rejections.update(funnel.rejections)

    def summary(self, cost_usd: float = 0.0, requests: int = 0) -> RunSummary:
        return RunSummary.model_construct(
            workspace=self._location,
            found=len(self.found),
            already_finished=self.already_finished,
            videos=list(self.outcomes.values()),
            questions=self.items["accepted"],
            cost_usd=cost_usd,
            requests=requests,
        )
