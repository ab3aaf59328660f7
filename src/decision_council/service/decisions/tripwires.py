"""A decision's tripwires: settling them, and those that still need a look, as a list or a calendar."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Literal

from decision_council.engine import Engine, now
from decision_council.engine.journal.summary import Summary, current
from decision_council.errors import Conflict, InputError
from decision_council.inputs.intake import checked_text
from decision_council.protocol.base import Frozen
from decision_council.protocol.events import Settled
from decision_council.protocol.record import Record
from decision_council.protocol.text import visible
from decision_council.protocol.verdict.stored import Tripwire


class Reminder(Frozen):
    run: str
    """The run of the decision's current verdict."""
    decision: str
    number: int
    """Its place among the verdict's tripwires, from 1."""
    state: Literal["due", "undated", "upcoming", "clear", "fired"]
    """The first three are open."""
    day: date | None
    """None when `date`, the chair's own wording, names no day."""
    date: str
    signal: str
    action: str
    title: str
    question: str
    created: datetime
    settled_at: datetime | None
    note: str | None
    update: str | None
    """Words for an update, while it has fired and no verdict has been given since."""


def _identities(card: Summary) -> list[tuple[Tripwire, int]]:
    """A tripwire that a later verdict repeats word for word is the same one. Twins in a verdict are two."""
    return [
        (tripwire, card.tripwires[:place].count(tripwire)) for place, tripwire in enumerate(card.tripwires)
    ]


def _places(cards: Sequence[Summary], standing: Summary, place: int) -> list[tuple[Summary, int]]:
    """Where the tripwire at `place` stands in each of the decision's verdicts."""
    found = [(standing, place)]
    for card in cards:
        if card is not standing and (same := _identities(standing)[place]) in (own := _identities(card)):
            found.append((card, own.index(same)))
    return found


def reminders(cards: Sequence[Summary], today: date) -> list[Reminder]:
    """Every tripwire of a decision's current verdict, in the verdict's order."""
    if not (standing := current(cards)):
        return []
    found = []
    for place, tripwire in enumerate(standing.tripwires):
        places = _places(cards, standing, place)
        day = next((card.days[at] for card, at in places if card.days[at]), None)
        said = [card.settled[at + 1] for card, at in places if at + 1 in card.settled]
        last = max(said, key=lambda event: event.at, default=None)
        state: Literal["due", "undated", "upcoming", "clear", "fired"]
        if last and last.state != "open":
            state = last.state
        elif day is None:
            state = "undated"
        else:
            state = "due" if day <= today else "upcoming"
        unanswered = last and last.state == "fired" and last.at > standing.created
        found.append(
            Reminder(
                run=standing.run,
                decision=standing.decision,
                number=place + 1,
                state=state,
                day=day,
                date=tripwire.date,
                signal=tripwire.signal,
                action=tripwire.action,
                title=standing.title,
                question=standing.question,
                created=standing.created,
                settled_at=last.at if last and last.state != "open" else None,
                note=last.note if last else None,
                # Without the note, which is private: the user adds what the models should be told.
                update=f"This tripwire has fired: {tripwire.signal}" if unanswered else None,
            )
        )
    return found


def due(engine: Engine, today: date, owner: str | None = None, *, upcoming: bool = False) -> list[Reminder]:
    """Open tripwires, oldest first, then those with no readable date."""
    wanted = ("due", "undated", "upcoming") if upcoming else ("due", "undated")
    every = engine.journal.decisions(owner=owner, due_by=date.max if upcoming else today)
    found = [each for cards in every for each in reminders(cards, today) if each.state in wanted]
    return sorted(found, key=lambda reminder: reminder.day or date.max)


def settle_tripwire(engine: Engine, run: str, number: int, state: str, note: str | None = None) -> Reminder:
    """`number` counts the tripwires of this run's verdict, from 1. The state `open` undoes the others."""
    if state not in ("open", "clear", "fired"):
        raise InputError(f"A tripwire is open, clear or fired, not {state[:100]!r}.")
    note = checked_text(note, "note") if note and note.strip() else None
    cards = engine.journal.decision(run)
    card, standing = next(card for card in cards if card.run == run), current(cards)
    if card.choice is None or not standing:
        engine.record(run)  # names the cause if it is damaged
        raise Conflict(f"Run {run} has no verdict, and so no tripwires.")
    if not 1 <= number <= len(card.tripwires):
        has = f"tripwires 1 to {len(card.tripwires)}" if card.tripwires else "no tripwires"
        raise InputError(f"There is no tripwire {number}: the verdict of run {run} has {has}.")
    if (meant := _identities(card)[number - 1]) not in _identities(standing):
        raise Conflict(
            f"Run {standing.run} holds this decision's current verdict, which no longer has that tripwire. "
            f"See its own with: council show {standing.run} --history"
        )
    place = _identities(standing).index(meant)
    settled = Settled.model_validate({"at": now(), "number": number, "state": state, "note": note})

    def decide(record: Record) -> list[Settled]:
        if not (
            record.closed and record.closed.verdict and record.closed.verdict.tripwires == card.tripwires
        ):
            raise Conflict(f"The verdict of run {run} has just changed. Nothing was recorded.")
        return [settled]

    engine.change(run, decide)
    return reminders(engine.journal.decision(run), date.today())[place]


def calendar(tripwires: Iterable[Reminder], address: str | None = None) -> str:
    """An all-day event for each tripwire that has a day. With a server's `address`, each links to its page."""
    from icalendar import Calendar, Event

    book = Calendar()
    book.add("version", "2.0")
    book.add("prodid", "-//Decision Council//Tripwires//EN")
    for each in tripwires:
        if each.day is None:
            continue
        event = Event()
        lines = [f"Look for: {each.signal}", f"If so: {each.action}", f"Decision: {each.title}"]
        if address:
            link = f"{address.rstrip('/')}/runs/{each.run}"
            event.add("url", link)
            lines.append(f"Open it: {link}")
        else:
            lines.append(f"Open it: council show {each.run} --history")
        lines.append(f"Settle it: council tripwire {each.run} {each.number} --clear (or --fired)")
        event.add("uid", f"{each.run}-{each.number}@decision-council")
        event.add("dtstamp", each.created)
        event.add("dtstart", each.day)
        event.add("summary", " ".join(visible(f"Tripwire: {each.signal}").split()))
        event.add("description", visible("\n".join(lines)))
        event.add("transp", "TRANSPARENT")
        book.add_component(event)
    return bytes(book.to_ical()).decode()
