"""The small version of benchmarks/chaos.py."""

import pytest

from tests.ops.chaos import chaos, check

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("prefect_server")]


def test_faults_and_kills_give_the_same_dataset_and_cost_only_what_was_in_flight(clean, tmp_path):
    check(chaos(clean, tmp_path, kills=2))
