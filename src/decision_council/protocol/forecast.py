"""The calls that each round expects to make, before the replies that would settle it are in."""

from collections.abc import Callable
from typing import NamedTuple

from decision_council.protocol import claims, panel
from decision_council.protocol.record import Record


class Expected(NamedTuple):
    role: str
    slot: int = 0
    certain: bool = True
    """False for a call that is made only if the council turns out to need it."""


def once(role: str, *, certain: bool = True) -> Callable[[Record], list[Expected]]:
    return lambda _: [Expected(role, certain=certain)]


def _each_seat(record: Record, role: str, *, certain: bool = True) -> list[Expected]:
    return [Expected(role, slot, certain) for slot in range(len(panel.seats(record)))]


def frame(record: Record) -> list[Expected]:
    return [Expected("frame")] if record.spec.frame else []


def clarify(record: Record) -> list[Expected]:
    return restore(record) if record.spec.can_ask else []


def restore(record: Record) -> list[Expected]:
    return [Expected("frame", certain=False)] if record.spec.frame else []


def research(record: Record) -> list[Expected]:
    spec = record.spec
    if not spec.setup.can_search or spec.research == "off":
        return []
    return [Expected("research", certain=spec.research == "on")]


def answer(record: Record) -> list[Expected]:
    return _each_seat(record, "answer")


def review(record: Record) -> list[Expected]:
    if panel.depth(record) == "quick" or len(panel.seats(record)) < 2:
        return []
    return _each_seat(record, "review")


def respond(record: Record) -> list[Expected]:
    depth, switch = panel.depth(record), record.spec.moderator
    calls = _each_seat(record, "rebut") if depth == "deep" and review(record) else []
    if switch == "on" or (switch == "auto" and depth != "quick"):
        calls.append(Expected("moderate", len(panel.seats(record)), certain=switch == "on"))
    return calls


def challenge(record: Record) -> list[Expected]:
    depth, switch = panel.depth(record), record.spec.fact_check
    calls = [Expected("red_team")] if depth == "deep" else []
    if record.spec.setup.can_search and (switch == "on" or (switch == "auto" and depth != "quick")):
        calls += [Expected("fact_check", slot, certain=False) for slot in range(claims.MAX_CLUSTERS)]
    return calls


def revise(record: Record) -> list[Expected]:
    if "challenge" in record.rounds:
        return [Expected("revise")] if record.tasks("challenge") else []
    return [Expected("revise", certain=panel.depth(record) == "deep")] if challenge(record) else []


def solo(record: Record) -> list[Expected]:
    return [Expected("solo", slot) for slot in range(record.spec.samples)]
