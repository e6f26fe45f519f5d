"""What the Prefect server knows of runs."""

from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter, LogFilter
from prefect.client.schemas.sorting import FlowRunSort


def last_flow_run():
    with get_client(sync_client=True) as client:
        return client.read_flow_runs(sort=FlowRunSort.START_TIME_DESC, limit=1)[0]


def task_runs(flow_run, **filters):
    with get_client(sync_client=True) as client:
        return client.read_task_runs(flow_run_filter=FlowRunFilter(id={"any_": [flow_run.id]}), **filters)


def artifacts(flow_run):
    with get_client(sync_client=True) as client:
        found = client.read_artifacts(flow_run_filter=FlowRunFilter(id={"any_": [flow_run.id]}))
    return {artifact.key: artifact.data for artifact in found}


def log(flow_run):
    with get_client(sync_client=True) as client:
        found = client.read_logs(LogFilter(flow_run_id={"any_": [flow_run.id]}))
    return "\n".join(entry.message for entry in found)


def set_state(flow_run, state):
    """As the UI does."""
    with get_client(sync_client=True) as client:
        client.set_flow_run_state(flow_run.id, state, force=True)
