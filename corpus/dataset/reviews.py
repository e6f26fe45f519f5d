"""What the decisions about one video add up to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...schemas.decisions import VERDICT_ACTIONS, Decision, content_hash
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
    # Verdicts on an earlier version, by those who have not judged this one in the same round.
    earlier_votes: list[Vote] = field(default_factory=list)
    original: Item | None = None  # As a run stored it.

    @property
    def deciding(self) -> list[Vote]:
        """The latest round alone decides. Within it, nobody's edit lifts another's rejection."""
        votes = [*self.votes, *(vote for vote in self.earlier_votes if not vote.in_favour)]
        latest = max((vote.decision.round for vote in votes), default=0)
        return [vote for vote in votes if vote.decision.round == latest]

    @property
    def rejected(self) -> bool:
        return not all(vote.in_favour for vote in self.deciding)

    @property
    def stands(self) -> bool:
        """The gate passed it, and no reviewer stops it."""
        return self.item.state == "accepted" and not self.rejected

    @property
    def disputed(self) -> bool:
        """In any round, so that it stays on the list for each who is to settle it."""
        return bool(_disputed_rounds(self.votes, self.earlier_votes))

    @property
    def open_dispute(self) -> int | None:
        """The round of a dispute that no later one has settled."""
        return _open_dispute(self.votes, self.earlier_votes)


class VideoReview:
    def __init__(self, decisions: Sequence[Decision]) -> None:
        undone = {decision.undoes for decision in decisions}
        self.live = [d for d in decisions if d.action in VERDICT_ACTIONS and d.id not in undone]
        self._versions = {d.lineage: d.item for d in self.live if d.item and d.lineage}
        self._gated = {d.content: d.item for d in decisions if d.action == "gate" and d.item}
        # By lineage, the contents that it has had, oldest first.
        self._contents = {lineage: [lineage] for d in self.live if (lineage := d.lineage or d.content)}
        votes: defaultdict[str, dict[tuple[str, int], Vote]] = defaultdict(dict)
        authors: set[tuple[str, str]] = set()
        for decision in self.live:
            if decision.action in ("accept", "reject", "edit"):
                own = (decision.content, decision.person) in authors
                votes[decision.content][decision.voter] = Vote(
                    decision, decision.content, decision.action, own
                )
            if decision.item:
                written = content_hash(decision.item)
                authors.add((written, decision.person))
                votes[written][decision.voter] = Vote(decision, written, "write", by_author=True)
                self._contents[decision.lineage or decision.content].append(written)
        self.votes = {content: list(by_voter.values()) for content, by_voter in votes.items()}

    def current(self, stored: Iterable[Item], *, streaming: bool) -> list[ReviewedItem]:
        """The stored items, each in its latest version, and then those that only reviewers have."""
        originals = {content_hash(item): item for item in stored}
        versions = {key: item for key, item in self._versions.items() if bool(item.recipe) == streaming}
        entries: dict[str, ReviewedItem] = {}
        for lineage, item in (originals | versions).items():
            revised = lineage in versions
            content = self._contents[lineage][-1] if revised else lineage
            if revised and (gated := self._gated.get(content)):
                item = item.model_copy(update={"state": gated.state, "checks": gated.checks})
            if revised or content not in entries:
                votes = self._votes_on(lineage)
                entries[content] = ReviewedItem(
                    item, content, lineage, revised, *votes, originals.get(lineage)
                )
        return list(entries.values())

    def open_disputes(self) -> Counter[int]:
        """How many each round has left."""
        return Counter(filter(None, (_open_dispute(*self._votes_on(lineage)) for lineage in self._contents)))

    def _votes_on(self, lineage: str) -> tuple[list[Vote], list[Vote]]:
        """On its present version, and those on earlier ones that still count."""
        *before, present = self._contents.get(lineage, [lineage])
        votes = self.votes.get(present, [])
        last = {vote.decision.voter: vote for content in before for vote in self.votes.get(content, [])}
        judged = {vote.decision.voter for vote in votes}
        return votes, [
            v for voter, v in last.items() if voter not in judged and v.verdict in ("accept", "reject")
        ]


def _disputed_rounds(votes: list[Vote], earlier_votes: list[Vote]) -> set[int]:
    """To edit an item is to differ from whoever accepted or rejected it."""
    sides = {(vote.decision.round, vote.in_favour) for vote in votes}
    overruled = {vote.decision.round for vote in earlier_votes}
    return {number for number, side in sides if (number, not side) in sides or number in overruled}


def _open_dispute(votes: list[Vote], earlier_votes: list[Vote]) -> int | None:
    latest = max((vote.decision.round for vote in votes), default=None)
    return latest if latest in _disputed_rounds(votes, earlier_votes) else None


def reviewed_items(
    stored: list[Item], decisions: Sequence[Decision], min_accepts: int, *, streaming: bool
) -> tuple[list[Item], Counter[str]]:
    """The items that passed the gate and that no reviewer stopped, and how many were held back, by cause."""
    if not decisions:
        return [item for item in stored if item.state == "accepted"], Counter()
    entries = VideoReview(decisions).current(stored, streaming=streaming)
    renamed = {entry.original.id: entry.item.id for entry in entries if entry.original and entry.stands}
    held_back: Counter[str] = Counter()
    items = []
    for entry in entries:
        history, lacks_opener = current_history(entry.item, entries)
        if entry.item.state != "accepted":
            held_back["revision_not_passed"] += entry.revised
        elif entry.rejected:
            held_back["rejected_in_review"] += 1
        elif lacks_opener:
            held_back["follows_rejected"] += 1
        else:
            item = _relinked(_with_verdict(entry, min_accepts), renamed)
            items.append(item.with_details(history=history) if item.details.history else item)
    return items, +held_back


def current_history(item: Item, entries: Sequence[ReviewedItem]) -> tuple[list[Turn], bool]:
    """The turns before an item as they now read, and whether it refers back to one that is gone.

    A turn is gone if it no longer stands, or is now asked later than the item.
    """
    history = []
    for turn in item.details.history or []:
        told = (
            e for e in entries if e.original and e.original.state == "accepted" and _turn(e.original) == turn
        )
        if (entry := next(told, None)) is None:
            history.append(turn)
        elif entry.stands and (entry.item.query_s or 0) <= (item.query_s or 0):
            history.append(_turn(entry.item))
    return history, item.details.refers_back and len(history) < len(item.details.history or [])


def _with_verdict(entry: ReviewedItem, min_accepts: int) -> Item:
    """Names no reviewer, since exports are published."""
    if len(votes := entry.deciding) < min_accepts:
        return entry.item
    proof = {"round": votes[0].decision.round}
    verdict = Verdict(check="review", outcome="pass", value=len(votes), threshold=min_accepts, proof=proof)
    return entry.item.model_copy(update={"checks": [*entry.item.checks, verdict]})


def _turn(item: Item) -> Turn:
    return Turn(question=item.question, answer=item.answer)


def _relinked(item: Item, renamed: dict[str, str]) -> Item:
    """A link between chains names its target by id, which an edit changes."""
    if not (link := item.details.link):
        return item
    return item.with_details(link=ChainLink(to=renamed.get(link.to, link.to), kind=link.kind))
