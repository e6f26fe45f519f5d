"""The documents that the pages are drawn from. They hold no paths of this machine but the workspace's."""

from itertools import islice
from typing import Any

from ..corpus.dataset.reviews import ReviewedItem, Vote, current_history
from ..schemas.decisions import reasons_for
from ..schemas.questions import LENGTH_EDGES_S
from ..schemas.script import Script
from ..schemas.summary import stop_causes
from ..schemas.timeline import Labels
from ..schemas.video import VideoRecord
from .forms import QueueQuery, Reviewer
from .playback import proof_name
from .queue import is_due, offers
from .service import VideoItems, own_vote
from .snapshot import Snapshot, search_form

Document = dict[str, Any]
VIDEOS_PER_PAGE = 48
REJECTED_SHOWN = 8


def overview(snapshot: Snapshot) -> Document:
    """Its counts are those of `cluereel status`."""
    videos = snapshot.status.videos
    rejected = (snapshot.records.get(video.id) for video in videos if video.state == "rejected")
    return {
        **snapshot.status.model_dump(exclude={"videos", "cost_usd_by_video"}),
        "read_at": snapshot.at,
        "causes": {state: stop_causes(videos, state) for state in ("rejected", "failed", "pending")},
        "length_edges_s": LENGTH_EDGES_S,
        "rejected": [
            video_card(record, snapshot) for record in islice(filter(None, rejected), REJECTED_SHOWN)
        ],
    }


def video_list(snapshot: Snapshot, state: str | None, search: str, page: int) -> Document:
    """The videos that hold every word of the search."""
    found = [row for row in snapshot.searchable if state in (None, row.record.state)]
    for word in search_form(search).split():
        found = [row for row in found if word in row.text]
    cards = [video_card(row.record, snapshot) for row in found[page * VIDEOS_PER_PAGE :][:VIDEOS_PER_PAGE]]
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
    item, mine = entry.item, own_vote(entry, query)
    offered = [other for other in video.items if offers(query, other) or other is entry]
    family = [other for other in offered if item.family and other.item.family == item.family]
    history, lacks_opener = current_history(item, video.items)
    twin = video.twin_of(entry)
    others = [vote for vote in (*entry.earlier_votes, *entry.votes) if vote is not mine]
    return {
        "item": item,
        "conclusion": item.conclusion,
        "content": entry.content,
        "lineage": entry.lineage,
        "revised": entry.revised,
        "passed_old_gate": item.passed_old_gate,
        "history": history,
        "lacks_opener": lacks_opener,
        "twin": twin and {"lineage": twin.lineage, "question": twin.item.question},
        "open_dispute": entry.open_dispute if mine or query.pool == "disputed" else None,
        "reasons": reasons_for(item),
        "mine": mine and _vote(mine, entry),
        "votes": [_vote(vote, entry) for vote in others if _shows(vote, query, mine)],
        "siblings": [_sibling(other, query) for other in offered],
        "family": [_sibling(other, query) | _member(other) for other in family if len(family) > 1],
    }


def _sibling(entry: ReviewedItem, query: QueueQuery) -> Document:
    mine = own_vote(entry, query)
    return {"lineage": entry.lineage, "due": is_due(query, entry), "mine": mine and mine.verdict}


def _member(entry: ReviewedItem) -> Document:
    """A member without a cue joins two facts, and its moment is all of its evidence."""
    item = entry.item
    cue = [proof for proof in item.evidence if item.cue_id and proof.id == item.cue_id]
    return {
        "content": entry.content,
        "question": item.question,
        "conclusion": item.conclusion,
        "moment": [
            proof.model_dump(include={"start_s", "end_s", "modality"}) for proof in cue or item.evidence
        ],
    }


def _shows(vote: Vote, reviewer: Reviewer, mine: Vote | None) -> bool:
    """Agreement means little if one could read the others' verdicts before giving one's own."""
    return mine is not None or vote.decision.round < reviewer.round or vote.decision.person == reviewer.person


def _vote(vote: Vote, entry: ReviewedItem) -> Document:
    return {
        "verdict": vote.verdict,
        "on_earlier_version": vote.content != entry.content,
        **vote.decision.model_dump(include={"reviewer", "round", "reasons", "note"}),
    }
