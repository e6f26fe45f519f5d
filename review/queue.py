"""Chooses a reviewer's next item. It goes video by video, so that each is watched once."""

from collections.abc import Iterator

from ..corpus.dataset.reviews import ReviewedItem
from ..schemas.questions import Funnel
from ..schemas.video import VideoRecord
from .forms import Pool, QueueQuery
from .service import ReviewService, VideoItems, own_vote
from .snapshot import Snapshot


def next_item(
    service: ReviewService, snapshot: Snapshot, query: QueueQuery
) -> tuple[VideoItems, ReviewedItem, str | None] | None:
    """With the video that is likely to follow. It starts where the reviewer left off, and goes round once."""
    start = query.after_video or ((last := service.latest_by(query)) and last.video_id)
    videos = _videos(service, snapshot, query, start)
    passed_over = None
    for video_id in videos:
        video = service.load(video_id)
        lineages = [entry.lineage for entry in video.items]
        seen = lineages.index(query.after) + 1 if video_id == start and query.after in lineages else 0
        due = [(n, s) for n, s in enumerate(video.items) if offers(query, s) and is_due(query, s)]
        if ahead := [entry for n, entry in due if n >= seen]:
            return video, ahead[0], next(videos, None)
        if due:
            passed_over = video, due[0][1], None
    return passed_over


def first_pool(snapshot: Snapshot) -> Pool:
    """What the queue offers until the reviewer chooses: the first kind of item that the workspace has."""
    funnels = snapshot.status.funnel, snapshot.status.streaming_funnel
    if any(funnel.accepted for funnel in funnels) or not any(funnel.drafts for funnel in funnels):
        return "passed"
    return "waiting" if any(map(_waiting, funnels)) else "failed"


def offers(query: QueueQuery, entry: ReviewedItem) -> bool:
    item = entry.item
    if query.task not in (None, item.task) or query.kind == ("questions" if item.recipe else "streaming"):
        return False
    match query.pool:
        case "passed":
            return item.state == "accepted"
        case "failed":
            return item.state == "rejected"
        case "judged":
            return item.state in ("accepted", "rejected")
        case "waiting":
            return item.state in ("draft", "error") or (entry.revised and item.state == "rejected")
        case "reviewed":
            return bool(entry.votes)
        case "disputed":
            return entry.disputed


def is_due(query: QueueQuery, entry: ReviewedItem) -> bool:
    """Some items need work though one has decided them: one's own until it passes, and an open dispute."""
    if (vote := own_vote(entry, query)) is None:
        return True
    if query.pool == "disputed":
        return entry.open_dispute == query.round
    return query.pool == "waiting" and vote.by_author and vote.in_favour


def _videos(
    service: ReviewService, snapshot: Snapshot, query: QueueQuery, start: str | None
) -> Iterator[str]:
    """Those that may hold something, as far as their records and decisions tell."""
    order = [query.video] if query.video in snapshot.records else [] if query.video else snapshot.finished
    first = order.index(start) if start in order else 0
    for video_id in (*order[first:], *order[:first]):
        if query.split in (None, snapshot.splits[video_id]) and (
            service.log.of(video_id) or _may_hold(snapshot.records[video_id], query)
        ):
            yield video_id


def _may_hold(record: VideoRecord, query: QueueQuery) -> bool:
    funnels = {"questions": record.funnel, "streaming": record.streaming_funnel}
    return any(_count(funnel, query) for kind, funnel in funnels.items() if query.kind in (None, kind))


def _count(funnel: Funnel, query: QueueQuery) -> int:
    passed = funnel.accepted_by_task.get(query.task, 0) if query.task else funnel.accepted
    failed = sum(funnel.rejections.values())
    counts = {"passed": passed, "failed": failed, "judged": passed + failed, "waiting": _waiting(funnel)}
    return counts.get(query.pool, 0)


def _waiting(funnel: Funnel) -> int:
    return funnel.drafts + funnel.repairs - funnel.accepted - sum(funnel.rejections.values())
