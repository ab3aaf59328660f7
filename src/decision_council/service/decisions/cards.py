"""Past decisions, read from index cards alone so that a long history stays quick."""

from collections.abc import Sequence

from decision_council.engine import Engine
from decision_council.engine.journal.summary import Summary


def decisions(engine: Engine, owner: str | None) -> list[list[Summary]]:
    """Each decision's verdicts, newest first: an objection makes a new verdict, but no new decision."""
    cards = engine.journal.summaries(owner=owner)
    objects_to = {card.run: card.parent for card in cards if card.follow_up == "disagree" and card.parent}
    found: dict[str, list[Summary]] = {}
    for card in cards:
        first = card.run
        while first in objects_to:
            first = objects_to[first]
        if card.choice is not None:
            found.setdefault(first, []).append(card)
    return list(found.values())


def last_reported(verdicts: Sequence[Summary]) -> Summary:
    """The verdict that carries the decision's latest outcome or, with no outcome, the one that stands."""
    return max(verdicts, key=lambda card: card.outcome.at.timestamp() if card.outcome else 0)
