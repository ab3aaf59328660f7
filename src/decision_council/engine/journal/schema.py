"""The journal's formats, and the steps from each to the next."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from decision_council.engine.journal.sql import Journal

Execute = Callable[..., Any]
"""Takes SQL with `?` marks and a tuple of values, and returns a cursor."""


def _own_tables(journal: "Journal", execute: Execute) -> None:
    for statement in journal.FORMAT_2:
        execute(statement)


def _rewrite_format_1(journal: "Journal", execute: Execute) -> None:
    from decision_council.engine.journal import format_1  # needed once in a journal's life

    format_1.upgrade(journal, execute)


# One entry a format version. Append to upgrade; never change an entry that has been released.
MIGRATIONS: list[list[str | Callable[["Journal", Execute], None]]] = [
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
        # Renamed and not dropped, which SQLite can do only from 3.35.
        "ALTER TABLE runs RENAME COLUMN question TO decision",
        "ALTER TABLE runs RENAME COLUMN ruling TO indexed_digest",
        "UPDATE runs SET decision = run, indexed_digest = ''",
        "ALTER TABLE runs ADD workspace TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE runs ADD first_due TEXT",
        "ALTER TABLE runs ADD search_id BIGINT",
        "CREATE INDEX runs_by_decision ON runs (decision, listed, owner, created)",
        "CREATE INDEX runs_by_search_id ON runs (search_id, decision)",
        """CREATE TABLE memories (run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, source TEXT NOT NULL,
           PRIMARY KEY (run, source))""",
        "CREATE INDEX memories_by_source ON memories (source)",
        """CREATE TABLE uploads (handle TEXT PRIMARY KEY, owner TEXT NOT NULL, expires TEXT NOT NULL,
           run TEXT REFERENCES runs ON DELETE CASCADE, outline TEXT NOT NULL)""",
        """CREATE TABLE upload_blobs (handle TEXT NOT NULL REFERENCES uploads ON DELETE CASCADE,
           digest TEXT NOT NULL, data BYTEA NOT NULL, PRIMARY KEY (handle, digest))""",
        _own_tables,
        """CREATE TABLE run_blobs (run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
           digest TEXT NOT NULL REFERENCES blobs, PRIMARY KEY (run, digest))""",
        "CREATE INDEX run_blobs_by_digest ON run_blobs (digest)",
        _rewrite_format_1,
    ],
]
