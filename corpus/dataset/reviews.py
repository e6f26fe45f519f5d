"""What the decisions about one video add up to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ...schemas.decisions import Decision, content_hash
from ...schemas.questions import ChainLink, Item, Turn
from ...schemas.verdict import Verdict


@dataclass(frozen=True)
class Vote:
    """One person's last word on one content in one round."""

    decision: Decision
    content: str
    verdict: Literal["accept", "reject", "edit", "write"]  # Whoever writes a version stands by it.
    by_author: bool

    @property
    def in_favour(self) -> bool:
        return self.verdict in ("accept", "write")


@dataclass(frozen=True)
class ReviewedItem:
    """An item as it now reads, which may be a reviewer's version."""

    item: Item
    content: str
    lineage: str  # The content of its first version.
    revised: bool
    votes: list[Vote]

    @property
    def deciding(self) -> list[Vote]:
        """The latest round alone decides, so a later one can settle a dispute."""
        latest = max((vote.decision.round for vote in self.votes), default=0)
        return [vote for vote in self.votes if vote.decision.round == latest]

    @property
    def rejected(self) -> bool:
        return not all(vote.in_favour for vote in self.deciding)

    @property
    def disputed(self) -> bool:
        """In any round, so that it stays on the list for each who is to settle it."""
        sides = {(vote.decision.round, vote.in_favour) for vote in self.votes}
        return len(sides) > len({number for number, _ in sides})


class VideoReview:
    def __init__(self, decisions: Sequence[Decision]) -> None:
        undone = {decision.undoes for decision in decisions}
        self.live = [d for d in decisions if d.action not in ("gate", "undo") and d.id not in undone]
        self._versions = {d.lineage: d.item for d in self.live if d.item and d.lineage}
        self._gated = {d.content: d.item for d in decisions if d.action == "gate" and d.item}
        votes: defaultdict[str, dict[tuple[str, int], Vote]] = defaultdict(dict)
        authors: set[tuple[str, str]] = set()
        for decision in self.live:
            voter = decision.person, decision.round
            if decision.action in ("accept", "reject", "edit"):
                own = (decision.content, decision.person) in authors
                votes[decision.content][voter] = Vote(decision, decision.content, decision.action, own)
            if decision.item:
                written = content_hash(decision.item)
                authors.add((written, decision.person))
                votes[written][voter] = Vote(decision, written, "write", by_author=True)
        self.votes = {content: list(by_voter.values()) for content, by_voter in votes.items()}

    def current(self, stored: Iterable[Item], *, streaming: bool) -> list[ReviewedItem]:
        """The stored items, each in its latest version, and then those that only reviewers have."""
        originals = {content_hash(item): item for item in stored}
        versions = {key: item for key, item in self._versions.items() if bool(item.recipe) == streaming}
        entries: dict[str, ReviewedItem] = {}
        for lineage, item in (originals | versions).items():
            revised = lineage in versions
            content = content_hash(item) if revised else lineage
            if revised and (gated := self._gated.get(content)):
                item = item.model_copy(update={"state": gated.state, "checks": gated.checks})
            if revised or content not in entries:
                entries[content] = ReviewedItem(item, content, lineage, revised, self.votes.get(content, []))
        return list(entries.values())


def reviewed_items(
    stored: list[Item], decisions: Sequence[Decision], min_accepts: int, *, streaming: bool
) -> tuple[list[Item], Counter[str]]:
    """The items that passed the gate and that no reviewer stopped, and how many were held back, by cause."""
    if not decisions:
        return [item for item in stored if item.state == "accepted"], Counter()
    entries = VideoReview(decisions).current(stored, streaming=streaming)
    held_back: Counter[str] = Counter()
    kept: dict[str, Item] = {}
    for entry in entries:
        if entry.item.state != "accepted":
            held_back["revision_not_passed"] += entry.revised
        elif entry.rejected:
            held_back["rejected_in_review"] += 1
        else:
            kept[entry.lineage] = _with_verdict(entry, min_accepts)
    turns = [(_turn(item), kept.get(content_hash(item))) for item in stored if item.state == "accepted"]
    renamed = {item.id: new.id for item in stored if (new := kept.get(content_hash(item)))}
    items = [_relinked(told, renamed) for item in kept.values() if (told := _retold(item, turns))]
    held_back["follows_rejected"] = len(kept) - len(items)
    return items, +held_back


def _with_verdict(entry: ReviewedItem, min_accepts: int) -> Item:
    """Names no reviewer, since exports are published."""
    if len(votes := entry.deciding) < min_accepts:
        return entry.item
    proof = {"round": votes[0].decision.round}
    verdict = Verdict(check="review", outcome="pass", value=len(votes), threshold=min_accepts, proof=proof)
    return entry.item.model_copy(update={"checks": [*entry.item.checks, verdict]})


def _turn(item: Item) -> Turn:
    return Turn(question=item.question, answer=item.answer)


def _retold(item: Item, turns: list[tuple[Turn, Item | None]]) -> Item | None:
    """A turn of a conversation quotes those before it, so it must follow their edits and rejections."""
    if not (history := item.details.history):
        return item
    now = [next((new and _turn(new) for old, new in turns if old == turn), turn) for turn in history]
    if item.details.refers_back and not all(now):
        return None
    return item.with_details(history=list(filter(None, now)))


def _relinked(item: Item, renamed: dict[str, str]) -> Item:
    """A link between chains names its target by id, which an edit changes."""
    if not (link := item.details.link):
        return item
    return item.with_details(link=ChainLink(to=renamed.get(link.to, link.to), kind=link.kind))
