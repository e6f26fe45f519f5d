"""The nightly collection, and runs and resumes on demand, for `cluereel serve` or a work pool."""

import re
from dataclasses import dataclass
from typing import Any, cast

from prefect import Flow
from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.schedules import Cron
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker

from ..flows.collect import collect_videos
from ..flows.run import resume_videos, run_videos
from ..schemas.errors import UsageError
from ..schemas.settings import RESULT_SECTIONS, Settings
from ..schemas.settings.load import explicit


@dataclass(frozen=True)
class Plan:
    workspace: str
    settings: Settings
    cron: str | None
    timezone: str
    name: str  # Keeps the deployments of several workspaces apart on one server.


def define(plan: Plan, pool: str | None = None) -> list[RunnerDeployment]:
    """Each allows one run at a time. A night that is due while the last still runs is skipped."""
    try:
        schedule = Cron(plan.cron, timezone=plan.timezone) if plan.cron else None
    except ValueError:
        raise UsageError(f"{plan.cron!r} is no cron schedule. '0 2 * * *' is 02:00 every night.") from None
    for name in (plan.name, pool):
        if name is not None and not re.fullmatch(r"\w[\w -]*", name):
            raise UsageError(f"{name!r} cannot name a deployment or pool. Use letters, digits, - and _.")
    settings = explicit(plan.settings)
    budget_usd = plan.settings.spend.budget_usd
    # What has a field of its own in the form does not stand in the settings as well.
    rest = {name: value for name, value in settings.items() if name != "spend.budget_usd"}
    targets = {name: rest.pop(f"collect.{name}", None) for name in ("target", "target_questions")}
    # A resumed video keeps the settings that it was begun with.
    serving = {name: value for name, value in rest.items() if name.partition(".")[0] not in RESULT_SECTIONS}

    def deployment(flow: Flow[..., Any], parameters: dict[str, Any], **options: Any) -> RunnerDeployment:
        collision = ConcurrencyLimitStrategy("CANCEL_NEW" if flow is collect_videos else "ENQUEUE")
        made = flow.to_deployment(
            plan.name,
            description=(flow.description or "").partition("\n")[0],
            parameters={"workspace": plan.workspace, **parameters},
            concurrency_limit=ConcurrencyLimitConfig(limit=1, collision_strategy=collision),
            entrypoint_type=EntrypointType.MODULE_PATH,
            work_pool_name=pool,
            paused=False,
            **options,
        )
        return cast(RunnerDeployment, made)

    return [
        deployment(
            collect_videos, {**targets, "budget_usd": budget_usd, "settings": rest}, schedule=schedule
        ),
        deployment(resume_videos, {"budget_usd": budget_usd, "settings": serving}),
        deployment(run_videos, {"settings": settings}),
    ]


def has_server() -> bool:
    """By a variable or a Prefect profile."""
    return bool(get_current_settings().api.url)


def register(plan: Plan, pool: str) -> None:
    """Hands the deployments to a work pool, which is made as a process pool if it is not there."""
    deployments = define(plan, pool)
    with get_client(sync_client=True) as client:
        try:
            client.read_work_pool(pool)
        except ObjectNotFound:
            template = ProcessWorker.get_default_base_job_template()
            client.create_work_pool(WorkPoolCreate(name=pool, type="process", base_job_template=template))
    for deployment in deployments:
        deployment.apply()


def is_switched_off(plan: Plan) -> bool:
    """A schedule that was switched off in the UI stays off when it is registered again."""
    with get_client(sync_client=True) as client:
        nightly = client.read_deployment_by_name(f"{collect_videos.name}/{plan.name}")
    return any(not schedule.active for schedule in nightly.schedules)
