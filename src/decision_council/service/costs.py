"""What a run is likely to cost, and who would receive which text, before anything is sent."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from decision_council.errors import InputError
from decision_council.models import names
from decision_council.protocol import panel, planner
from decision_council.protocol.base import Attachment, Frozen, LeftOut
from decision_council.protocol.events import Event, Started
from decision_council.protocol.record import Record
from decision_council.protocol.roles import ROLES, Role
from decision_council.protocol.seating import candidates
from decision_council.protocol.spec import Spec
from decision_council.protocol.text import dollars
from decision_council.runner import budget

UNENFORCEABLE = "--max-cost cannot be enforced: a model's price or token count is unknown."
_TOLD = {
    "objection": "your follow-up",
    "brief": "the brief",
    "searches": "questions and claims for a web search",
    "replies": "earlier replies",
}


class PlannedCalls(Frozen):
    role: str
    model: str
    vendor: str
    calls: int
    certain: bool
    """False for a pass that runs only if the council turns out to need it."""
    receives: list[str]
    input_tokens: int
    output_tokens: int
    cost: float | None


class Estimate(Frozen):
    """`calls` and `cost` cover what is certain to run; the `most_` pair adds every pass that might."""

    depth: str
    calls: int
    cost: float | None
    most_calls: int
    most_cost: float | None
    plan: list[PlannedCalls]
    texts: dict[str, str]
    """Each attachment and workspace passage, exactly as it would be sent."""
    left_out: list[LeftOut]


def total(costs: Iterable[float | None]) -> float | None:
    parts = list(costs)
    return None if None in parts else sum(filter(None, parts))


def _files(spec: Spec, role: Role) -> list[Attachment]:
    attachments = spec.attachments if "attachments" in role.receives else ()
    return [*attachments, *(spec.notes if "notes" in role.receives else ())]


def _gets_question(spec: Spec, role: Role) -> bool:
    """Without a framer, the question is the brief."""
    return "question" in role.receives or (not spec.frame and role.name != "fact_check")


def _planned(record: Record, role: Role, model: str, calls: int, certain: bool) -> PlannedCalls:
    spec = record.spec
    files, asked = _files(spec, role), _gets_question(spec, role)
    characters = sum(len(file.text) for file in files) + (len(spec.question) if asked else 0)
    read = role.read + role.read_per_seat * len(panel.seats(record))
    read += characters // budget.CHARACTERS_PER_TOKEN
    each = budget.price(model, read, role.written)
    receives = ["the question"] if asked else []
    receives += [_TOLD[content] for content in role.receives if content in _TOLD]
    return PlannedCalls(
        role=role.name,
        model=model,
        vendor=names.vendor(model, spec.setup.base_url),
        calls=calls,
        certain=certain,
        receives=receives + [file.name for file in files],
        input_tokens=read * calls,
        output_tokens=role.written * calls,
        cost=None if each is None else each * calls,
    )


def remaining(record: Record) -> Estimate:
    """What is still to be paid for."""
    spec = record.spec
    counts = Counter(
        (call.role, candidates(record, call.role, call.slot)[0], call.certain)
        for call in planner.ahead(record)
    )
    plan = [_planned(record, ROLES[role], model, n, certain) for (role, model, certain), n in counts.items()]
    return Estimate(
        depth=panel.depth(record),
        calls=sum(row.calls for row in plan if row.certain),
        cost=total(row.cost for row in plan if row.certain),
        most_calls=sum(row.calls for row in plan),
        most_cost=total(row.cost for row in plan),
        plan=plan,
        texts={file.name: file.text for file in (*spec.attachments, *spec.notes)},
        left_out=list(spec.left_out),
    )


def estimate(spec: Spec, inherited: Sequence[Event] = ()) -> Estimate:
    return remaining(Record("", [Started(at=datetime.now(UTC), spec=spec), *inherited]))


def check_limit(cost: float | None, limit: float | None) -> None:
    if limit is not None and cost is not None and cost > limit:
        raise InputError(
            f"This is likely to cost {dollars(cost)}, over the limit of {dollars(limit)}. Nothing was sent."
        )
