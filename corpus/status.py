"""Where a workspace stands: its videos, the question funnel and the cost."""

from dataclasses import asdict
from typing import Any

from ..schemas.evaluation import SenseScores
from ..schemas.summary import VideoOutcome
from ..store.ledger import totals
from ..store.videos import Tally, Videos
from ..store.workspace import Workspace
from .scoring.senses import read_sense_scores


class Status(Tally):
    workspace: str
    videos: list[VideoOutcome]
    senses: list[SenseScores]  # By models that took no part. Empty if none was measured.
    cost_usd: float
    unconfirmed_usd: float  # The most that requests which timed out or were interrupted may have cost.
    batch_reserved_usd: float  # The most that unfinished Batch jobs will cost.
    requests: int
    cost_by_stage: dict[str, dict[str, Any]]
    cost_by_model: dict[str, dict[str, Any]]
    cost_usd_by_video: dict[str, float]


def read_status(workspace: Workspace, videos: Videos | None = None, *, brief: bool = False) -> Status:
    """A `brief` one has no cost by video, and does not list the videos that are simply done."""
    tally, outcomes = (videos or Videos(workspace)).outcomes(plain=not brief)
    spent = totals(workspace, by_video=not brief)
    return Status(
        **dict(tally),
        workspace=workspace.location,
        videos=outcomes,
        senses=read_sense_scores(workspace),
        cost_usd=spent.cost_usd,
        unconfirmed_usd=spent.unconfirmed_usd,
        batch_reserved_usd=spent.batch_reserved_usd,
        requests=spent.requests,
        cost_by_stage={name: asdict(spend) for name, spend in spent.by_stage.items()},
        cost_by_model={name: asdict(spend) for name, spend in spent.by_model.items()},
        cost_usd_by_video=spent.usd_by_video,
    )
