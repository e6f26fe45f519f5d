"""Takes streaming items through code's checks, the judge's screening, and the gate."""

from collections.abc import Callable, Sequence

from ...schemas.errors import VideoError
from ...schemas.questions import Item
from ...schemas.streaming import ScreenedReply
from ...schemas.verdict import Verdict
from ..check.gate import decided, gate
from ..check.rules import Rule, all_rules
from ..check.views import ViewCheck
from ..job import Job, chunks, together
from .privacy import no_private_details
from .timing import no_peeking

SCREENED_PER_REQUEST = 40


def stream_rules() -> list[Rule]:
    """Which senses a streaming task needs is checked on its draft."""
    return all_rules(but="evidence")


def checked_by_code(item: Item) -> Item:
    """These cost nothing and guard against harm, so `checks.enabled` does not switch them off."""
    return decided(item, no_peeking(item), no_private_details(item))


async def checked(
    job: Job,
    items: Sequence[Item],
    views: Callable[[Item], Sequence[ViewCheck]],
    rules: Sequence[Rule],
    earlier: Sequence[Item] = (),
) -> list[Item]:
    """Each item back, in order. The judge is shown a question after the turns that came before it."""
    results = await _screened(job, [checked_by_code(item) for item in items])
    standing = {n: item for n, item in enumerate(results) if item.state == "accepted"}
    plain = {item.id: item for item in standing.values()}
    shown = [item.model_copy(update={"question": _with_history(job, item)}) for item in standing.values()]
    on_plain: list[Rule] = [lambda item, limits, rule=rule: rule(plain[item.id], limits) for rule in rules]
    judged = await gate(job, None, shown, views=views, rules=on_plain, earlier=earlier)
    for n, item in zip(standing, judged, strict=True):
        results[n] = decided(results[n], *item.checks)
    return results


def _with_history(job: Job, item: Item) -> str:
    return job.prompts.render("stream/turn", history=item.details.history or [], question=item.question)


async def _screened(job: Job, items: list[Item]) -> list[Item]:
    standing = [item for item in items if item.state == "accepted"]
    if not (job.settings.stream.screen and job.settings.checks.enabled and standing):
        return items
    # A local judge can only look up answers.
    role = "judge" if job.binding("judge").can.follows_prompts else "write"

    async def screen(group: Sequence[Item]) -> dict[str, Verdict]:
        numbers = list(range(1, len(group) + 1))

        def faults(reply: ScreenedReply) -> list[str]:
            complete = sorted(entry.number for entry in reply.questions) == numbers
            return [] if complete else [f"Give one entry for each number from 1 to {len(group)}."]

        try:
            room = 60 * (len(group) + 1)
            reply = await job.ask(
                role, "stream/screen", ScreenedReply, {"items": group}, max_output_tokens=room, check=faults
            )
        except VideoError as error:
            return {item.id: Verdict(check="screen", outcome="error", reason=error.message) for item in group}
        return {
            group[entry.number - 1].id: Verdict(check="screen", outcome="pass")
            if entry.fault == "none"
            else Verdict.rejection(entry.fault, entry.reason)
            for entry in reply.questions
        }

    groups = await together(map(screen, chunks(standing, SCREENED_PER_REQUEST)))
    verdicts = {id: verdict for group in groups for id, verdict in group.items()}
    return [decided(item, verdicts[item.id]) if item.id in verdicts else item for item in items]
