"""Where runs are kept."""

import os
from typing import TYPE_CHECKING

from decision_council import paths

if TYPE_CHECKING:
    from decision_council.journal.sql import Journal


def open_journal() -> "Journal":
    from decision_council.journal.sqlite import SqliteJournal

    assert not os.environ.get("COUNCIL_DATABASE_URL")
    return SqliteJournal(paths.home())
