"""Several servers and workers on Postgres and Temporal. This module itself needs neither library."""

import os
from typing import TYPE_CHECKING

from decision_council.engine.journal import require_extra
from decision_council.errors import InputError
from decision_council.frontends.team.logs import log, observe
from decision_council.frontends.team.tokens import identify

if TYPE_CHECKING:
    from decision_council.engine import Engine
    from decision_council.engine.journal.postgres import PostgresJournal
    from decision_council.runner.background import Dispatch

__all__ = ["dispatch", "identify", "log", "observe", "services"]


def services(engine: "Engine") -> tuple["PostgresJournal", str]:
    """The shared journal and Temporal's address, or which of them is missing."""
    if not (address := os.environ.get("COUNCIL_TEMPORAL_ADDRESS", "").strip()):
        raise InputError("Set COUNCIL_TEMPORAL_ADDRESS to Temporal's HOST:PORT.")
    for module in ("temporalio", "psycopg"):
        require_extra(module, "COUNCIL_TEMPORAL_ADDRESS")
    from decision_council.engine.journal.postgres import PostgresJournal

    if not isinstance(engine.journal, PostgresJournal):
        raise InputError("COUNCIL_TEMPORAL_ADDRESS needs COUNCIL_DATABASE_URL too: workers share a journal.")
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal()) or set(address) & set("/@ "):
        raise InputError("COUNCIL_TEMPORAL_ADDRESS must be Temporal's HOST:PORT, such as localhost:7233.")
    return engine.journal, address


def dispatch(engine: "Engine") -> "Dispatch":
    """Hands runs to the workers. It connects when first used."""
    journal, address = services(engine)
    from decision_council.frontends.team.dispatcher import Dispatcher

    return Dispatcher(engine, journal, address)
