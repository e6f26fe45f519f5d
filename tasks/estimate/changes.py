"""Says, before any work, how many finished videos a command will make anew and about what that costs."""

from collections import Counter
from collections.abc import Callable, Iterable

from ...schemas.settings import Settings
from ...schemas.video import Source, VideoRecord
from ...store.ledger import totals
from ...store.workspace import DamagedFile, Workspace
from ..setup.fingerprints import PARTS
from ..setup.planning import Plan, Planner

MOST_NAMED = 4


def announced(
    workspace: Workspace, planner: Planner, sources: Iterable[Source], tell: Callable[[str], object]
) -> Iterable[Source]:
    """The same sources. They are all listed first, if that is needed to count the videos."""
    if not planner.may_change_results(workspace):
        return sources
    sources, plans = list(sources), []
    for source in sources:
        try:
            if (record := workspace.record(source.id)) and record.state in ("done", "rejected"):
                plans.append((record, planner.plan(workspace, record)))
        except DamagedFile:  # The run reports it.
            continue
    announce(workspace, planner.settings, plans, tell)
    return sources


def announce(
    workspace: Workspace,
    settings: Settings,
    plans: Iterable[tuple[VideoRecord, Plan]],
    tell: Callable[[str], object],
) -> None:
    touched = [(record, plan) for record, plan in plans if plan.changes or (plan.redo and plan.due)]
    if not touched:
        return
    from .forecast import Estimator

    names = [*Counter(name for _, plan in touched for name in plan.changes)]
    more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
    cause = f"The change to {', '.join(names[:MOST_NAMED])}{more}" if names else "--redo"
    cost_usd = Estimator(workspace, settings).of(touched).cost_usd + _streaming_usd(workspace, touched)
    tell(
        f"{cause} touches {len(touched):,} finished video{'s' * (len(touched) > 1)}, and will cost about "
        f"${cost_usd:,.2f}, less any replies that are stored. Their results stay until the new ones are "
        "complete, and reviewed and released items stay for good."
    )


def _streaming_usd(workspace: Workspace, touched: list[tuple[VideoRecord, Plan]]) -> float:
    """What a video's streaming questions have cost here so far. Checking them about doubles the writing."""
    if not (again := sum(any(part not in PARTS for part in plan.due) for _, plan in touched)):
        return 0.0
    written = (spend for stage, spend in totals(workspace).by_stage.items() if stage.startswith("stream/"))
    streamed = sum(record.streaming_funnel.drafts > 0 for record in workspace.records())
    return 2 * sum(spend.cost_usd for spend in written) * again / max(streamed, 1)
