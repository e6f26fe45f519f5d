"""How a run went."""

from collections import Counter
from collections.abc import Iterable

from pydantic import BaseModel

from .video import State, VideoRecord


class VideoOutcome(BaseModel):
    id: str
    source: str
    state: State
    reasons: list[str]
    cause: str | None
    stage: str | None
    details: list[str]  # Each rejection with its value and threshold.
    notes: list[str]
    questions: int
    streaming_questions: int
    unchecked: int  # Items for which a check could not run.

    @classmethod
    def of(cls, record: VideoRecord) -> "VideoOutcome":
        done = record.state == "done"
        return cls(
            id=record.id,
            source=record.source.location,
            state=record.state,
            reasons=record.reasons,
            cause=record.cause if record.state == "pending" else record.open_cause,
            stage=record.stage,
            details=[verdict.describe() for verdict in record.verdicts if verdict.outcome == "reject"],
            notes=record.notes,
            questions=record.funnel.accepted * done,
            streaming_questions=record.streaming_funnel.accepted * done,
            unchecked=record.unchecked,
        )


def stop_causes(videos: Iterable[VideoOutcome], state: State) -> Counter[str]:
    """Why the videos in that state are not done. A rejected one counts under each of its reasons."""
    stopped = (video for video in videos if video.state == state)
    return Counter(
        why for v in stopped for why in (v.reasons if state == "rejected" else [v.cause or "unfinished"])
    )


class RunSummary(BaseModel):
    """Covers the videos that the run was given. Cost and requests are this run's alone."""

    workspace: str
    found: int = 0
    already_finished: int = 0
    videos: list[VideoOutcome] = []
    questions: int = 0
    cost_usd: float = 0.0
    requests: int = 0
    stopped: str | None = None  # Why it was ended from outside, perhaps before all its videos were listed.

    def counts(self) -> Counter[State]:
        return Counter(video.state for video in self.videos)

    @property
    def failures(self) -> int:
        """The videos that failed, or have questions that could not be checked."""
        return sum(video.state == "failed" or video.unchecked > 0 for video in self.videos)

    @property
    def exit_status(self) -> int:
        return 3 if self.stopped or self.counts()["pending"] else 1 if self.failures else 0

    def headline(self) -> str:
        """Such as "3 of 5 videos: 2 done, 1 failed; 40 questions; $0.31"."""
        states = ", ".join(f"{count:,} {state}" for state, count in sorted(self.counts().items()))
        videos = f"{len(self.videos):,} of {self.found:,} videos" + f": {states}" * bool(states)
        unchecked = sum(video.unchecked for video in self.videos)
        questions = f"{self.questions:,} questions" + f", {unchecked:,} unchecked" * bool(unchecked)
        return f"{videos}; {questions}; ${self.cost_usd:.2f}"
