"""Where runs are kept."""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from decision_council.errors import InputError
from decision_council.inputs import paths

if TYPE_CHECKING:
    from decision_council.engine.journal.sql import Journal


def require_extra(module: str, wanted_by: str) -> None:
    if not find_spec(module):
        raise InputError(
            f"{wanted_by} needs the extra `team`, which is not installed. "
            'In the project\'s folder, run: pip install ".[team]"'
        )


def open_journal() -> "Journal":
    if url := os.environ.get("COUNCIL_DATABASE_URL", "").strip():
        require_extra("psycopg", "COUNCIL_DATABASE_URL")
        from decision_council.engine.journal.postgres import PostgresJournal

        return PostgresJournal(url)
    from decision_council.engine.journal.sqlite import SqliteJournal

    return SqliteJournal(paths.home())
