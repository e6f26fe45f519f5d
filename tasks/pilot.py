"""A pilot's variants, the job that keeps their results apart, and their comparison."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from ..corpus.scoring.eval_sets import as_question
from ..corpus.scoring.intervals import wilson
from ..models.prices import check_prices, price_of
from ..schemas.errors import UsageError
from ..schemas.pilot import Rate, VariantResult
from ..schemas.questions import Item, QuestionSet
from ..schemas.requests import Reply, Request
from ..schemas.settings import Settings
from ..schemas.settings.load import changed
from ..store import paths
from ..store.pilots import PilotVariant
from ..store.setups import save_setup
from .evaluate.answer import answer_all
from .evaluate.evaluation import raise_unanswered
from .evaluate.grade import grade_video
from .evaluate.locate import Footage, eval_job
from .evaluate.under_test import under_test
from .job import Job
from .qa.plan import task_types
from .setup.fingerprints import fingerprint
from .setup.start import require_usable

Changes = Mapping[str, Any]
BASELINE = "baseline"
ABLATIONS: dict[str, Changes] = {
    "direct": {"qa.clue_guided": False},
    "no-entities": {"script.entities": False},
    "no-speakers": {"script.speakers": False},
}
# The rest is settled before a video is sampled, or holds for the whole run.
_VARIABLE_SECTIONS = ("models", "script", "prompts", "qa", "checks")


def vary(base: Settings, variants: Mapping[str, Changes]) -> dict[str, Settings]:
    """The settings of the baseline and of each variant. Raises UsageError unless all of them can run."""
    if base.spend.tier == "batch":
        raise UsageError("A pilot cannot wait days for Batch jobs. --set spend.tier=flex has the same price.")
    base = changed(base, {"until": "qa"})
    varied = {BASELINE: base}
    for name, changes in variants.items():
        if name == BASELINE or not re.fullmatch(r"[\w-]{1,40}", name):  # It becomes a folder.
            raise UsageError(f"{name!r} cannot name a variant. Use letters, digits, - and _; not {BASELINE}.")
        varied[name] = changed(base, changes)
        differing = {section for section, value in varied[name] if value != getattr(base, section)}
        if not differing:
            raise UsageError(f"The variant {name} is the same as the baseline.")
        if fixed := differing.difference(_VARIABLE_SECTIONS):
            allowed = ", ".join(_VARIABLE_SECTIONS)
            raise UsageError(f"The variant {name} changes `{min(fixed)}`. Variants may differ in {allowed}.")
    for settings in varied.values():
        require_usable(settings)
    return varied


def scoring_settings(base: Settings, model: str) -> Settings:
    """For putting a pilot's questions to a model, with sound and picture. Raises UsageError if that fails."""
    settings = under_test(changed(base, {"eval.modes": ["both"]}), model)
    check_prices(settings, ["see", "judge"])
    return settings


@dataclass
class VariantJob(Job):
    """Shares the video's stored replies, but keeps its results, and the judge's, in a folder of its own.

    So every request that the variant needs passes through here and is counted, stored or not.
    """

    folder: str
    variant: str
    costs_usd: dict[str, float] = field(default_factory=dict)  # By request.
    questions: QuestionSet = field(default_factory=QuestionSet)
    is_right: dict[str, bool] = field(default_factory=dict)  # The model under test, by item.

    def path(self, name: str) -> str:
        return paths.pilot_result(self.folder, self.variant, self.video_id, name)

    def publish(self) -> None:
        """Stores the record that makes its results a dataset, for `export --pilot`."""
        record, results = self.record, PilotVariant(self.workspace, self.folder, self.variant)
        record.fingerprint, setup = fingerprint(self.settings)
        record.state, record.funnel = "done", self.questions.funnel()
        save_setup(results, record.fingerprint, setup)
        results.save_record(record)

    async def _reply(self, request: Request) -> Reply:
        reply = await super()._reply(request)
        # An earlier run may have bought it on another tier.
        tier = (request.binding.can.has_tiers and self.settings.spend.tier) or "standard"
        self.costs_usd[request.key] = price_of(request.binding, request.role).cost_usd(reply.usage, tier)
        return reply


async def put_to_model(jobs: Sequence[VariantJob], settings: Settings) -> None:
    """Fills in `is_right` for one video. A question that several variants share is asked once."""
    runtime, record = replace(jobs[0].runtime, settings=settings), jobs[0].record
    await runtime.dispatcher.release(record.id)  # Or the answers could wait for money that it holds.
    asking = eval_job(runtime, record.id)
    asking.record.measurements = record.measurements
    questions = [*{i.id: as_question(i) for job in jobs for i in job.questions.accepted()}.values()]
    answers = await answer_all(
        asking, [(q, "both", Footage(q.video, q.start_s, q.until_s)) for q in questions]
    )
    await grade_video(asking, questions, answers)
    raise_unanswered([answer for answer in answers if answer.outcome == "pending"])
    is_right = {answer.id: answer.outcome == "right" for answer in answers if answer.outcome != "failed"}
    if answers and not is_right:
        raise_unanswered(answers)
    for job in jobs:
        job.is_right = is_right


def compare(name: str, changes: Changes, jobs: Sequence[VariantJob]) -> VariantResult:
    pooled = QuestionSet(
        clues=[clue for job in jobs for clue in job.questions.clues],
        items=[item for job in jobs for item in job.questions.items],
    )
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for verdict in (verdict for item in pooled.items for verdict in item.checks):
        if verdict.outcome != "error":
            outcomes[verdict.check][verdict.outcome] += 1
    drafts = [item.state for item in pooled.items if item.repair_of is None and item.state != "error"]
    accepted = pooled.accepted()
    spans_s = [_span_s(item) for item in accepted if item.evidence]
    costs_usd = [cost for job in jobs for cost in job.costs_usd.values()]
    marks = [
        (bool(task_types(job)[item.task].clue), job.is_right[item.id])
        for job in jobs
        for item in job.questions.accepted()
        if item.id in job.is_right
    ]
    return VariantResult(
        name=name,
        changes=dict(changes),
        funnel=pooled.funnel(),
        first_pass=_share([state == "accepted" for state in drafts]),
        checks={check: _rate(counts["pass"], counts.total()) for check, counts in outcomes.items()},
        evidence_span_s=fmean(spans_s) if spans_s else None,
        accuracy=_share([right for _, right in marks]),
        two_step_accuracy=_share([right for two_step, right in marks if two_step]),
        requests=len(costs_usd),
        cost_usd=round(sum(costs_usd), 6),
        cost_per_accepted_usd=round(sum(costs_usd) / len(accepted), 6) if accepted else None,
    )


def _span_s(item: Item) -> float:
    return max(proof.end_s for proof in item.evidence) - min(proof.start_s for proof in item.evidence)


def _share(results: Sequence[bool]) -> Rate | None:
    return _rate(sum(results), len(results)) if results else None


def _rate(passed: int, judged: int) -> Rate:
    low, high = wilson(passed, judged)
    return Rate(passed=passed, judged=judged, low=low, high=high)
