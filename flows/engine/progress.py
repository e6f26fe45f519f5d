"""Counts how a run's videos have ended so far."""

from collections import Counter
from collections.abc import Callable

from ...schemas.summary import RunSummary, VideoOutcome
from ...schemas.video import VideoRecord


class Progress:
    def __init__(self, location: str, spent: Callable[[], list[tuple[float, int]]]) -> None:
        """`spent` gives the dollars and requests of each process or cluster."""
        self.found: set[str] = set()
        self.already_finished = 0
        self.items: Counter[str] = Counter()  # Of the videos that are done.
        self.item_rejections: Counter[str] = Counter()
        self._location = location
        self._spent = spent
        self._outcomes: dict[str, VideoOutcome] = {}

    def finish(self, record: VideoRecord) -> None:
        """A later pass replaces what an earlier one left pending."""
        earlier = self._outcomes.get(record.id)
        self._outcomes[record.id] = VideoOutcome.of(record)
        if record.state == "done" and not (earlier and earlier.state == "done"):
            for funnel in (record.funnel, record.streaming_funnel):
                self.items.update(funnel.model_dump(include={"drafts", "repairs", "errors", "accepted"}))
                self.item_rejections.update(funnel.rejections)

    def summary(self) -> RunSummary:
        spent = self._spent()
        return RunSummary.model_construct(
            workspace=self._location,
            found=len(self.found),
            already_finished=self.already_finished,
            videos=list(self._outcomes.values()),
            questions=self.items["accepted"],
            cost_usd=sum(usd for usd, _ in spent),
            requests=sum(requests for _, requests in spent),
        )
