"""Whether a council computes, and what its scripts and its decision model gave."""

from decision_council.protocol import briefing, figures
from decision_council.protocol.base import Computation, Table
from decision_council.protocol.decision_model import Model
from decision_council.protocol.record import Record, Task
from decision_council.protocol.replies import Scripts
from decision_council.protocol.seating import is_small

MAX_SCRIPTS = 4


def tables(record: Record) -> list[Table]:
    return [table for file in record.spec.attachments for table in file.tables]


def is_on(record: Record) -> bool:
    spec = record.spec
    if spec.workbench != "auto":
        return spec.workbench == "on"
    if tables(record):
        return True
    if spec.frame:
        return briefing.brief(record).figures_matter
    return any(not figure.label for figure in figures.read(spec.question))


def is_open_to(record: Record, role: str, slot: int = 0) -> bool:
    """A small model writes no scripts."""
    return is_on(record) and not is_small(record, role, slot)


def work(record: Record, role: str, seat: str | None = None, slot: int | None = None) -> list[Computation]:
    """One seat's scripts over both its turns. Findings cite them by their place here, from 1."""
    return [
        computation
        for task in record.returned(role)
        if task.accepted and task.call.seat == seat and slot in (None, task.call.slot)
        for computation in task.accepted.computations
    ]


def wants_more(task: Task) -> bool:
    if not task.accepted or not task.accepted.computations:
        return False
    return task.reply(Scripts).look_again or any(each.error for each in task.accepted.computations)


def model(record: Record) -> Model | None:
    """The decision model as last written. A follow-up starts from its parent's."""
    standing = record.spec.standing
    for task in reversed(record.tasks()):
        if task.accepted and task.accepted.decision_model and not (standing and task.accepted.reused):
            return task.accepted.decision_model
    return standing.model if standing else None
