"""The journal in a database that many machines share."""

import threading
import time
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from decision_council.engine.journal.schema import Execute
from decision_council.engine.journal.sql import Journal, number_for
from decision_council.engine.journal.summary import Summary
from decision_council.errors import Conflict, InputError, StorageError

Connection = psycopg.Connection[Any]

CONNECTIONS = 8
_DEFAULTS = {
    "application_name": "decision-council",
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "tcp_user_timeout": 10_000,
}
# A process that freezes mid-write must not keep its run's row locked, nor a vanished machine its holds.
_SESSION = """SET idle_in_transaction_session_timeout = '10s'; SET statement_timeout = '30s';
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"""
# Neither is part of the format: both may be dropped while nothing runs.
_TEAM_TABLES = (
    "CREATE TABLE IF NOT EXISTS team AS SELECT gen_random_uuid()::text AS id",
    """CREATE UNLOGGED TABLE IF NOT EXISTS drafts (run TEXT REFERENCES runs ON DELETE CASCADE, call TEXT,
       worker TEXT NOT NULL, text TEXT NOT NULL, seen TIMESTAMPTZ NOT NULL, PRIMARY KEY (run, call))""",
    "ALTER TABLE drafts ALTER text SET STATISTICS 0",
)
_PARTS = 16
_ERASED_WHOLE = ("drafts", "runs", "uploads", "upload_blobs")
_PATIENCE_SECONDS = 10
# Whether a session or replica has a view from before the given transaction, for which deleted rows are kept.
# Autovacuum, which has no user, keeps none.
_STILL_VISIBLE = """SELECT 1 FROM (
        SELECT greatest(age(backend_xmin), age(backend_xid)) FROM pg_stat_activity
        WHERE usesysid IS NOT NULL AND (datname = current_database() OR datname IS NULL)
        UNION ALL SELECT age(xmin) FROM pg_replication_slots
    ) AS views (age) WHERE age >= age(%s::xid8::xid)"""


def _parameters(url: str) -> dict[str, Any]:
    """libpq's own complaints quote the address, and an unescaped password spills into its other parts."""
    with suppress(psycopg.Error, UnicodeError):
        given = conninfo_to_dict(url)
        spilled = any("@" in str(given.get(part, "")) for part in ("host", "port", "dbname"))
        if url.startswith(("postgresql://", "postgres://")) and not spilled:
            return _DEFAULTS | given | {"client_encoding": "UTF8"}
    raise InputError(
        "COUNCIL_DATABASE_URL is not a Postgres address. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
        "with any @, / or % in the password percent-encoded."
    )


def _lock_id(name: str) -> int:
    return number_for(f"decision-council:{name}")


def _close(*groups: deque[Connection]) -> None:
    for group in groups:
        while group:
            group.pop().close()


def _in_parts(table: str, columns: str, *, key: str, private: str) -> list[str]:
    """Erasing a row rewrites its table and stops all use of it meanwhile, so large tables are split."""
    part = "CREATE TABLE {0}_{1} PARTITION OF {0} FOR VALUES WITH (MODULUS {2}, REMAINDER {1})"
    return [
        f"CREATE TABLE {table} ({columns}) PARTITION BY HASH ({key})",
        *(part.format(table, number, _PARTS) for number in range(_PARTS)),
        # The planner's statistics keep samples of a column, which would outlast a deletion.
        f"ALTER TABLE {table} ALTER {private} SET STATISTICS 0",
    ]


