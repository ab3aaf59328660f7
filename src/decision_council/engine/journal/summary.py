"""A run's index card, so that history is listed without reading events."""

from datetime import datetime

from decision_council.protocol.base import Frozen, Level, Status
from decision_council.protocol.events import Outcome
from decision_council.protocol.verdict.stored import Tripwire


class Listing(Frozen):
    """A run as lists show it."""

    run: str
    status: Status
    created: datetime
    question: str
    """Its first 500 characters."""
    parent: str | None
    follow_up: str | None
    choice: str | None
    bottom_line: str | None
    confidence: Level | None
    tripwires: list[Tripwire]
    outcome: Outcome | None


class Summary(Listing):
    """Derived from the events, and rewritten in the transaction that appends to them."""

    driver: str
