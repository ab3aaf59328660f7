from contextlib import closing
from urllib.parse import urlsplit

import pytest

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from tests.team.services import Wire, database, service


@pytest.fixture
def url(monkeypatch):
    with database() as url:
        monkeypatch.setenv("COUNCIL_DATABASE_URL", url)
        monkeypatch.setenv("COUNCIL_TEMPORAL_ADDRESS", service("TEST_TEMPORAL_ADDRESS"))
        yield url


@pytest.fixture
def engine(url):
    """On a connection of its own, which no wire cuts."""
    return Engine(open_journal())


@pytest.fixture
def postgres(url, engine, monkeypatch):
    """Whatever opens the journal from now on goes through this wire."""
    target = urlsplit(url).netloc.rpartition("@")[2]
    with closing(Wire(target)) as wire:
        monkeypatch.setenv("COUNCIL_DATABASE_URL", url.replace(target, wire.address))
        yield wire


@pytest.fixture
def temporal(url, monkeypatch):
    with closing(Wire(service("TEST_TEMPORAL_ADDRESS"))) as wire:
        monkeypatch.setenv("COUNCIL_TEMPORAL_ADDRESS", wire.address)
        yield wire
