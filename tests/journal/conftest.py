import pytest

from decision_council.engine.journal import open_journal
from tests.team.services import database


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.team)])
def place(request, monkeypatch):
    """Points `open_journal` at somewhere empty."""
    if request.param == "sqlite":
        yield
        return
    with database() as url:
        monkeypatch.setenv("COUNCIL_DATABASE_URL", url)
        yield


@pytest.fixture
def journal(place):
    return open_journal()
