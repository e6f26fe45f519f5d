"""The documents that the pages are drawn from. They hold no paths of this machine but the workspace's."""

from collections import Counter
from typing import Any

from ..corpus.dataset.reviews import ReviewedItem, Vote
from ..schemas.decisions import reasons_for
from ..schemas.questions import LENGTH_EDGES_S, length_bin
from ..schemas.script import Script
from ..schemas.timeline import Labels
from ..schemas.video import VideoRecord
from .forms import QueueQuery, Reviewer
from .playback import proof_name
from .queue import is_due, offers
from .service import VideoItems, own_vote
from .snapshot import Snapshot

Document = dict[str, Any]
VIDEOS_PER_PAGE = 48
REJECTED_SHOWN = 8


def overview(snapshot: Snapshot) -> Document:
    records = snapshot.records.values()
    rejected = [record for record in records if record.state == "rejected"]
    lengths = (r.measurements.duration_s for r in records if r.state == "done" and r.measurements)
    return {
        **snapshot.status.model_dump(exclude={"videos"}),
        "read_at": snapshot.at,
        "states": Counter(record.state for record in records),
        "length_edges_s": LENGTH_EDGES_S,
        "durations": Counter(map(length_bin, lengths)),
        "rejection_reasons": Counter(reason for record in rejected for reason in record.reasons[:1]),
        "rejected": [video_card(record, snapshot) for record in rejected[:REJECTED_SHOWN]],
    }


def video_list(snapshot: Snapshot, state: str | None, search: str, page: int) -> Document:
    search = search.strip().casefold()
    found = [
        record
        for record in snapshot.records.values()
        if state in (None, record.state)
        and search in " ".join((record.id, record.source.title, *record.reasons)).casefold()
    ]
    shown = found[page * VIDEOS_PER_PAGE :][:VIDEOS_PER_PAGE]
    cards = [video_card(record, snapshot) for record in shown]
    return {"total": len(found), "pages": -(-len(found) // VIDEOS_PER_PAGE), "videos": cards}


def video_card(record: VideoRecord, snapshot: Snapshot) -> Document:
    rejections = [verdict for verdict in record.verdicts if verdict.outcome == "reject"]
    return {
        "id": record.id,
        "title": record.source.title or record.id,
        "state": record.state,
        "split": snapshot.splits.get(record.id, record.split) if record.state == "done" else None,
        "duration_s": record.measurements and record.measurements.duration_s,
        "questions": record.funnel.accepted + record.streaming_funnel.accepted,
        "rejections": [verdict.model_dump(exclude={"proof"}) for verdict in rejections],
        "message": record.message,
        "has_proof": proof_name(record) is not None,
    }


def video_page(video: VideoItems, snapshot: Snapshot, source: Script | Labels | None) -> Document:
    items = [
        {
            **entry.item.model_dump(include={"question", "task", "recipe", "query_s", "state", "language"}),
            "lineage": entry.lineage,
            "votes": len(entry.votes),
        }
        for entry in video.items
    ]
    card = video_card(video.record, snapshot)
    told = _script(source) if isinstance(source, Script) else _labels(source or Labels())
    duration_s = card["duration_s"] or told["duration_s"]
    return {**card, **told, "duration_s": duration_s, "notes": video.record.notes, "items": items}


def _script(script: Script) -> Document:
    lanes = (("speech", script.lines), ("sound", script.sounds), ("shot", script.shots))
    events = [{**e.model_dump(), "lane": lane, "modality": e.modality} for lane, held in lanes for e in held]
    whole = script.model_dump(include={"duration_s", "summary", "entities"})
    return {**whole, "has_script": True, "events": sorted(events, key=lambda event: event["start_s"])}


def _labels(labels: Labels) -> Document:
    timeline = labels.timeline() if labels.files else None
    events = [
        {**e.model_dump(), "lane": e.kind if e.modality == "audio" else "shot", "modality": e.modality}
        for e in sorted(timeline.events if timeline else [], key=lambda event: event.start_s)
    ]
    whole = {"duration_s": timeline and timeline.duration_s, "summary": timeline and timeline.goal}
    return {**whole, "has_script": False, "entities": [], "events": events}


def item_page(video: VideoItems, entry: ReviewedItem, query: QueueQuery) -> Document:
    """With the other items of its video that the same queue offers."""
    siblings = [
        {"lineage": s.lineage, "due": is_due(query, s), "mine": (v := own_vote(s, query)) and v.verdict}
        for s in video.items
        if offers(query, s) or s is entry
    ]
    mine = own_vote(entry, query)
    return {
        "item": entry.item,
        "conclusion": entry.item.conclusion,
        "content": entry.content,
        "lineage": entry.lineage,
        "revised": entry.revised,
        "reasons": reasons_for(entry.item),
        "mine": mine and _vote(mine),
        "votes": [_vote(vote) for vote in entry.votes if vote is not mine and _shows(vote, query, mine)],
        "siblings": siblings,
    }


def _shows(vote: Vote, reviewer: Reviewer, mine: Vote | None) -> bool:
    """Agreement means little if one could read the others' verdicts before giving one's own."""
    return mine is not None or vote.decision.round < reviewer.round


def _vote(vote: Vote) -> Document:
    return {
        "verdict": vote.verdict,
        **vote.decision.model_dump(include={"reviewer", "round", "reasons", "note"}),
    }
