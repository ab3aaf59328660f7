"""Copies runs from one journal to another."""

from decision_council.engine import Engine
from decision_council.engine.cards import summarise
from decision_council.engine.journal.sql import Journal
from decision_council.errors import Damaged
from decision_council.protocol.events import Claimed
from decision_council.protocol.planner import plan
from decision_council.protocol.record import Record


def copy_runs(
    source: Journal, target: Journal, owner: str | None = None
) -> tuple[list[str], list[str], list[str]]:
    """The runs copied, those that the target has already, and the damaged. `owner` takes them all over."""
    copied: list[str] = []
    present: list[str] = []
    damaged: list[str] = []
    for card in reversed(source.summaries(unlisted=True)):
        if target.summaries(prefix=card.run, unlisted=True):
            present.append(card.run)
            continue
        try:
            events = list(Engine(source).record(card.run).events)
        except Damaged:
            damaged.append(card.run)
            continue
        if owner is not None:
            events.append(Claimed(owner=owner))
        record = Record(card.run, events)
        copied.append(target.create(summarise(record, plan(record)[0]), record.events, source=source))
    return copied, present, damaged
