import pytest

from cluereel.models.dispatch import retries
from cluereel.store.counters import URL_VARIABLE
from tests.postgres import running_postgres
from tests.standin import StandIn


@pytest.fixture
def gemini(monkeypatch):
    """A stand-in of this test's own, and short pauses between tries."""
    monkeypatch.setattr(retries, "FIRST_PAUSE_S", 0.005)
    with StandIn() as standin:
        for name, value in standin.env.items():
            monkeypatch.setenv(name, value)
        yield standin


@pytest.fixture(scope="package")
def postgres_url():
    with running_postgres() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, monkeypatch):
    url = request.getfixturevalue("postgres_url") if request.param == "postgres" else ""
    monkeypatch.setenv(URL_VARIABLE, url)
    return url
