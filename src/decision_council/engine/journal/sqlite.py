"""The journal as one private file."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from decision_council.engine.journal.schema import Execute
from decision_council.engine.journal.sql import Journal
from decision_council.errors import Conflict, StorageError

_PATIENCE_SECONDS = 10


class SqliteJournal(Journal):
    FORMAT_2 = (
        "CREATE TABLE blobs (digest TEXT PRIMARY KEY, data BYTEA NOT NULL)",
        "CREATE VIRTUAL TABLE search USING fts5(words, tokenize = 'ascii')",
    )
    ADD_WORDS = "INSERT INTO search (rowid, words) VALUES (?, ?)"
    MATCH = "search MATCH ?"
    BEST_FIRST = "rank"

    def __init__(self, folder: Path) -> None:
        self.path = folder / "journal.db"
        self._turn = threading.Lock()
        with self._errors():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / "locks").mkdir(mode=0o700, exist_ok=True)
            # Switching to WAL does not wait for a busy database, so first openers take turns.
            with self._file_lock("open"):
                self.path.touch(mode=0o600)
                self._db = sqlite3.connect(
                    self.path, timeout=30, isolation_level=None, check_same_thread=False
                )
                # Bytes that are no text then damage one run, and not every query that meets them.
                self._db.text_factory = lambda data: data.decode(errors="replace")
                for pragma in (
                    "journal_mode = WAL",
                    "synchronous = NORMAL",
                    "foreign_keys = ON",
                    "secure_delete = ON",
                ):
                    self._db.execute(f"PRAGMA {pragma}")
                with self.transaction(write=True) as execute:
                    self.migrate(execute, str(self.path))
                    unerased = execute("PRAGMA user_version").fetchone()[0]
                if unerased:
                    with suppress(StorageError):
                        self.erase()

    def __del__(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StorageError(f"The journal {self.path} cannot be used: {error}.") from error

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Execute]:
        with self._turn, self._errors(), self._db:
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield self._db.execute

    def lock(self, execute: Execute, name: str, *, shared: bool = False) -> None:
        """SQLite has one writer at a time."""

    def any_of(self, terms: Sequence[str]) -> str:
        return " OR ".join(f'"{term}"*' for term in terms)

    def owe_erasure(self, execute: Execute, rows: str, values: Sequence[object] = ()) -> None:
        # If this process ends before it has erased them, the next to open the journal does.
        execute("PRAGMA user_version = 1")

    def erase(self) -> None:
        with self._turn, self._errors():
            # The index only marks a word as deleted, until it is merged.
            self._db.execute("INSERT INTO search (search) VALUES ('optimize')")
            # `secure_delete` misses the copies that rows leave when they move between pages.
            self._db.execute("VACUUM")
            deadline = time.monotonic() + _PATIENCE_SECONDS
            # It waits for readers, but gives up at once while another process checkpoints.
            while self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise StorageError(f"Another program is reading {self.path}.")
                time.sleep(0.05)
            self._db.execute("PRAGMA user_version = 0")

    def _file_lock(self, name: str) -> BaseFileLock:
        return FileLock(self.path.with_name("locks") / name, thread_local=False)

    @contextmanager
    def hold(self, run: str) -> Iterator[None]:
        lock = self._file_lock(run)
        with self._errors():
            try:
                # Long enough to outlast another process that is only looking.
                lock.acquire(timeout=0.3, poll_interval=0.01)
            except Timeout:
                raise Conflict(f"Run {run} is under way in another process or task.") from None
        try:
            yield
        finally:
            lock.release()

    def held(self, run: str) -> bool:
        with self._errors():
            try:
                with self._file_lock(run).acquire(blocking=False):
                    return False
            except Timeout:
                return True
