"""Runs on the services of docker/compose.yaml, among them the small version of benchmarks/cluster.py."""

import pytest

from cluereel import api
from cluereel.schemas.errors import UsageError
from tests.ops.rig import CLUEREEL, SMALL, billed, dataset, free_port, running, wait_for_requests
from tests.ops.stack import Stack

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("stack")) as stack:
        yield stack


def test_a_cluster_that_loses_a_node_gives_the_dataset_of_one_process(clean, stack):
    pytest.importorskip("prefect_ray", reason="needs the extra `ray`")
    from tests.ops.cluster import check, cluster_runs

    [figures] = cluster_runs(clean, stack, kills=[True])
    check(figures)


def test_a_run_goes_on_while_the_prefect_server_restarts(clean, stack, standin, tmp_path):
    standin.options.latency_s = 0.3
    with running([*CLUEREEL, *clean.command(tmp_path / "workspace")], stack.prefect_env) as process:
        wait_for_requests(standin, 5, process)
        stack.kill_prefect()
        wait_for_requests(standin, clean.billed.total(), process)
        stack.start_prefect()
        output = process.communicate()[0]
    assert process.returncode == 0 and "Traceback" not in output, output
    assert billed(standin) == clean.billed
    assert dataset(tmp_path / "workspace", tmp_path / "out") == clean.dataset


@pytest.mark.parametrize(
    ("address", "why"), [("127.0.0.1:{}", "refused"), ("ray://127.0.0.1:{}", "HOST:PORT")]
)
def test_a_wrong_address_is_refused(clean, standin, prefect_server, tmp_path, address, why):
    pytest.importorskip("prefect_ray", reason="needs the extra `ray`")
    with pytest.raises(UsageError, match=f"Cannot reach the Ray cluster.*{why}"):
        api.run(clean.clips, tmp_path, SMALL | {"run.ray_address": address.format(free_port())})
