"""The journal's tables and queries, in SQL that SQLite and Postgres both speak."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from hashlib import sha256
from typing import Any

from decision_council.engine.journal.summary import Summary
from decision_council.errors import NotFound, StorageError
from decision_council.protocol.base import Picture, Table
from decision_council.protocol.events import Event, Started, load_event
from decision_council.protocol.spec import Spec

Execute = Callable[..., Any]
"""Takes SQL with `?` marks and a tuple of values, and returns a cursor."""

# One entry a format version. Append to upgrade; never change an entry that has been released.
MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE runs (run TEXT PRIMARY KEY, created TEXT NOT NULL, owner TEXT NOT NULL,
           request_key TEXT, parent TEXT, listed INTEGER NOT NULL, status TEXT NOT NULL,
           length INTEGER NOT NULL, summary TEXT NOT NULL, ruling TEXT NOT NULL, question TEXT NOT NULL,
           UNIQUE (owner, request_key))""",
        "CREATE INDEX runs_by_age ON runs (created)",
        """CREATE TABLE events (run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
           seq INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, seq))""",
        "CREATE INDEX runs_by_status ON runs (status)",
        "CREATE INDEX runs_by_parent ON runs (parent)",
        """CREATE TABLE tokens (digest TEXT PRIMARY KEY, owner TEXT NOT NULL, issued TEXT NOT NULL,
           revoked TEXT)""",
    ],
    [
        "CREATE TABLE blobs (digest TEXT PRIMARY KEY, data BYTEA NOT NULL)",
        """CREATE TABLE run_blobs (run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
           digest TEXT NOT NULL REFERENCES blobs, PRIMARY KEY (run, digest))""",
        "CREATE INDEX run_blobs_by_digest ON run_blobs (digest)",
    ],
]


def storable(text: str) -> str:
    """Neither database takes half a surrogate pair, and Postgres takes no NUL."""
    return text.encode(errors="replace").decode().replace("\0", " ")


def digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()


def _searchable(*texts: str | None) -> str:
    return storable(" ".join(filter(None, texts)).casefold())


def _ruling(summary: Summary) -> str:
    outcome = (summary.outcome.chose, summary.outcome.note) if summary.outcome else ()
    return _searchable(summary.choice, summary.bottom_line, *outcome)


def _literal(text: str) -> str:
    return _searchable(text).replace("!", "!!").replace("%", "!%").replace("_", "!_")


def blobs_of(spec: Spec) -> list[Table | Picture]:
    files = (*spec.attachments, *spec.notes)
    return [blob for file in files for group in (file.tables, file.pictures) for blob in group]


