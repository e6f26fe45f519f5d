import pytest

from tests.ops.rig import CleanRun


@pytest.fixture(scope="session")
def clean(tmp_path_factory, shared_prefect_server):
    return CleanRun.make(tmp_path_factory.mktemp("clean"), 6, shared_prefect_server)
