"""The one writer of all recipes: plan, write, check, repair, and tie groups together."""

from collections import defaultdict
from collections.abc import Sequence

from ...prompts.phrases import load_phrases
from ...schemas.questions import ChainLink, Item, Turn
from ...schemas.streaming import Brief, Recipe, StreamDraft, StreamDraftsReply
from ...schemas.timeline import Timeline
from ...schemas.verdict import Verdict
from ..check.gate import decided
from ..job import Job, chunks, together
from ..script.anchoring import worth_asking_again
from .briefs import plan
from .checking import checked, stream_rules
from .drafts import Drafting, as_unknowable
from .timing import no_peeking, view_checks

BRIEFS_PER_REQUEST = 60
TOKENS_PER_DRAFT = 300
Written = tuple[Brief, StreamDraft]


class Writer:
    def __init__(self, job: Job, timeline: Timeline, recipe: Recipe) -> None:
        self.job = job
        self.timeline = timeline
        self.recipe = recipe
        self.phrases = load_phrases(job.language, job.settings.prompts.dir)
        self.drafting = Drafting(job.video_id, recipe.name, timeline, job.settings.stream, self.phrases)
        self.latest: dict[int, Item] = {}  # By the brief's number.

    async def write(self) -> list[Item]:
        """All items, rejected ones included."""
        briefs = plan(self.job.video_id, self.timeline, self.recipe, self.job.settings, self.job.language)
        await self._round(briefs)
        replaced: list[Item] = []
        for _ in range(self.job.settings.checks.repair_rounds):
            # Others lean on a question of a group, so it is not rewritten by itself.
            failed = {n: item for n, item in self.latest.items() if item.state == "rejected"}
            again = [b.model_copy(update={"failed": failed.get(b.number)}) for b in briefs if not b.group]
            await self._round([brief for brief in again if brief.failed])
            replaced += [item for n, item in failed.items() if item.id != self.latest[n].id]
        for brief in briefs:
            if brief.task.timing == "unknowable" and (item := self._accepted(brief.number)):
                asked = as_unknowable(item, self.phrases, self.job.settings.stream.seed)
                asked.checks = [no_peeking(asked) if v.check == "no_peeking" else v for v in item.checks]
                self.latest[brief.number] = asked
        return replaced + _whole_groups([self.latest[number] for number in sorted(self.latest)])

    async def _round(self, briefs: list[Brief]) -> None:
        parts = await together(map(self._drafts, chunks(briefs, BRIEFS_PER_REQUEST)))
        written = [pair for part in parts for pair in part]
        items = self.drafting.items(written)
        # A turn is judged after those before it: its history holds their answers, and only accepted ones.
        for turn in sorted({brief.turn for brief, _ in written}):
            due = [brief for brief, _ in written if brief.turn == turn]
            ready = {brief.number: self._in_context(brief, items[brief.number]) for brief in due}
            tasks = {ready[brief.number].id: brief.task for brief in due}
            results = await checked(
                self.job,
                list(ready.values()),
                lambda item, tasks=tasks: view_checks(self.timeline, item, tasks[item.id]),
                stream_rules(),
                earlier=[item for item in self.latest.values() if item.state == "accepted"],
            )
            self.latest |= dict(zip(ready, results, strict=True))
        for brief, draft in written:
            link = draft.link
            if link and link.to in brief.linkable and (target := self._accepted(link.to)):
                linked = ChainLink(to=target.id, kind=link.kind)
                self.latest[brief.number] = self.latest[brief.number].with_details(link=linked)

    async def _drafts(self, briefs: Sequence[Brief]) -> list[Written]:
        """Those that are well formed."""
        by_number = {brief.number: brief for brief in briefs}

        def faults(draft: StreamDraft) -> list[str]:
            brief = by_number.get(draft.number)
            return self.drafting.faults(brief, draft) if brief else ["There is no such brief."]

        def tidied(reply: StreamDraftsReply) -> list[StreamDraft]:
            """A blank draft is a way of declining its brief."""
            return [self.drafting.tidied(draft) for draft in reply.drafts if draft.cites]

        def reply_faults(reply: StreamDraftsReply) -> list[str]:
            drafts = tidied(reply)
            bad = [f"Q{draft.number}: {' '.join(found)}" for draft in drafts if (found := faults(draft))]
            return worth_asking_again(bad, len(drafts), bearable=1 / 3)

        facts = {
            "events": self.timeline.events,
            "recipe": self.recipe,
            "tasks": list({brief.task.name: brief.task for brief in briefs}.values()),
            "briefs": briefs,
            "memory_s": f"{self.job.settings.stream.memory_s:g}",
        }
        reply = await self.job.ask(
            "write",
            "stream/write",
            StreamDraftsReply,
            facts,
            max_output_tokens=TOKENS_PER_DRAFT * (len(briefs) + 1),
            check=reply_faults,
            salvage=True,
        )
        sound = {draft.number: draft for draft in tidied(reply) if not faults(draft)}
        return [(by_number[number], sound[number]) for number in sorted(sound)]

    def _in_context(self, brief: Brief, item: Item) -> Item:
        if not brief.follows:
            return item
        before = [turn for n in range(brief.number - brief.turn, brief.number) if (turn := self._accepted(n))]
        item = item.with_details(
            history=[Turn(question=turn.question, answer=turn.answer) for turn in before]
        )
        if item.details.refers_back and not self._accepted(brief.follows):
            return decided(item, Verdict.rejection("history", "It refers to a question that did not pass."))
        if any((turn.query_s or 0) > (item.query_s or 0) for turn in before):
            return decided(
                item, Verdict.rejection("history", "It is asked before the question that it follows.")
            )
        return item

    def _accepted(self, number: int) -> Item | None:
        item = self.latest.get(number)
        return item if item and item.state == "accepted" else None


def _whole_groups(items: list[Item]) -> list[Item]:
    """A changing question stands only with two different answers and a basic question."""
    first_valid_s: defaultdict[str | None, dict[str, float | None]] = defaultdict(dict)
    grounded = set()
    for item in sorted(items, key=lambda item: item.query_s or 0):
        if item.state == "accepted" and item.details.changes:
            first_valid_s[item.details.group].setdefault(item.answer, item.query_s)
        elif item.state == "accepted" and item.details.level is not None:
            grounded.add(item.details.group)

    def tied(item: Item) -> Item:
        if item.state != "accepted" or not item.details.changes:
            return item
        if len(first_valid_s[group := item.details.group]) < 2 or group not in grounded:
            return decided(
                item, Verdict.rejection("group", "Its group lacks a second answer or a basic question.")
            )
        return item.with_details(first_valid_s=first_valid_s[group])

    return list(map(tied, items))