class PostgresJournal(Journal):
    FORMAT_2 = (
        "ALTER TABLE events RENAME TO unsplit_events",
        *_in_parts(
            "events",
            "run TEXT REFERENCES runs ON DELETE CASCADE, seq INTEGER, body TEXT NOT NULL, PRIMARY KEY (run, seq)",
            key="run",
            private="body",
        ),
        "INSERT INTO events SELECT * FROM unsplit_events",
        "DROP TABLE unsplit_events",
        *_in_parts("blobs", "digest TEXT PRIMARY KEY, data BYTEA NOT NULL", key="digest", private="data"),
        "ALTER TABLE blobs ALTER data SET STORAGE EXTERNAL",  # Parquet and pictures are compressed already
        *_in_parts(
            "search", "rowid BIGINT PRIMARY KEY, words TSVECTOR NOT NULL", key="rowid", private="words"
        ),
        "CREATE INDEX search_by_word ON search USING gin (words)",
        "CREATE TABLE unerased (id BIGINT GENERATED ALWAYS AS IDENTITY, part TEXT NOT NULL)",
        "ALTER TABLE uploads ALTER outline SET STATISTICS 0",
        "ALTER TABLE upload_blobs ALTER data SET STATISTICS 0",
        # Naming a column's type again drops the samples that it has.
        """ALTER TABLE runs ALTER summary TYPE TEXT, ALTER summary SET STATISTICS 0,
           ALTER decision TYPE TEXT, ALTER indexed_digest TYPE TEXT""",
        "DROP TABLE IF EXISTS drafts",  # made again on opening, with no samples
    )
    ADD_WORDS = "INSERT INTO search VALUES (?, array_to_tsvector(string_to_array(?, ' ')))"
    MATCH = "words @@ ?::tsquery"
    BEST_FIRST = "ts_rank(words, ?::tsquery) DESC"

    def __init__(self, url: str) -> None:
        self._parameters = _parameters(url)
        # Not psycopg's pool, which meets a dead server with a long wait and then hides the cause.
        self._idle: deque[Connection] = deque()
        self._room = threading.Semaphore(CONNECTIONS)
        # All of this process's holds share one session, so their number costs no connections.
        self._holder: deque[Connection] = deque(maxlen=1)
        self._holds: set[str] = set()
        self._holding = threading.RLock()
        weakref.finalize(self, _close, self._idle, self._holder)
        with self.transaction(write=True) as execute:
            if (encoding := execute("SHOW server_encoding").fetchone()[0]) != "UTF8":
                raise StorageError(
                    f"The Postgres database is encoded as {encoding}. Create it with ENCODING 'UTF8'."
                )
            execute("SET LOCAL statement_timeout = 0")
            execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            self.lock(execute, "open")
            self.migrate(execute, "in Postgres")
            if None in execute("SELECT to_regclass('team')::text, to_regclass('drafts')::text").fetchone():
                for statement in _TEAM_TABLES:
                    execute(statement)
            self.id: str = execute("SELECT id FROM team").fetchone()[0]

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            # The first line alone: the details may quote a row.
            cause = " ".join(str(error).partition("\n")[0].split()).rstrip(".")
            raise StorageError(f"Postgres cannot be used: {cause}.") from None

    def _connect(self) -> Connection:
        connection = psycopg.connect(autocommit=True, **self._parameters)
        connection.execute(_SESSION)
        return connection

    def _begin(self) -> Connection:
        # Named, because a stricter default would turn a lost race into an error.
        begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
        with suppress(IndexError):
            while True:
                connection = self._idle.pop()
                with suppress(psycopg.Error):
                    return connection.execute(begin).connection
                connection.close()
        if self._holds:
            # The server may have restarted, and forgotten them.
            self._session()
        return self._connect().execute(begin).connection

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Execute]:
        with self._room, self._errors():
            connection = self._begin()

            def execute(query: str, values: Sequence[Any] | None = None) -> Any:
                # As text, a table's bytes would travel at twice their size.
                return connection.execute(query.replace("?", "%s"), values, binary=True)

            try:
                yield execute
                connection.commit()
            finally:
                with suppress(psycopg.Error):
                    connection.rollback()
                self._idle.append(connection)

    def lock(self, execute: Execute, name: str, *, shared: bool = False) -> None:
        function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
        execute(f"SELECT {function}(?)", (_lock_id(name),))

    def any_of(self, terms: Sequence[str]) -> str:
        return " | ".join(f"'{term}':*" for term in terms)

    def erase(self) -> None:
        with self._errors(), self._connect() as connection:
            owed = dict(connection.execute("SELECT id, part FROM unerased").fetchall())
            (mark,) = connection.execute("SELECT pg_current_xact_id()::text").fetchall()[0]
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while connection.execute(_STILL_VISIBLE, (mark,)).fetchone():
                if time.monotonic() > deadline:
                    raise StorageError(
                        "A replica or a long transaction, such as a backup, can still read it."
                    )
                time.sleep(0.05)
            connection.execute(f"SET statement_timeout = 0; SET lock_timeout = '{_PATIENCE_SECONDS}s'")
            for table in (*_ERASED_WHOLE, *set(owed.values())):
                file = f"SELECT pg_relation_filenode('{table}')"
                before = connection.execute(file).fetchone()
                # A plain VACUUM frees a row's space and leaves its bytes.
                connection.execute(f"VACUUM FULL {table}")
                if connection.execute(file).fetchone() == before:
                    raise StorageError(f"Postgres lets only the owner of the table {table} rewrite it.")
            connection.execute("DELETE FROM unerased WHERE id = ANY(%s)", (list(owed),))

    def owe_erasure(self, execute: Execute, rows: str, values: Sequence[Any] = ()) -> None:
        execute(f"INSERT INTO unerased (part) SELECT DISTINCT tableoid::regclass::text FROM {rows}", values)

    def _session(self) -> Connection:
        """The connection that has the holds. If it was cut, a new one that has taken them again."""
        with self._holding:
            with suppress(IndexError, psycopg.Error):
                return self._holder[0].execute("SELECT 1").connection
            _close(self._holder)
            self._holder.append(connection := self._connect())
            for run in self._holds:
                connection.execute("SELECT pg_try_advisory_lock(%s)", (_lock_id(run),))
            return connection

    def _release(self, run: str) -> None:
        with self._holding, suppress(IndexError, psycopg.Error):
            self._holds.remove(run)
            self._holder[0].execute("SELECT pg_advisory_unlock(%s)", (_lock_id(run),))

    @contextmanager
    def hold(self, run: str) -> Iterator[None]:
        with ExitStack() as stack:
            with self._holding, self._errors():
                take = "SELECT pg_try_advisory_lock(%s)"
                if run in self._holds or self._session().execute(take, (_lock_id(run),)).fetchone() != (
                    True,
                ):
                    raise Conflict(f"Run {run} is under way in another process or task.")
                self._holds.add(run)
                stack.callback(self._release, run)
            if self._with_workers(run):
                raise Conflict(
                    f"Run {run} is with the team's workers. Wait for it, or cancel it on a server."
                )
            yield

    def _with_workers(self, run: str) -> bool:
        """Workers take no lock, since a run moves between them: its being theirs is the hold."""
        with self.transaction(write=False) as execute:
            row = execute("SELECT summary FROM runs WHERE run = ? AND status = 'running'", (run,)).fetchone()
        return bool(row) and Summary.model_validate_json(row[0]).driver == "workers"

    def held(self, run: str) -> bool:
        query = """SELECT 1 FROM pg_locks JOIN pg_database ON oid = database AND datname = current_database()
            WHERE locktype = 'advisory' AND (classid::bigint << 32 | objid::bigint) = ?"""
        with self.transaction(write=False) as execute:
            locked = execute(query, (_lock_id(run),)).fetchone()
        return bool(locked) or self._with_workers(run)
