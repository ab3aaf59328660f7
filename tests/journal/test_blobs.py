"""Tables and pictures, which the journal keeps by digest."""

from hashlib import sha256

import pytest

from decision_council.engine import Engine
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.errors import NotFound
from decision_council.frontends.team.transfer import copy_runs
from decision_council.protocol.base import Attachment, Picture, Table
from tests.fakes import spec

ROWS, DOTS = bytes(range(256)) * 9, b"12345"
TABLE = Table(digest=sha256(ROWS).hexdigest(), data=ROWS, name="sales", rows=9, columns=())
PICTURE = Picture(digest=sha256(DOTS).hexdigest(), data=DOTS, name="slide 1", media_type="image/png")
FILE = Attachment(name="deck", text="A deck.", tables=(TABLE, TABLE), pictures=(PICTURE,))


def attach(engine):
    return engine.start(spec().model_copy(update={"attachments": (FILE,)}))


def test_bytes_last_as_long_as_a_run_that_attached_them(journal):
    engine = Engine(journal)
    first = attach(engine)
    stored = engine.record(first).spec
    assert stored.attachments[0].tables[0].data == b""
    second = engine.start(stored)
    engine.delete(first)
    assert (journal.blob(TABLE.digest), journal.blob(PICTURE.digest)) == (ROWS, DOTS)
    engine.delete(second)
    with pytest.raises(NotFound):
        journal.blob(TABLE.digest)
    with pytest.raises(NotFound, match="sales has been deleted"):
        engine.start(stored)
    assert journal.summaries() == []


def test_an_import_carries_them(journal, tmp_path):
    attach(Engine(source := SqliteJournal(tmp_path / "other")))
    copy_runs(source, journal)
    assert (journal.blob(TABLE.digest), journal.blob(PICTURE.digest)) == (ROWS, DOTS)
