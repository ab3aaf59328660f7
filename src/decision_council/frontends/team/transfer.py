"""Copies runs from one journal to another."""

from decision_council.engine.cards import summarise
from decision_council.engine.journal.sql import Journal
from decision_council.protocol.events import Started
from decision_council.protocol.planner import plan
from decision_council.protocol.record import Record


def copy_runs(source: Journal, target: Journal, owner: str | None = None) -> tuple[list[str], list[str]]:
    """The runs copied, and those left alone because the target has them. `owner` takes them all over."""
    copied: list[str] = []
    present: list[str] = []
    for card in reversed(source.summaries(unlisted=True)):
        if target.summaries(prefix=card.run, unlisted=True):
            present.append(card.run)
            continue
        started, *rest = source.read(card.run)
        assert isinstance(started, Started)
        if owner is not None:
            started = started.model_copy(update={"spec": started.spec.model_copy(update={"owner": owner})})
        record = Record(card.run, [started, *rest])
        copied.append(target.create(summarise(record, plan(record)[0]), record.events, source=source))
    return copied, present
