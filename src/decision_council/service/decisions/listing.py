"""Decisions as users list and open them: a first run, with its objections and updates."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

from decision_council.engine import Engine
from decision_council.engine.journal.summary import Listing, Summary, current, outcome, outcome_history
from decision_council.errors import Damaged, InputError, NotFound
from decision_council.protocol import briefing
from decision_council.protocol.base import Frozen, Level, Status
from decision_council.protocol.events import Claimed, Outcome, OutcomeRemoved
from decision_council.service.decisions import scores
from decision_council.service.decisions.tripwires import Reminder, reminders


class Entry(Frozen):
    """A decision in a list."""

    decision: str
    """Its first run, which names it for good."""
    run: str
    """The run of its current verdict or, until it has one, its newest."""
    title: str
    status: Status
    created: datetime
    updated: datetime
    """When its newest run began."""
    choice: str | None
    bottom_line: str | None
    confidence: Level | None
    runs: int
    unfinished: str | None
    """An objection or update, newer than the current verdict, that has not reached one."""
    dug_from: str | None
    due: int
    fired: int
    """Tripwires that have fired since the current verdict."""
    outcome: Outcome | None
    group: str | None
    """Which count of the track record it is in."""


class Step(Listing):
    """One run of a decision."""

    said: str
    """The start of the objection or update."""
    choice_changed: bool | None
    advice_changed: bool | None
    """Both None for the first run, and until the chair has ruled."""


class Decision(Entry):
    options: list[str]
    steps: list[Step]
    """Oldest first."""
    tripwires: list[Reminder]
    outcomes: list[Outcome | OutcomeRemoved]
    """All that was ever recorded, oldest first."""
    revision: int
    """Send it back with an outcome, which is refused if another has been saved meanwhile."""
    digs: list[Entry]
    drew_on: list[Entry]
    drawn_on_by: list[Entry]


def entry(cards: Sequence[Summary]) -> Entry:
    first, newest = cards[0], cards[-1]
    shown = current(cards) or newest
    tripwires = reminders(cards, date.today())
    return Entry(
        decision=first.run,
        run=shown.run,
        title=shown.title,
        status=shown.status,
        created=first.created,
        updated=newest.created,
        choice=shown.choice,
        bottom_line=shown.bottom_line,
        confidence=shown.confidence,
        runs=len(cards),
        unfinished=None if newest is shown else newest.run,
        dug_from=first.parent if first.follow_up == "dig" else None,
        due=sum(each.state == "due" for each in tripwires),
        fired=sum(each.update is not None for each in tripwires),
        outcome=outcome(cards),
        group=scores.group(cards),
    )


def entries(engine: Engine, runs: Sequence[str]) -> list[Entry]:
    """The decisions that these runs belong to, each once."""
    found: dict[str, Entry] = {}
    for run in runs:
        with suppress(NotFound):
            cards = engine.decision(run)
            if cards[0].listed:
                found[cards[0].run] = entry(cards)
    return list(found.values())


def listed(
    engine: Engine,
    owner: str | None = None,
    *,
    search: str = "",
    group: str | None = None,
    limit: int | None = None,
) -> list[Entry]:
    """The one with the newest run first. `group` keeps those behind one count of the track record."""
    if group is None:
        return [entry(cards) for cards in engine.decisions(owner=owner, search=search, limit=limit)]
    if group not in scores.GROUPS:
        raise InputError(
            f"{group[:100]!r} is no count of the track record. Name one of: {', '.join(scores.GROUPS)}."
        )
    found = [cards for cards in engine.decisions(owner=owner, search=search) if scores.group(cards) == group]
    return [entry(cards) for cards in found[:limit]]


def _step(card: Summary, cards: Sequence[Summary]) -> Step:
    before = next((each.choice for each in cards if each.run == card.parent), None)
    ruled_again = before is not None and card.choice is not None
    return Step(
        **{name: getattr(card, name) for name in Listing.model_fields},
        said=card.said,
        choice_changed=card.choice != before if ruled_again else None,
        advice_changed=card.advice_changed if ruled_again else None,
    )


def decision(engine: Engine, run: str) -> Decision:
    """The decision that any of its runs names."""
    cards = engine.decision(run)
    listing, history = entry(cards), outcome_history(cards)
    options = briefing.brief(engine.record(listing.run)).options[:-1]
    later = [each.run for card in cards for each in engine.journal.drawing_on(card.run)]
    return Decision(
        **dict(listing),
        options=options,
        steps=[_step(card, cards) for card in cards],
        tripwires=reminders(cards, date.today()),
        outcomes=history,
        revision=len(history),
        digs=entries(engine, [card.run for card in engine.journal.digs(listing.decision)]),
        drew_on=entries(engine, cards[0].drew_on),
        drawn_on_by=entries(engine, later),
    )


def claim(engine: Engine, owner: str) -> list[str]:
    """Gives a person the runs that have no owner, as those made before there were personal tokens."""
    claimed = []
    for card in engine.journal.summaries(owner="", unlisted=True):
        with suppress(Damaged, NotFound):
            record = engine.change(
                card.run, lambda record: [] if record.spec.owner else [Claimed(owner=owner)]
            )
            if card.listed and record.spec.owner == owner:
                claimed.append(card.run)
    return claimed
