"""How a run went."""

from collections import Counter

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
            cause=record.cause,
            stage=record.stage,
            details=[verdict.describe() for verdict in record.verdicts if verdict.outcome == "reject"],
            notes=record.notes,
            questions=record.funnel.accepted * done,
            streaming_questions=record.streaming_funnel.accepted * done,
            unchecked=(record.funnel.errors + record.streaming_funnel.errors) * done,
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

    def counts(self) -> Counter[State]:
        return Counter(video.state for video in self.videos)

    @property
    def exit_status(self) -> int:
        counts = self.counts()
        return 3 if counts["pending"] else 1 if counts["failed"] else 0
