"""A run's index card, so that history is listed without reading events. A decision is its runs' cards."""

from collections.abc import Sequence
from datetime import date, datetime

from pydantic import Field

from decision_council.protocol.base import Frozen, Level, Status
from decision_council.protocol.events import Outcome, OutcomeRemoved, Settled
from decision_council.protocol.verdict.stored import Tripwire


class Listing(Frozen):
    """A run as lists show it."""

    run: str
    decision: str
    """The first run of its decision."""
    status: Status
    created: datetime
    title: str
    """What is being decided, in one line."""
    question: str
    """Its first 500 characters."""
    parent: str | None = None
    follow_up: str | None = None
    choice: str | None = None
    bottom_line: str | None = None
    confidence: Level | None = None
    tripwires: list[Tripwire] = []
    outcome: Outcome | None = None
    """The decision's."""
    superseded_by: str | None = None


class Summary(Listing):
    """Derived from the events, and rewritten in the transaction that appends to them.

    `outcome` and `superseded_by` depend on the decision's other runs, so only `completed` fills them.
    """

    driver: str = ""
    owner: str = ""
    listed: bool = True
    said: str = ""
    """The start of a follow-up's words."""
    advice_changed: bool | None = None
    days: list[date | None] = []
    """One for each tripwire. None where its date names no day."""
    settled: dict[int, Settled] = {}
    """The last word on each tripwire, by number."""
    outcomes: list[Outcome | OutcomeRemoved] = []
    vendors: list[str] = []
    """Those that answered a call, and so have had the decision."""
    drew_on: list[str] = []
    damaged: bool = False
    text: str = Field("", exclude=True)
    """All that a search should find it by. It goes to the index and not into the card."""


def current(cards: Sequence[Summary]) -> Summary | None:
    """The verdict that stands, from a decision's cards, oldest first."""
    return next((card for card in reversed(cards) if card.choice is not None), None)


def outcome_history(cards: Sequence[Summary]) -> list[Outcome | OutcomeRemoved]:
    return [entry for card in cards for entry in card.outcomes]


def outcome(cards: Sequence[Summary]) -> Outcome | None:
    history = outcome_history(cards)
    return history[-1] if history and isinstance(history[-1], Outcome) else None


def completed(card: Summary, cards: Sequence[Summary]) -> Summary:
    """One of a decision's cards, with what the others say of it."""
    standing = current(cards)
    newer = standing.run if standing and card.choice is not None and standing.run != card.run else None
    return card.model_copy(update={"outcome": outcome(cards), "superseded_by": newer})
