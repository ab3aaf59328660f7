"""The calls that each round expects to make, before the replies that would settle it are in."""

from collections.abc import Callable
from typing import NamedTuple

from decision_council.protocol import briefing, claims, computing, panel
from decision_council.protocol.record import Record
from decision_council.protocol.seating import can_see, is_small


class Expected(NamedTuple):
    role: str
    slot: int = 0
    certain: bool = True
    """False for a call that is made only if the council turns out to need it."""


def once(role: str, *, certain: bool = True) -> Callable[[Record], list[Expected]]:
    return lambda _: [Expected(role, certain=certain)]


def _each_seat(record: Record, role: str, *, certain: bool = True) -> list[Expected]:
    return [Expected(role, slot, certain) for slot in range(len(panel.seats(record)))]


def look(record: Record) -> list[Expected]:
    unread = briefing.unread_pictures(record) if can_see(record) else []
    return [Expected("look", slot) for slot in range(len(unread))]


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


def _computing(record: Record, calls: list[Expected]) -> list[Expected]:
    """Until the framer has said whether figures matter, these calls are only possible."""
    able = [each for each in calls if not is_small(record, each.role, each.slot)]
    if computing.is_on(record):
        return able
    spec = record.spec
    undecided = spec.workbench == "auto" and spec.frame and not record.returned("frame")
    return _possible(able) if undecided and not is_small(record, "frame") else []


def _possible(calls: list[Expected]) -> list[Expected]:
    return [each._replace(certain=False) for each in calls]


def work(record: Record) -> list[Expected]:
    if record.spec.method != "council":
        return _computing(record, [Expected("straight_work", slot) for slot in range(record.spec.samples)])
    return _computing(
        record, [*_each_seat(record, "work"), Expected("straight_work", len(panel.seats(record)))]
    )


def work_again(record: Record) -> list[Expected]:
    return _possible(work(record))


def answer(record: Record) -> list[Expected]:
    calls = _each_seat(record, "answer")
    if not is_small(record, "straight"):
        calls.append(Expected("straight", len(calls)))
    return calls


def redraft(record: Record) -> list[Expected]:
    if panel.depth(record) == "quick" or is_small(record, "redraft"):
        return []
    return [Expected("redraft", len(panel.seats(record)))]


def review(record: Record) -> list[Expected]:
    if panel.depth(record) == "quick" or len(panel.seats(record)) < 2:
        return redraft(record)
    return [*_each_seat(record, "review"), *redraft(record)]


def respond(record: Record) -> list[Expected]:
    depth, switch = panel.depth(record), record.spec.moderator
    calls = _each_seat(record, "rebut") if depth == "deep" and len(panel.seats(record)) > 1 else []
    if switch == "on" or (switch == "auto" and depth != "quick"):
        calls.append(Expected("moderate", len(panel.seats(record)), certain=switch == "on"))
    return calls


def write(record: Record) -> list[Expected]:
    """With nothing to compute, or at quick depth, the chair writes as it rules."""
    return [] if panel.depth(record) == "quick" else _computing(record, [Expected("write")])


def model(record: Record) -> list[Expected]:
    return _computing(record, [Expected("model")])


def repair_model(record: Record) -> list[Expected]:
    return _possible(model(record))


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


def proofread(record: Record) -> list[Expected]:
    """Where nothing is computed it is needed only for a figure that code could not match."""
    if is_small(record, "proofread") or record.returned("uphold"):
        return []
    return [
        Expected("proofread", certain=bool(computing.model(record)) or computing.is_open_to(record, "model"))
    ]


def mend(record: Record) -> list[Expected]:
    return [] if is_small(record, "mend") else [Expected("mend", certain=False)]


def trace_again(record: Record) -> list[Expected]:
    return _possible(proofread(record))


def study(record: Record) -> list[Expected]:
    if not any(file.tables for file in briefing.new_files(record)):
        return []
    return _computing(record, [Expected("study")])


def update_model(record: Record) -> list[Expected]:
    """After a bare objection the chair amends the model as it rules, which saves a call."""
    if not (record.spec.follows("update") or study(record)):
        return []
    return _computing(record, [Expected("update_model")])


def solo(record: Record) -> list[Expected]:
    return [Expected("solo", slot) for slot in range(record.spec.samples)]
