import os

import pytest

from decision_council.engine import Engine
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.errors import StorageError
from tests.fakes import spec


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX's")
def test_its_files_are_private_whatever_the_umask(tmp_path):
    before = os.umask(0)
    try:
        engine = Engine(SqliteJournal(home := tmp_path / "home"))
        engine.start(spec())
    finally:
        os.umask(before)
    modes = {path.name: path.stat().st_mode & 0o077 for path in (home, *home.iterdir())}
    assert modes == dict.fromkeys(["home", "locks", "journal.db", "journal.db-wal", "journal.db-shm"], 0)


def test_a_file_that_is_no_journal_is_named_and_left_alone(tmp_path):
    (path := tmp_path / "journal.db").write_text("notes\n" * 100)
    with pytest.raises(StorageError, match=r"journal\.db cannot be used"):
        SqliteJournal(tmp_path)
    assert path.read_text() == "notes\n" * 100