class Journal(ABC):
    """Append-only events, keyed by run and sequence so that racing writers cannot both append."""

    @abstractmethod
    def transaction(self, *, write: bool) -> AbstractContextManager[Execute]:
        """Raises StorageError for whatever goes wrong in the database."""

    @abstractmethod
    def hold(self, run: str) -> AbstractContextManager[None]:
        """The sole right to drive a run, which ends with its process. Raises Conflict when it is taken."""

    @abstractmethod
    def held(self, run: str) -> bool: ...

    @abstractmethod
    def lock(self, execute: Execute, name: str) -> None:
        """Makes other writers that take the same name wait until this transaction ends."""

    def migrate(self, execute: Execute, where: str) -> None:
        """The caller keeps other processes out meanwhile."""
        execute("CREATE TABLE IF NOT EXISTS journal_format (version INTEGER PRIMARY KEY)")
        found = execute("SELECT MAX(version) FROM journal_format").fetchone()[0] or 0
        if found > len(MIGRATIONS):
            raise StorageError(
                f"The journal {where} has format {found}, and this release reads up to format "
                f"{len(MIGRATIONS)}. Upgrade decision-council to open it."
            )
        for version, statements in enumerate(MIGRATIONS[found:], found + 1):
            for statement in statements:
                execute(statement)
            execute("INSERT INTO journal_format VALUES (?)", (version,))

    def create(
        self,
        summary: Summary,
        events: Sequence[Event],
        key: str | None = None,
        *,
        source: "Journal | None" = None,
    ) -> str:
        """Returns the run's id, which is an earlier run's if its owner has used `key` before.

        Tables and pictures that come without their bytes must be in this journal already, or in `source`.
        """
        assert isinstance(events[0], Started)
        spec = events[0].spec
        created = summary.created.isoformat(timespec="microseconds")
        row = (
            summary.run,
            created,
            spec.owner,
            key,
            summary.parent,
            int(spec.listed),
            _searchable(spec.question),
        )
        with self.transaction(write=True) as execute:
            if execute(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, '', 0, '', '', ?) ON CONFLICT DO NOTHING", row
            ).rowcount:
                self._append(execute, summary, 0, events)
                for blob in blobs_of(spec):
                    self._link(execute, summary.run, blob, source)
                return summary.run
            earlier = "SELECT run FROM runs WHERE run = ? OR (owner = ? AND request_key = ?)"
            return str(execute(earlier, (summary.run, spec.owner, key)).fetchone()[0])

    def _link(self, execute: Execute, run: str, blob: Table | Picture, source: "Journal | None") -> None:
        self.lock(execute, "blobs")
        if not execute("SELECT 1 FROM blobs WHERE digest = ?", (blob.digest,)).fetchone():
            data = source.blob(blob.digest) if source else blob.data
            if not data:
                raise NotFound(f"The data of {blob.name} has been deleted. Attach its file again.")
            execute("INSERT INTO blobs VALUES (?, ?)", (blob.digest, data))
        execute("INSERT INTO run_blobs VALUES (?, ?) ON CONFLICT DO NOTHING", (run, blob.digest))

    def blob(self, digest: str) -> bytes:
        """The bytes of a table or picture that some run has attached."""
        with self.transaction(write=False) as execute:
            row = execute("SELECT data FROM blobs WHERE digest = ?", (digest,)).fetchone()
        if not row:
            raise NotFound("An attached table or picture is no longer in the journal.")
        return bytes(row[0])

    def keyed(self, owner: str, key: str) -> str | None:
        """The run that was created with this key."""
        with self.transaction(write=False) as execute:
            row = execute("SELECT run FROM runs WHERE owner = ? AND request_key = ?", (owner, key)).fetchone()
        return str(row[0]) if row else None

    def append(self, summary: Summary, at: int, events: Sequence[Event]) -> bool:
        """False when the run no longer has exactly `at` events: someone else wrote first."""
        with self.transaction(write=True) as execute:
            return self._append(execute, summary, at, events)

    def _append(self, execute: Execute, summary: Summary, at: int, events: Sequence[Event]) -> bool:
        won = execute(
            "UPDATE runs SET length = ?, status = ?, summary = ?, ruling = ? WHERE run = ? AND length = ?",
            (at + len(events), summary.status, summary.model_dump_json(), _ruling(summary), summary.run, at),
        ).rowcount
        for seq, event in enumerate(events if won else (), at):
            execute("INSERT INTO events VALUES (?, ?, ?)", (summary.run, seq, event.model_dump_json()))
        return bool(won)

    def read(self, run: str, start: int = 0) -> list[Event]:
        run = storable(run)
        with self.transaction(write=False) as execute:
            rows = execute(
                "SELECT body FROM events WHERE run = ? AND seq >= ? ORDER BY seq", (run, start)
            ).fetchall()
            if not rows and not execute("SELECT 1 FROM runs WHERE run = ?", (run,)).fetchone():
                raise NotFound(f"There is no run {run}.")
        return [load_event(body) for (body,) in rows]

    def summaries(
        self,
        *,
        owner: str | None = None,
        search: str = "",
        prefix: str = "",
        status: str | None = None,
        limit: int | None = None,
        unlisted: bool = False,
    ) -> list[Summary]:
        """Newest first. Every word of `search` must stand in the question, the ruling or the outcome."""
        filters = [
            ("listed >= ?", int(not unlisted)),
            ("owner = ?", owner),
            ("status = ?", status),
            ("run LIKE ? ESCAPE '!'", f"{_literal(prefix)}%" if prefix else None),
            *(
                ("question || ' ' || ruling LIKE ? ESCAPE '!'", f"%{_literal(word[:200])}%")
                for word in search.split()[:20]
            ),
        ]
        used = [(clause, value) for clause, value in filters if value is not None]
        query = (
            f"SELECT summary FROM runs WHERE {' AND '.join(c for c, _ in used)} ORDER BY created DESC LIMIT ?"
        )
        with self.transaction(write=False) as execute:
            rows = execute(query, (*(value for _, value in used), min(limit or 2**31, 2**31))).fetchall()
        return [Summary.model_validate_json(summary) for (summary,) in rows]

    def delete(self, run: str) -> None:
        """With its stress reruns, which hold the same private text and appear in no list."""
        with self.transaction(write=True) as execute:
            execute("DELETE FROM runs WHERE run = ? OR (parent = ? AND listed = 0)", (run, run))
            self.lock(execute, "blobs")
            execute("DELETE FROM blobs WHERE digest NOT IN (SELECT digest FROM run_blobs)")
