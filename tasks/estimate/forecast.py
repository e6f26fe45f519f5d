"""Predicts a run's requests, tokens, dollars and hours. It asks no model."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import cycle
from pathlib import Path

from ...corpus.dataset.splits import expected_split
from ...models.catalog import binding_for
from ...models.prices import check_prices, price_of
from ...prompts.task_types import load_task_types
from ...schemas.errors import CausedError
from ...schemas.estimate import Estimate, Expected
from ...schemas.requests import Usage
from ...schemas.settings import Settings
from ...schemas.settings.models import Binding
from ...schemas.video import VideoRecord
from ...store import paths
from ...store.ledger import totals
from ...store.workspace import Workspace
from ..collect.sources.resolve import resolve_sources
from ..episodes import expected_lengths_s, shared_out
from ..filter.screen import applies_to
from ..setup.planning import Plan, Planner
from ..setup.start import roles_used
from .sizing import VideoSize, sizes
from .workload import Work, question_work, script_work, transcript_work

USUAL_SIZE = VideoSize(120, has_audio=True, width=None, height=None)
# The high figure: this much thinking in every request, and this share of repairs.
HIGH_THINKING_TOKENS = 1000
HIGH_REPAIR_SHARE = 0.5
# Hours rest on these. The waits are assumptions; Google promises flex in 1 to 15 minutes, Batch in a day.
WAIT_S = {"standard": 10, "flex": 300, "batch": 4 * 3600}
CALLS_IN_SEQUENCE = {"script": 3, "qa": 2, "check": 5}
DECODE_CPU_S_PER_S = 0.075
LOCAL_MODELS_S_PER_S = 1.5


def estimate(sources: Sequence[str], location: str | Path, settings: Settings) -> Estimate:
    """Needs no key, and makes no workspace."""
    workspace = Workspace(location)
    exists = bool(workspace.manifest())
    planner = Planner(workspace, settings, register=False)
    sources_found = resolve_sources(sources, workspace if exists else None, planner.settings)
    removed = workspace.removed()
    records = [
        (exists and workspace.record(source.id)) or VideoRecord(source=source)
        for source in sources_found
        if source.id not in removed
    ]
    plans = [(record, planner.plan(workspace, record)) for record in records]
    return Estimator(workspace, planner.settings).of(plans)


class Estimator:
    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self._workspace = workspace
        self._settings = settings
        self._bindings = roles_used(settings)
        self._task_types = cache(load_task_types)
        history = totals(workspace).by_model if workspace.manifest() else {}
        self._thinking = {name: spend.thinking_tokens / spend.requests for name, spend in history.items()}

    def of(self, planned: Sequence[tuple[VideoRecord, Plan]]) -> Estimate:
        settings = self._settings
        has_tiers = any(binding.can.has_tiers for binding in self._bindings.values())
        result = Estimate(
            preset=str(settings.models.preset),
            tier=(has_tiers and settings.spend.tier) or "standard",
            budget_usd=settings.spend.budget_usd,
            notes=check_prices(settings, self._bindings),
        )
        plans = {record.id: plan for record, plan in planned}
        waiting = [record for record, plan in planned if plan.due]
        result.finished = len(planned) - len(waiting)
        with ThreadPoolExecutor(1) as thread:  # The caller may have an event loop running, as a notebook has.
            known = thread.submit(asyncio.run, sizes(waiting, settings)).result()
        like = cycle([size for size in known.values() if isinstance(size, VideoSize)] or [USUAL_SIZE])
        stages, models = defaultdict(Expected), defaultdict(Expected)
        guessed = 0
        for record in waiting:
            size = known.get(record.id) or next(like)
            guessed += record.id not in known
            if isinstance(size, CausedError):
                result.unreadable[record.source.location] = size.message
            elif not size.passes(record.source, settings):
                result.filtered += 1
            else:
                result.videos += 1
                result.video_s += size.duration_s
                for work, own in self._work(record, plans[record.id], size):
                    binding = binding_for(own.models, work.role)
                    expected = self._priced(work, binding, result.tier)
                    for total in (result, stages[work.stage], models[str(binding.name)]):
                        total.add(expected)
        result.by_stage, result.by_model = dict(stages), dict(models)
        result.hours, result.limited_by = self._hours(result)
        result.notes += self._notes(waiting, guessed, result)
        return result

    def _work(self, record: VideoRecord, plan: Plan, size: VideoSize) -> Iterator[tuple[Work, Settings]]:
        """Each with the settings that it is done under."""
        if [*plan.steps] == ["filter"]:
            settings = plan.steps["filter"].settings
            if size.has_audio and applies_to(record.source, settings):
                yield transcript_work(size.duration_s, settings), settings
        # An unfinished video that has a script replays it.
        replayed = plan.whole and self._workspace.exists(paths.video(record.id, paths.SCRIPT))
        if scripted := "script" in plan.due and not replayed:
            settings = plan.steps["script"].settings
            yield from ((work, settings) for work in script_work(size.duration_s, size.has_audio, settings))
        if "qa" not in plan.steps or not (scripted or "qa" in plan.due) or not size.has_audio:
            return
        settings = plan.steps["qa"].in_force
        if binding_for(settings.models, "write").can.follows_prompts:
            split, tasks = (
                expected_split(self._workspace, record, settings),
                self._task_types(settings.prompts.dir),
            )
            lengths_s = expected_lengths_s(size.duration_s, settings.qa)
            for index, qa in shared_out(lengths_s, settings.qa).items():
                own = settings.model_copy(update={"qa": qa})
                yield from ((work, own) for work in question_work(lengths_s[index], tasks, split, own))

    def _priced(self, work: Work, binding: Binding, tier: str) -> Expected:
        if binding.can.in_process or not work.requests:
            return Expected()
        price = price_of(binding, work.role)
        tier = tier if binding.can.has_tiers else "standard"

        def cost_usd(thinking_each: float) -> float:
            """Priced a request at a time, since a long prompt has its own rates. No cache hit is assumed."""
            each = Usage(
                input_tokens=round(work.input_tokens / work.requests),
                output_tokens=round(work.output_tokens / work.requests),
                thinking_tokens=round(thinking_each),
            )
            return work.requests * price.cost_usd(each, tier)

        thinking = self._thinking.get(str(binding.name), 0.0)
        checks = self._settings.checks
        repaired = checks.enabled and checks.repair_rounds and work.stage.startswith(("qa/write", "check/"))
        high_thinking = max(2 * thinking, min(HIGH_THINKING_TOKENS, binding.thinking_tokens))
        return Expected(
            requests=work.requests,
            input_tokens=work.input_tokens,
            output_tokens=work.output_tokens,
            thinking_tokens=thinking * work.requests,
            cost_usd=cost_usd(thinking),
            high_usd=cost_usd(high_thinking) * (1 + HIGH_REPAIR_SHARE * bool(repaired)),
        )

    def _hours(self, result: Estimate) -> tuple[float, str]:
        """The slowest of the things that can limit a run."""
        run, spend = self._settings.run, self._settings.spend
        calls = sum(CALLS_IN_SEQUENCE[part] for part in {name.partition("/")[0] for name in result.by_stage})
        # Batch pools all videos, however few are in flight.
        waves = 1 if result.tier == "batch" else max(1, result.videos / run.videos_in_flight)
        cores = run.cpu_workers or os.cpu_count() or 1
        limits = {"decoding": DECODE_CPU_S_PER_S * result.video_s / cores}
        if result.requests:
            limits["waiting for replies"] = waves * calls * WAIT_S[result.tier]
        if any(binding.can.in_process for binding in self._bindings.values()):
            limits["the local models"] = LOCAL_MODELS_S_PER_S * result.video_s
        for name, expected in result.by_model.items():
            if spend.requests_per_minute:
                limits[f"the request quota of {name}"] = 60 * expected.requests / spend.requests_per_minute
            if spend.tokens_per_minute:
                limits[f"the token quota of {name}"] = 60 * expected.input_tokens / spend.tokens_per_minute
        slowest = max(limits, key=limits.__getitem__)
        return limits[slowest] / 3600, slowest

    def _notes(self, waiting: list[VideoRecord], guessed: int, result: Estimate) -> Iterator[str]:
        settings = self._settings
        if guessed:
            measured = guessed + len(result.unreadable) < len(waiting)
            like = "like the others" if measured else f"{USUAL_SIZE.duration_s:g} s long"
            yield f"The length of {guessed} of the videos is not known here. They count as {like}."
        if any(applies_to(record.source, settings) for record in waiting):
            yield "Filters that need a decode or a transcript may reject more videos, which lowers the cost."
        if begun := sum(bool(record.fingerprint) for record in waiting):
            yield f"{begun} of the videos were begun before. Replies that are stored will not be paid again."
        if any(spent.requests and name not in self._thinking for name, spent in result.by_model.items()):
            yield "Thinking is left out of the likely cost until a run in this workspace has measured it."
        if settings.stream.recipes:
            yield "Streaming questions (stream.recipes) are not included."
        if all(binding.can.in_process for binding in self._bindings.values()):
            yield "For what Gemini would cost, add --models gemini. It needs no key."
        if result.cost_usd > result.budget_usd:
            yield f"The run would pause at its budget of ${result.budget_usd:g}. Raise it with --budget."
