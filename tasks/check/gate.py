"""The gate: checks by code first, then the judge on the script, then the judge on the media."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...schemas.judging import Answer
from ...schemas.questions import Item
from ...schemas.script import Script
from ...schemas.verdict import Verdict
from ..job import Job
from .judge import AnswerRequest, GradeRequest, Judge
from .rules import Rule, all_rules, not_repeated
from .verdicts import verdict_on
from .views import ViewCheck, roles_for, standard_checks


async def gate(
    job: Job,
    script: Script | None,
    items: Sequence[Item],
    *,
    views: Callable[[Item], Sequence[ViewCheck]] | None = None,
    rules: Sequence[Rule] | None = None,
    earlier: Sequence[Item] = (),
) -> list[Item]:
    """Each item back, in order, with its state and checks. None may repeat one of `earlier`.

    Without `views`, every item faces the standard ones of the script.
    """
    settings = job.settings.checks
    items = [(item if item.id else item.identified()).model_copy(update={"checks": []}) for item in items]
    if not settings.enabled or not items:
        return [decided(item) for item in items]
    standard = standard_checks(job, script) if script else []
    standing, rules = list(earlier), all_rules() if rules is None else rules
    for n, item in enumerate(items):
        items[n] = decided(
            item, *(rule(item, settings) for rule in rules), not_repeated(item, standing, settings)
        )
        if items[n].state == "accepted":
            standing.append(item)

    judge = await Judge.open(job)
    waiting = [
        [check for check in (views(item) if views else standard) if not (check.again and item.options)]
        for item in items
    ]
    while due := [
        (n, check)
        for n, item in enumerate(items)
        if item.state == "accepted"
        for check in _next_checks(waiting[n], staggered=settings.staggered)
    ]:
        requests = [AnswerRequest(items[n], check, roles_for(job, check.view)[0]) for n, check in due]
        verdicts = await _judged(job, judge, requests)
        # A hard question may beat the first judge, so only the strong model can drop one as unanswerable.
        lost = {
            n for (n, c), v in zip(due, verdicts, strict=True) if c.must == "fail" and v.outcome != "pass"
        }
        doubted = [k for k, (n, _) in enumerate(due) if verdicts[k].outcome == "reject" and n not in lost]
        again = [
            replace(requests[k], role=roles_for(job, due[k][1].view)[1], second_opinion=True) for k in doubted
        ]
        for k, verdict in zip(doubted, await _judged(job, judge, again), strict=True):
            verdicts[k] = verdict
        for (n, check), verdict in zip(due, verdicts, strict=True):
            waiting[n].remove(check)
            items[n] = decided(items[n], verdict)
    return items


def decided(item: Item, *verdicts: Verdict) -> Item:
    """The item with these verdicts added, in the state that all of its verdicts imply."""
    checks = [*item.checks, *verdicts]
    outcomes = {verdict.outcome for verdict in checks}
    state = "rejected" if "reject" in outcomes else "error" if "error" in outcomes else "accepted"
    return item.model_copy(update={"state": state, "checks": checks})


def _next_checks(waiting: Sequence[ViewCheck], *, staggered: bool) -> list[ViewCheck]:
    """One sense rejects most drafts, so it goes first. Real media is dear, so it goes last."""
    on_text = [check for check in waiting if check.view.media is None]
    one_sense = [c for c in on_text if c.must == "fail" and c.view.senses != "none" and not c.again]
    return (one_sense or on_text)[: 1 if staggered else None] or list(waiting)


async def _judged(job: Job, judge: Judge, requests: Sequence[AnswerRequest]) -> list[Verdict]:
    """The judge answers, and then every open answer is graded."""
    answers = await judge.answer(requests)
    to_grade = {
        n: GradeRequest(request.item.question, request.item.conclusion, answer.answer, request.role)
        for n, (request, answer) in enumerate(zip(requests, answers, strict=True))
        if isinstance(answer, Answer) and not request.item.options and answer.answer.strip()
    }
    grades = dict(zip(to_grade, await judge.grade(list(to_grade.values())), strict=True))
    return [verdict_on(r, answers[n], grades.get(n), job.settings.checks) for n, r in enumerate(requests)]
