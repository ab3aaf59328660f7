"""The journal's vocabulary. Stored events must load for ever: add fields with defaults, and rename nothing."""

from datetime import date, datetime
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from decision_council.protocol.base import Capture, Citation, Computation, Frozen, Isolation, Picture, Usage
from decision_council.protocol.decision_model import Model
from decision_council.protocol.replies import Brief
from decision_council.protocol.spec import Setup, Spec
from decision_council.protocol.verdict.findings import Audit
from decision_council.protocol.verdict.stored import Verdict


class Call(Frozen):
    id: str = ""
    role: str
    seat: str | None = None
    slot: int = 0
    """Its place when models are dealt round the table."""
    text: str
    """The packet, after the part that its round shares."""
    reply_schema: dict[str, Any]
    letters: dict[str, str] = {}
    """For a review: letter to seat, in the order shown."""
    queries: tuple[str, ...] = ()
    """What to search for, when the call needs the web."""
    pictures: tuple[Picture, ...] = ()
    """Sent with the packet."""


class Pass(Frozen):
    ran: bool
    why: str


class Removal(Frozen):
    seat: str
    text: str


class Started(Frozen):
    type: Literal["started"] = "started"
    at: datetime
    spec: Spec


class Issued(Frozen):
    """A round's packets, fixed before any reply exists. A round that is skipped has no calls."""

    type: Literal["issued"] = "issued"
    round: str = ""
    shared: str = ""
    calls: tuple[Call, ...] = ()
    passes: dict[str, Pass] = {}
    removals: tuple[Removal, ...] = ()


class Attempt(Frozen):
    type: Literal["attempt"] = "attempt"
    call: str
    at: datetime
    outcome: Literal["accepted", "refused", "failed", "unused"] = "failed"
    text: str = ""
    reply: dict[str, Any] | None = None
    """`text` as it was understood then, so that a later parser cannot change an old run."""
    error: str | None = None
    failure: str | None = None
    addition: str = ""
    """What was sent after the packet: search results, the schema, or what to repair."""
    model: str | None = None
    usage: Usage | None = None
    """None when nothing came back to be paid for."""
    seconds: float | None = None
    capture: Capture = "verified"
    isolation: Isolation = "separate"
    citations: tuple[Citation, ...] = ()
    computations: tuple[Computation, ...] = ()
    """What the reply's scripts gave."""
    decision_model: Model | None = None
    """The reply's decision model, with its results."""
    second: bool = False
    """Started beside a stalled attempt."""
    estimated: bool = False
    """It was dropped, cut off or timed out, so `usage` is an estimate."""
    reservation: str | None = None
    """The `Reserved` event that it settles."""
    room: int | None = None
    """The most tokens that the provider said it would allow for the reply."""
    reused: bool = False
    """Copied from the parent run, and paid for there."""


class Reserved(Frozen):
    """A request is about to be sent. The most that it can cost is held until an attempt settles it."""

    type: Literal["reserved"] = "reserved"
    id: str
    call: str
    model: str
    cost: float
    likely: Usage
    """What to report if its process dies."""


class GaveUp(Frozen):
    type: Literal["gave_up"] = "gave_up"
    call: str
    reason: str


class Replaced(Frozen):
    type: Literal["replaced"] = "replaced"
    call: str
    by: str
    reason: str
    key: str | None = None
    addition: str = ""
    """What the new call gets after the old one's packet."""


class Clarified(Frozen):
    type: Literal["clarified"] = "clarified"
    question: str
    answer: str
    """Blank lets the framer's assumption stand."""


class Approved(Frozen):
    type: Literal["approved"] = "approved"
    brief: Brief


class Stopped(Frozen):
    type: Literal["stopped"] = "stopped"
    reason: str


class Resumed(Frozen):
    type: Literal["resumed"] = "resumed"
    setup: Setup
    driver: Literal["process", "server", "workers", "agent"]
    back_to: str | None = None
    """An earlier round to reopen. The rounds after it had no reply, and are issued afresh."""


class Closed(Frozen):
    """The last round is in. A later release may have more rounds, and must not take this run further."""

    type: Literal["closed"] = "closed"
    verdict: Verdict | None = None
    """None for the lone answers that a council is compared with."""
    audit: Audit | None = None
    model: Model | None = None
    days: dict[str, date] = {}
    """The day that a tripwire's date means, where that date is in words."""


class Saved(Frozen):
    type: Literal["saved"] = "saved"
    files: tuple[str, ...]


class Trial(Frozen):
    run: str
    change: str
    choice: str | None
    """None when the rerun reached no verdict."""
    bottom_line: str | None
    held: bool | None
    """None when it cannot be told."""


class Stressed(Frozen):
    type: Literal["stressed"] = "stressed"
    summary: str
    trials: tuple[Trial, ...]
    plain: Trial | None
    """One answer from the chair's model, with no council."""


class Outcome(Frozen):
    """Kept in its decision's first run, so that it outlasts any follow-up."""

    type: Literal["outcome"] = "outcome"
    at: datetime
    chose: str
    followed: bool
    went: Literal["well", "mixed", "badly"] | None
    note: str | None = None
    run: str = ""
    """The run whose verdict was followed, or not."""


class OutcomeRemoved(Frozen):
    type: Literal["outcome_removed"] = "outcome_removed"
    at: datetime


class Settled(Frozen):
    """The user looked at one of the verdict's tripwires."""

    type: Literal["settled"] = "settled"
    at: datetime
    number: int
    """Its place among them, from 1."""
    state: Literal["open", "clear", "fired"]
    note: str | None = None


class Claimed(Frozen):
    type: Literal["claimed"] = "claimed"
    owner: str


class Forgot(Frozen):
    """The text of past decisions was taken out of the events before this one, which must be read again."""

    type: Literal["forgot"] = "forgot"
    runs: tuple[str, ...]


Event = (
    Started
    | Issued
    | Attempt
    | Reserved
    | GaveUp
    | Replaced
    | Clarified
    | Approved
    | Stopped
    | Resumed
    | Closed
    | Saved
    | Stressed
    | Outcome
    | OutcomeRemoved
    | Settled
    | Claimed
    | Forgot
)
Afterwards = Saved | Stressed | Outcome | OutcomeRemoved | Settled | Claimed | Forgot
"""Events that leave a run's calls and verdict as they are."""


@cache
def _reader() -> TypeAdapter[Event]:
    return TypeAdapter(Annotated[Event, Field(discriminator="type")])


def load_event(stored: str) -> Event:
    return _reader().validate_json(stored)
