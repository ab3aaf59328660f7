"""Reads a record and says what comes next."""

from collections.abc import Collection
from dataclasses import dataclass
from hashlib import sha256
from itertools import takewhile

from decision_council.protocol.events import Event, GaveUp, Issued
from decision_council.protocol.forecast import Expected
from decision_council.protocol.gaps import label
from decision_council.protocol.record import Record, Task
from decision_council.protocol.roles import ROLES
from decision_council.protocol.rounds import Ask, Round, table


@dataclass(frozen=True)
class Work:
    tasks: list[Task]


@dataclass(frozen=True)
class Blocked:
    reason: str


@dataclass(frozen=True)
class Finished:
    pass


Plan = Work | Ask | Blocked | Finished


def call_id(record: Record, role: str, place: int = 0) -> str:
    """Says the role and nothing of the seat, since an outside agent sees every id."""
    return f"{role}-{sha256(f'{record.run}:{len(record.events)}:{place}'.encode()).hexdigest()[:8]}"


def _shortfall(record: Record, current: Round) -> Blocked | None:
    tasks = [task for task in record.tasks(current.name) if not ROLES[task.call.role].optional]
    returned, needed = sum(bool(task.accepted) for task in tasks), current.needs(record)
    if not tasks or returned >= needed:
        return None
    failed: dict[str | None, list[str]] = {}
    for task in tasks:
        if not task.accepted:
            failed.setdefault(task.gave_up, []).append(label(record, task))
    causes = " ".join(f"{', '.join(labels)} failed: {reason}" for reason, labels in failed.items())
    count = f"Only {returned} of {len(tasks)} answered, and {needed} must. " if len(tasks) > 1 else ""
    return Blocked(count + causes)


def _seal(record: Record, name: str, issued: Issued) -> Issued:
    """Names the calls, and stores once the start that their packets share."""
    packets = [call.text.split("\n")[:-1] for call in issued.calls] if len(issued.calls) > 1 else []
    alike = takewhile(lambda lines: len(set(lines)) == 1, zip(*packets, strict=False))
    shared = "".join(f"{lines[0]}\n" for lines in alike)
    calls = tuple(
        call.model_copy(update={"id": call_id(record, call.role, place), "text": call.text[len(shared) :]})
        for place, call in enumerate(issued.calls)
    )
    return issued.model_copy(update={"round": name, "shared": shared, "calls": calls})


def _reached(record: Record) -> int:
    """How many rounds of the table lie behind. A run from an earlier release may lack some of them."""
    issued = [place for place, each in enumerate(table(record.spec), 1) if each.name in record.rounds]
    return max(issued, default=0)


def _step(record: Record) -> Plan | Issued:
    if record.closed:
        return Finished()
    rounds, reached = table(record.spec), _reached(record)
    if reached:
        current = rounds[reached - 1]
        if waiting := [task for task in record.tasks(current.name) if task.open]:
            return Work(waiting)
        if blocked := _shortfall(record, current):
            return blocked
    if reached == len(rounds):
        return Finished()
    planned = rounds[reached].plan(record)
    return planned if isinstance(planned, Ask) else _seal(record, rounds[reached].name, planned)


def plan(record: Record) -> tuple[Plan, list[Issued]]:
    """What comes next, and the rounds that must be journalled first."""
    issued: list[Issued] = []
    while isinstance(step := _step(record), Issued):
        issued.append(step)
        record = Record(record.run, [*record.events, step])
    if record.stopped and not isinstance(step, Finished):
        return Blocked(record.stopped), []
    return step, issued


def ahead(record: Record) -> list[Expected]:
    """The calls still to be made: those that are open, and those that later rounds expect."""
    if record.closed:
        return []
    calls = [Expected(task.call.role, task.call.slot) for task in record.tasks() if task.open]
    for each in table(record.spec)[_reached(record) :]:
        calls += each.expects(record)
    return calls


def back_to(record: Record) -> str | None:
    """The earliest round whose failed calls can be made again without voiding a reply."""
    earliest = None
    for name in reversed(record.rounds):
        tasks = record.tasks(name)
        # A failure inherited from a parent run has no attempts, and is not this run's to mend.
        if any(task.gave_up and task.attempts and not task.accepted for task in tasks):
            earliest = name
        if any(task.accepted for task in tasks):
            break
    return earliest


def inherit(parent: Record, through: str, without: Collection[str] = ()) -> list[Event]:
    """The parent's rounds up to and including `through`, for a new run to start from at no cost."""
    names = list(parent.rounds)
    events: list[Event] = []
    for name in names[: names.index(through) + 1]:
        tasks = [task for task in parent.tasks(name) if task.call.seat not in without]
        events.append(parent.rounds[name].model_copy(update={"calls": tuple(task.call for task in tasks)}))
        for task in tasks:
            failed = GaveUp(call=task.call.id, reason=task.gave_up or "")
            events.append(task.accepted.model_copy(update={"reused": True}) if task.accepted else failed)
    return events
