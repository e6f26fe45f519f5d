"""The gate: code checks first, then the judge's trials, cheapest first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ...schemas.errors import VideoError
from ...schemas.judging import Graded
from ...schemas.questions import Item
from ...schemas.script import Script
from ...schemas.settings.checks import CheckSettings
from ...schemas.verdict import Verdict
from ..job import Job
from .judge import Judge, Said
from .plan import roles_for, standard_trials
from .rules import ALL_RULES, Rule, not_repeated
from .trials import Hearing, Need, Trial, hold


async def gate(
    job: Job,
    script: Script | None,
    items: Sequence[Item],
    *,
    trials: Callable[[Item], Sequence[Trial]] | None = None,
    rules: Sequence[Rule] | None = None,
    earlier: Sequence[Item] = (),
) -> list[Item]:
    """Each item back, in order, with its state and checks. None may repeat one of `earlier`."""
    settings = job.settings.checks
    items = [(item if item.id else item.identified()).model_copy(update={"checks": []}) for item in items]
    if not settings.enabled or not items:
        return [decided(item) for item in items]
    if trials is None:
        if script is None:
            raise ValueError("The standard trials need a script.")
        trials = standard_trials(job, script)
    cases, standing = [], list(earlier)
    for item in items:
        by_code = [rule(item, settings) for rule in (ALL_RULES if rules is None else rules)]
        cases.append(case := _Case(item, [*by_code, not_repeated(item, standing, settings)]))
        if not case.closed:
            standing.append(item)
            case.waiting = list(trials(item))
    await _try_all(job, cases, settings)
    return [decided(case.item, *case.verdicts) for case in cases]


@dataclass
class _Running:
    trial: Trial
    hearing: Hearing
    need: Need
    verdict: Verdict | None = None

    def tell(self, said: Said) -> None:
        if isinstance(said, Graded) and said.grade == "refusal":
            said = VideoError("refused", "The judge refused to answer.")
        if isinstance(said, VideoError):
            proof = {"cause": said.cause}
            self.verdict = Verdict(check=self.trial.check, outcome="error", reason=said.message, proof=proof)
            return
        try:
            self.need = self.hearing.send(said)
        except StopIteration as end:
            self.verdict = end.value


@dataclass
class _Case:
    item: Item
    by_code: list[Verdict]
    waiting: list[Trial] = field(default_factory=list)
    begun: list[_Running] = field(default_factory=list)

    @property
    def verdicts(self) -> list[Verdict]:
        return [*self.by_code, *(running.verdict for running in self.begun if running.verdict)]

    @property
    def closed(self) -> bool:
        return any(verdict.outcome != "pass" for verdict in self.verdicts)

    def unfinished(self) -> list[_Running]:
        return [running for running in self.begun if running.verdict is None]

    def due(self, staggered: bool) -> list[Trial]:
        """Real media is dear, so its trials wait until all others have passed, and then start together."""
        on_text = [trial for trial in self.waiting if trial.view.media is None]
        if on_text:
            return on_text[:1] if staggered else on_text
        return [] if self.unfinished() else list(self.waiting)


async def _try_all(job: Job, cases: list[_Case], settings: CheckSettings) -> None:
    """In waves. An item starts its next trial while the last is still being confirmed, which keeps
    groups full and the calls in sequence few. Its first rejection ends all its trials."""
    judge = await Judge.open(job)
    while True:
        wave: list[_Running] = []
        for case in (case for case in cases if not case.closed):
            for trial in case.due(settings.staggered):
                case.waiting.remove(trial)
                hearing = hold(case.item, trial, *roles_for(job, trial.view), settings)
                case.begun.append(_Running(trial, hearing, next(hearing)))
            wave += case.unfinished()
        if not wave:
            return
        for running, said in zip(wave, await judge.hear([running.need for running in wave]), strict=True):
            running.tell(said)


def decided(item: Item, *verdicts: Verdict) -> Item:
    """The item with these verdicts added, in the state that all of its verdicts imply."""
    checks = [*item.checks, *verdicts]
    outcomes = {verdict.outcome for verdict in checks}
    state = "rejected" if "reject" in outcomes else "error" if "error" in outcomes else "accepted"
    return item.model_copy(update={"state": state, "checks": checks})
