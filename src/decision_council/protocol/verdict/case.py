"""What the audit is given. It sees no record and no model, only this."""

from datetime import date

from decision_council.protocol.base import Frozen
from decision_council.protocol.replies import Verdict


class Case(Frozen):
    verdict: Verdict
    today: date
    given: tuple[str, ...] = ()
    """The user's own words: question, options, clarification, objection, attachments, workspace notes."""
    sources: tuple[str, ...] = ()
    """Research facts and fact-check corrections that were not refuted."""
    assumptions: tuple[str, ...] = ()
    """What the brief marks as assumed."""
    names: dict[str, str] = {}
    """Seat id to display name, for every planned seat."""
    first_votes: dict[str, str] = {}
    """Seat id to option, for the seats that answered."""
    votes: dict[str, str] = {}
    """The same after rebuttals."""
    said: dict[str, str] = {}
    """Seat id to everything that seat wrote."""
    heard: tuple[str, ...] = ()
    """All else the chair could quote: brief, reviews, moderator, red team."""
    missing_seats: int = 0
    reviews: int = 0
    missing_reviews: int = 0
    moderated: bool = False
    unverified_claims: tuple[str, ...] = ()
    """Key outside facts of the verdict that nothing confirmed."""
    refuted_claims: tuple[str, ...] = ()
    """Key outside facts found false that the verdict still rests on."""
    fatal_ignored: bool = False
    """The red team called the draft fatally flawed, and its advice stands word for word."""
    small_model: bool = False
