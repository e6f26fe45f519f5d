"""The small version of benchmarks/cluster.py."""

import pytest

from tests.ops.stack import Stack

pytestmark = pytest.mark.slow


def test_a_cluster_that_loses_a_node_gives_the_dataset_of_one_process(clean, tmp_path):
    pytest.importorskip("prefect_ray", reason="needs the extra `ray`")
    with Stack(tmp_path) as stack:
        from tests.ops.cluster import check, cluster_runs

        [figures] = cluster_runs(clean, stack, kills=[True])
    check(figures)
