"""Which model takes a call, and which stand in when it fails."""

from decision_council.protocol.record import Record
from decision_council.protocol.roles import ROLES


def candidates(record: Record, role: str, slot: int = 0) -> list[str]:
    """Empty in step mode, where an outside agent chooses."""
    setup, seated = record.spec.setup, ROLES[role].model
    if not setup.models:
        return []
    chair = setup.chair or setup.models[0]
    pool = list(setup.models)
    # The panel's own models are dealt in the panel's order, so that each meets its own answer last.
    if seated == "reviewers" and setup.reviewer_models and set(setup.reviewer_models) != set(pool):
        pool = list(setup.reviewer_models)
    turn = slot % len(pool)
    preferred = [chair] if seated == "chair" else [*pool[turn:], *pool[:turn]]
    ordered = list(dict.fromkeys([*preferred, *setup.every_model]))
    if "pictures" in ROLES[role].receives:
        return [model for model in ordered if setup.traits_of(model).sees]
    if seated == "not the chair":
        drafters = [task.accepted.model for task in record.returned("chair") if task.accepted] or [chair]
        ordered.sort(key=lambda model: model in drafters)
    return ordered


def is_small(record: Record, role: str, slot: int = 0) -> bool:
    """Whether the model planned for this call needs a short packet."""
    return any(record.spec.setup.traits_of(model).small for model in candidates(record, role, slot)[:1])


def can_see(record: Record) -> bool:
    """An outside agent's worker is given the file."""
    return record.spec.driver == "agent" or bool(candidates(record, "look"))
