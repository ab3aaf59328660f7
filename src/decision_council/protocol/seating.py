"""Which model takes a call, and which stand in when it fails."""

from decision_council.protocol.events import Call
from decision_council.protocol.record import Record

CHAIRS = ("chair", "revise", "reconsider", "uphold")


def candidates(record: Record, call: Call) -> list[str]:
    setup = record.spec.setup
    chair = setup.chair or setup.models[0]
    # The panel's own models are dealt in the panel's order, so that each meets its own answer last.
    others = (
        call.role == "review" and setup.reviewer_models and set(setup.reviewer_models) != set(setup.models)
    )
    pool = list(setup.reviewer_models if others else setup.models)
    turn = call.slot % len(pool)
    preferred = [*pool[turn:], *pool[:turn]]
    if call.role in (*CHAIRS, "solo"):
        preferred = [chair]
    ordered = list(dict.fromkeys([*preferred, *setup.every_model]))
    if call.role == "red_team":
        drafters = [task.accepted.model for task in record.returned("chair") if task.accepted]
        ordered.sort(key=lambda model: model in drafters)
    return ordered
