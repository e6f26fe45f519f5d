"""Fixtures that every test may use. No test reaches a real service unless it asks to."""

import json
import os

import pytest
from click.testing import CliRunner

from cluereel.cli.main import main
from tests.standin import StandIn

_OUTSIDE = ("GEMINI_", "GOOGLE_", "OPENAI_", "CLUEREEL_", "PREFECT_API_")


@pytest.fixture(autouse=True)
def no_outside_settings(request, monkeypatch):
    if request.path.name != "test_live.py":
        for name in [name for name in os.environ if name.startswith(_OUTSIDE)]:
            monkeypatch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def private_prefect_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        yield


@pytest.fixture
def standin(monkeypatch):
    with StandIn() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(scope="session")
def shared_prefect_server(private_prefect_home):
    from cluereel.flows.engine.server import prefect_api

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PREFECT_API_URL", raising=False)
        with prefect_api() as variables:
            patch.undo()
            yield variables


@pytest.fixture
def prefect_server(shared_prefect_server, monkeypatch):
    """One server for all the tests of a process, for flows run here or in a subprocess."""
    for name, value in shared_prefect_server.items():
        monkeypatch.setenv(name, value)
    return shared_prefect_server["PREFECT_API_URL"]


@pytest.fixture
def cluereel(tmp_path, monkeypatch):
    """The command line, in an empty folder. Returns its output, parsed if `--json` was given."""
    monkeypatch.chdir(tmp_path)

    def invoke(*words, status=0):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    return invoke


@pytest.fixture
def without_prefect(monkeypatch):
    """Calls the flows as plain functions, for tests that run many and do not look at Prefect."""
    from tests.plain_flows import patch_out_prefect

    patch_out_prefect(monkeypatch)
