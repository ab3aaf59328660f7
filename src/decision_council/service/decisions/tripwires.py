"""Tripwires that still need a look, as a list or a calendar."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Literal

from decision_council.engine import Engine
from decision_council.protocol.base import Frozen
from decision_council.protocol.text import visible
from decision_council.protocol.verdict.dates import written
from decision_council.service.decisions.cards import decisions, last_reported


class Reminder(Frozen):
    run: str
    number: int
    """Its place among the verdict's tripwires, from 1."""
    state: Literal["due", "undated", "upcoming"]
    day: date | None
    """None when `date`, the chair's own wording, names no day."""
    date: str
    signal: str
    action: str
    question: str
    created: datetime


def _day(text: str, ruled: date) -> date | None:
    return next((day for when in written(text[:100], ruled)[-1:] for day in when.days), None)


def due(engine: Engine, today: date, owner: str | None = None, *, upcoming: bool = False) -> list[Reminder]:
    """Oldest first, then those with no readable date, which stay until the decision's result is known."""
    found = []
    for verdicts in decisions(engine, owner):
        card, outcome = verdicts[0], last_reported(verdicts).outcome
        ruled = card.created.astimezone().date()
        for number, tripwire in enumerate(card.tripwires, 1):
            day = _day(tripwire.date, ruled)
            seen_to = outcome and (outcome.at.astimezone().date() >= day if day else outcome.went)
            if seen_to or (day and day > today and not upcoming):
                continue
            found.append(
                Reminder(
                    run=card.run,
                    number=number,
                    state="undated" if day is None else "due" if day <= today else "upcoming",
                    day=day,
                    date=tripwire.date,
                    signal=tripwire.signal,
                    action=tripwire.action,
                    question=card.question,
                    created=card.created,
                )
            )
    return sorted(found, key=lambda reminder: reminder.day or date.max)


def calendar(tripwires: Iterable[Reminder]) -> str:
    """An all-day event for each tripwire that has a day. Pass those of `due(..., upcoming=True)`."""
    from icalendar import Calendar, Event

    book = Calendar()
    book.add("version", "2.0")
    book.add("prodid", "-//Decision Council//Tripwires//EN")
    for each in tripwires:
        if each.day is None:
            continue
        details = (
            f"Look for: {each.signal}\nIf so: {each.action}\nDecision: {each.question}\n"
            f"Record how it went: council outcome {each.run}"
        )
        event = Event()
        event.add("uid", f"{each.run}-{each.number}@decision-council")
        event.add("dtstamp", each.created)
        event.add("dtstart", each.day)
        event.add("summary", " ".join(visible(f"Tripwire: {each.signal}").split()))
        event.add("description", visible(details))
        event.add("transp", "TRANSPARENT")
        book.add_component(event)
    return bytes(book.to_ical()).decode()
