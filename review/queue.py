"""Chooses a reviewer's next item. It goes video by video, so that each is watched once."""

from collections.abc import Iterator

from ..corpus.dataset.reviews import Standing
from ..schemas.questions import Funnel
from ..schemas.video import VideoRecord
from .catalog import Reading
from .desk import Desk, Dossier, own_vote
from .forms import Wanted


def next_item(desk: Desk, reading: Reading, wanted: Wanted) -> tuple[Dossier, Standing, str | None] | None:
    """With the video that is likely to follow. It starts where the reviewer left off, and goes round once."""
    start = wanted.after_video or ((last := desk.latest_by(wanted)) and last.video_id)
    videos = _videos(desk, reading, wanted, start)
    passed_over = None
    for video_id in videos:
        dossier = desk.open(video_id)
        lineages = [standing.lineage for standing in dossier.standings]
        seen = lineages.index(wanted.after) + 1 if video_id == start and wanted.after in lineages else 0
        due = [(n, s) for n, s in enumerate(dossier.standings) if offers(wanted, s) and is_due(wanted, s)]
        if ahead := [standing for n, standing in due if n >= seen]:
            return dossier, ahead[0], next(videos, None)
        if due:
            passed_over = dossier, due[0][1], None
    return passed_over


def offers(wanted: Wanted, standing: Standing) -> bool:
    item = standing.item
    if wanted.task not in (None, item.task) or wanted.kind == ("questions" if item.recipe else "streaming"):
        return False
    match wanted.pool:
        case "passed":
            return item.state == "accepted"
        case "failed":
            return item.state == "rejected"
        case "judged":
            return item.state in ("accepted", "rejected")
        case "waiting":
            return item.state in ("draft", "error") or (standing.revised and item.state == "rejected")
        case "reviewed":
            return bool(standing.votes)
        case "disputed":
            return standing.disputed


def is_due(wanted: Wanted, standing: Standing) -> bool:
    """One's own version still needs work for as long as the gate has not passed it."""
    vote = own_vote(standing, wanted)
    return vote is None or (wanted.pool == "waiting" and vote.by_author and vote.in_favour)


def _videos(desk: Desk, reading: Reading, wanted: Wanted, start: str | None) -> Iterator[str]:
    """Those that may hold something, as far as their records and decisions tell."""
    order = [wanted.video] if wanted.video in reading.records else [] if wanted.video else reading.finished
    first = order.index(start) if start in order else 0
    for video_id in (*order[first:], *order[:first]):
        if wanted.split in (None, reading.splits[video_id]) and (
            desk.log.of(video_id) or _may_hold(reading.records[video_id], wanted)
        ):
            yield video_id


def _may_hold(record: VideoRecord, wanted: Wanted) -> bool:
    funnels = {"questions": record.funnel, "streaming": record.streaming_funnel}
    return any(_count(funnel, wanted) for kind, funnel in funnels.items() if wanted.kind in (None, kind))


def _count(funnel: Funnel, wanted: Wanted) -> int:
    passed = funnel.accepted_by_task.get(wanted.task, 0) if wanted.task else funnel.accepted
    failed = sum(funnel.rejections.values())
    waiting = funnel.drafts + funnel.repairs - funnel.accepted - failed
    return {"passed": passed, "failed": failed, "judged": passed + failed, "waiting": waiting}.get(
        wanted.pool, 0
    )
