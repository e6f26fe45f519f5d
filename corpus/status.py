"""Where a workspace stands: its videos, the question funnel and the cost."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from pydantic import BaseModel

from ..schemas.evaluation import SenseScores
from ..schemas.questions import Funnel
from ..schemas.summary import VideoOutcome
from ..schemas.video import VideoRecord
from ..store.index import indexed
from ..store.ledger import totals
from ..store.results import ALL_PARSED_UP_TO, LOST, all_lost_files, describe_loss
from ..store.workspace import Workspace
from .scoring.senses import read_sense_scores


class Status(BaseModel):
    workspace: str
    videos: list[VideoOutcome]
    imported: int  # Videos of which only outside labels are here.
    funnel: Funnel
    streaming_funnel: Funnel
    senses: list[SenseScores]  # By models that took no part. Empty if none was measured.
    cost_usd: float
    unconfirmed_usd: float  # The most that requests which timed out or were interrupted may have cost.
    batch_reserved_usd: float  # The most that unfinished Batch jobs will cost.
    requests: int
    cost_by_stage: dict[str, dict[str, Any]]
    cost_by_model: dict[str, dict[str, Any]]
    cost_usd_by_video: dict[str, float]


class _Tally(BaseModel):
    """Of some of the videos."""

    videos: list[VideoOutcome]
    imported: int
    funnel: Funnel
    streaming_funnel: Funnel


def read_status(workspace: Workspace, records: list[VideoRecord] | None = None) -> Status:
    ids = workspace.video_ids() if workspace.is_local else []
    if len(ids) > ALL_PARSED_UP_TO:

        def of_bucket(bucket: list[str]) -> _Tally:
            return _tally(workspace, [*workspace.records_of(bucket)], of_many=True)

        tallies = [*indexed(workspace, "status", ids, _Tally, of_bucket)]
    else:
        tallies = [_tally(workspace, [*workspace.records()] if records is None else records)]
    spent = totals(workspace)
    return Status(
        workspace=workspace.location,
        videos=sorted((video for tally in tallies for video in tally.videos), key=lambda video: video.id),
        imported=sum(tally.imported for tally in tallies),
        funnel=_total([tally.funnel for tally in tallies]),
        streaming_funnel=_total([tally.streaming_funnel for tally in tallies]),
        senses=read_sense_scores(workspace),
        cost_usd=spent.cost_usd,
        unconfirmed_usd=spent.unconfirmed_usd,
        batch_reserved_usd=spent.batch_reserved_usd,
        requests=spent.requests,
        cost_by_stage={name: asdict(spend) for name, spend in spent.by_stage.items()},
        cost_by_model={name: asdict(spend) for name, spend in spent.by_model.items()},
        cost_usd_by_video={video_id: spend.cost_usd for video_id, spend in spent.by_video.items()},
    )


def _tally(workspace: Workspace, records: list[VideoRecord], *, of_many: bool = False) -> _Tally:
    videos, funnels, streaming_funnels = [], [], []
    imported, lost = 0, all_lost_files(workspace, records, of_many=of_many)
    for record in records:
        if record.id in lost:
            loss = {"state": "failed", "cause": LOST, "message": describe_loss(lost[record.id])}
            record = record.model_copy(update=loss)
        if record.state == "done":
            funnels.append(record.funnel)
            streaming_funnels.append(record.streaming_funnel)
        if record.source.kind == "import" and record.state == "done" and not record.fingerprint:
            imported += 1
        else:
            videos.append(VideoOutcome.of(record))
    return _Tally(
        videos=videos, imported=imported, funnel=_total(funnels), streaming_funnel=_total(streaming_funnels)
    )


def _total(funnels: list[Funnel]) -> Funnel:
    total: dict[str, Any] = {}
    for name, empty in Funnel():
        values = (getattr(funnel, name) for funnel in funnels)
        if isinstance(empty, dict):
            total[name] = Counter()
            for counts in values:
                total[name].update(counts)
        else:
            total[name] = sum(values)
    return Funnel(**total)
