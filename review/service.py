"""One video's items as they now stand, and the decisions that reviewers add to them."""

import re
import threading
from dataclasses import dataclass
from typing import Any

from ..corpus.dataset.reviews import ReviewedItem, VideoReview, Vote
from ..schemas.decisions import Decision, content_hash, reasons_for
from ..schemas.languages import ENGLISH
from ..schemas.questions import Item
from ..schemas.settings import Settings
from ..schemas.video import VideoRecord
from ..store.decisions import DecisionLog
from ..store.remembered import inherited
from ..store.workspace import Workspace
from .errors import NotFound, Outdated, Refused
from .forms import Judgement, Reviewer, Revision
from .revisions import require_turn_order, revised, task_choices


@dataclass(frozen=True)
class VideoItems:
    record: VideoRecord
    items: list[ReviewedItem]

    def with_content(self, content: str) -> ReviewedItem:
        found = next((entry for entry in self.items if entry.content == content), None)
        if found is None:
            raise Outdated("This item has changed since it was shown, so nothing was recorded.")
        return found

    def with_lineage(self, lineage: str | None) -> ReviewedItem | None:
        return next((entry for entry in self.items if entry.lineage == lineage), None)

    def beside(self, entry: ReviewedItem) -> list[ReviewedItem]:
        """The other items of its kind that would be exported."""
        return [
            e
            for e in self.items
            if e.stands and e.item.recipe == entry.item.recipe and e.lineage != entry.lineage
        ]

    def twin_of(self, entry: ReviewedItem) -> ReviewedItem | None:
        """The item that the gate found it to repeat, as long as that one stands."""
        named = {verdict.proof.get("of") for verdict in entry.item.checks if verdict.check == "duplicate"}
        return next((other for other in self.beside(entry) if other.item.id in named), None)

    def has_lost_twin(self, entry: ReviewedItem) -> bool:
        repeats = any(v.check == "duplicate" and v.outcome == "reject" for v in entry.item.checks)
        return repeats and self.twin_of(entry) is None


class ReviewService:
    """Question files are read anew for every request, since a run may rewrite them at any time."""

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self.workspace = workspace
        self.settings = settings
        self.log = DecisionLog(workspace)
        self.tasks = task_choices(inherited(workspace, settings))
        self._writing = threading.Lock()
        self._reviews: dict[str, tuple[int, VideoReview]] = {}

    def record(self, video_id: str) -> VideoRecord:
        record = self.workspace.record(video_id) if re.fullmatch(r"[A-Za-z0-9_-]{1,200}", video_id) else None
        if record is None:
            raise NotFound("The workspace has no such video.")
        return record

    def load(self, video_id: str) -> VideoItems:
        """A video that is not done has no items, whatever an earlier run left. A family's lie together."""
        record = self.record(video_id)
        if record.state != "done":
            return VideoItems(record, [])
        self.log.refresh(video_id)
        review = self._review(video_id, self.log.of(video_id))
        questions = review.current(self.workspace.questions(video_id).items, streaming=False)
        streaming = review.current(self.workspace.streaming(video_id).items, streaming=True)
        families: dict[str, list[ReviewedItem]] = {}
        for entry in (*questions, *streaming):
            families.setdefault(entry.item.family or entry.lineage, []).append(entry)
        return VideoItems(record, [entry for members in families.values() for entry in members])

    def decided_by(self, reviewer: Reviewer) -> list[Decision]:
        """In this round, without what was undone."""
        person = reviewer.person
        return [
            decision
            for video_id, decisions in self.log.by_video().items()
            for decision in self._review(video_id, decisions).live
            if decision.round == reviewer.round and decision.person == person
        ]

    def latest_by(self, reviewer: Reviewer) -> Decision | None:
        return max(self.decided_by(reviewer), key=lambda decision: decision.id, default=None)

    def count_decided(self, reviewer: Reviewer) -> int:
        """Items, however often each was decided."""
        return len({decision.lineage for decision in self.decided_by(reviewer)})

    def judge(self, form: Judgement) -> Decision:
        with self._writing:
            entry = self.load(form.video_id).with_content(form.content)
            item, reasons = entry.item, list(dict.fromkeys(form.reasons))
            if form.action == "reject" and not (reasons and set(reasons) <= reasons_for(item).keys()):
                raise Refused(f"Reject it for one or more of: {', '.join(reasons_for(item))}.")
            if form.action == "accept" and reasons:
                raise Refused("Only a rejection has reasons.")
            if form.action == "accept" and item.details.needs_times:
                raise Refused("It has no times yet. Edit it, and mark where the answer shows.")
            return self.append(form, entry, action=form.action, reasons=reasons, note=form.note)

    def revise(self, form: Revision) -> Decision:
        """The new version is a draft until the gate has passed it."""
        with self._writing:
            video = self.load(form.video_id)
            source = self.workspace.labels_or_script(form.video_id)
            if source is None or video.record.state != "done":
                raise Refused("This video is not finished, so it can have no questions.")
            before = None if form.content is None else video.with_content(form.content)
            episodes = self.workspace.questions(form.video_id).episodes
            language = next((s.item.language for s in video.items), ENGLISH)
            item = revised(form, before and before.item, video.record, source, self.tasks, episodes, language)
            require_turn_order(item, [e.item for e in video.items if e.stands and e is not before])
            content = content_hash(item)
            if before and content == before.content:
                raise Refused("Nothing has changed.")
            if any(content in (s.content, s.lineage) for s in video.items if s is not before):
                raise Refused("Another item of this video reads, or once read, exactly the same.")
            subject = before or ReviewedItem(item, content, content, revised=True, votes=[])
            return self.append(form, subject, action="edit" if before else "write", item=item)

    def undo(self, reviewer: Reviewer) -> Decision:
        """Takes back the reviewer's latest decision of this round, and returns it."""
        with self._writing:
            if (last := self.latest_by(reviewer)) is None:
                raise Refused(f"You have nothing to undo in round {reviewer.round}.")
            about = last.model_dump(include={"reviewer", "round", "video_id", "item_id", "content"})
            self.log.append(action="undo", undoes=last.id, **about)
            return last

    def note_verdict(self, judged: Item) -> None:
        about = {"video_id": judged.video_id, "item_id": judged.id, "content": content_hash(judged)}
        self.log.append(action="gate", item=judged, **about)

    def append(self, reviewer: Reviewer, subject: ReviewedItem, **fields: Any) -> Decision:
        return self.log.append(
            reviewer=reviewer.reviewer,
            round=reviewer.round,
            video_id=subject.item.video_id,
            item_id=subject.item.id,
            content=subject.content,
            lineage=subject.lineage,
            gate=subject.item.state,
            **fields,
        )

    def _review(self, video_id: str, decisions: list[Decision]) -> VideoReview:
        """Decisions are only added, so their number tells whether anything is new."""
        known = self._reviews.get(video_id)
        if known is None or known[0] != len(decisions):
            known = self._reviews[video_id] = len(decisions), VideoReview(decisions)
        return known[1]


def own_vote(entry: ReviewedItem, reviewer: Reviewer) -> Vote | None:
    return next((v for v in entry.votes if v.decision.voter == (reviewer.person, reviewer.round)), None)
