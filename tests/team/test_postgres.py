"""What is particular to the journal in Postgres. The rest is in tests/journal."""

import json
import os
import traceback

import pytest

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.errors import Conflict, InputError, StorageError
from decision_council.frontends import team
from decision_council.inputs import paths
from tests.fakes import Council, spec
from tests.team.services import database, until
from tests.team.test_setup import council

pytestmark = pytest.mark.team


def test_an_outage_is_named_and_ends_without_a_restart(postgres, engine):
    journal = open_journal()
    with journal.hold("a"):
        postgres.cut()
        with pytest.raises(StorageError, match=r"^Postgres cannot be used: .*127\.0\.0\.1"):
            journal.summaries()
        until(lambda: not engine.journal.held("a"))
        postgres.up = True
        assert journal.summaries() == []
        assert engine.journal.held("a")
    assert not engine.journal.held("a")


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ann:hunter2@{}/db",
        "postgresql://{}/db?password=hunter2",
        "postgresql://ann:x@hunter2@{}/db",
        "postgresql://ann:hunter2/x@{}/db",
        "postgresql://ann:hunter2%zz@{}/db",
        "postgresql://ann:hunter2 x@{}/db",
        "mysql://ann:hunter2@{}/db",
        "ann:hunter2@{}",
    ],
)
def test_no_error_shows_the_password(postgres, monkeypatch, address):
    postgres.cut()
    monkeypatch.setenv("COUNCIL_DATABASE_URL", address.format(postgres.address))
    with pytest.raises((InputError, StorageError), match="Postgres") as caught:
        open_journal()
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_database_that_is_not_utf8_is_refused(monkeypatch):
    with database("ENCODING 'SQL_ASCII' TEMPLATE template0") as url:
        monkeypatch.setenv("COUNCIL_DATABASE_URL", url)
        with pytest.raises(StorageError, match=r"SQL_ASCII.*UTF8"):
            open_journal()


def test_temporal_needs_a_plain_address_and_a_shared_journal(engine, monkeypatch):
    with pytest.raises(InputError, match="needs COUNCIL_DATABASE_URL"):
        team.dispatch(Engine(SqliteJournal(paths.home())))
    monkeypatch.setenv("COUNCIL_TEMPORAL_ADDRESS", f"http://{os.environ['TEST_TEMPORAL_ADDRESS']}")
    with pytest.raises(InputError, match="HOST:PORT"):
        team.dispatch(engine)


def test_the_command_line_leaves_a_workers_run_alone_until_it_is_cancelled(engine):
    run = engine.start(spec(fields={"driver": "workers"}))
    before = engine.record(run).events
    for command in (["resume", run], ["delete", run], ["replace", run, "frame", "--reason", "No."]):
        with pytest.raises(Conflict, match="with the team's workers"):
            council(*command)
    assert engine.record(run).events == before
    engine.stop(run, "It was cancelled.")
    council("delete", run)
    assert engine.history() == []


def test_a_local_journal_is_imported_once(engine, tmp_path):
    local = Council(engine=Engine(SqliteJournal(paths.home())))
    unfinished = local.engine.start(spec())
    both = [local.run, unfinished]
    assert json.loads(council("import", "--owner", "Ann", "--json")) == {
        "imported": both,
        "already_there": [],
        "damaged": [],
    }
    assert json.loads(council("import", "--json")) == {"imported": [], "already_there": both, "damaged": []}
    assert engine.result(local.run) == local.result
    claimed = [card.model_copy(update={"owner": "ann"}) for card in local.engine.history(owner="")]
    assert engine.history(owner="ann") == claimed
    with pytest.raises(InputError, match=r"no journal\.db"):
        council("import", str(tmp_path))
