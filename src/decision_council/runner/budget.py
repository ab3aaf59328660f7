"""Keeps a run within its spending limit."""

from collections.abc import Sequence

from decision_council.models import names, prices
from decision_council.protocol.events import Attempt
from decision_council.protocol.record import Record, Task
from decision_council.protocol.roles import ROLES
from decision_council.protocol.text import dollars

CHARACTERS_PER_TOKEN = 4


def price(model: str, input_tokens: int, output_tokens: int) -> float | None:
    return 0.0 if names.is_local(model) else prices.cost(model, input_tokens, output_tokens)


def _likely(task: Task, model: str) -> float:
    written = ROLES[task.call.role].written
    return price(model, len(task.prompt) // CHARACTERS_PER_TOKEN, written) or 0


def _spent(record: Record, attempt: Attempt) -> float:
    """A reply that came without token counts was not free, so it counts as estimated."""
    if not attempt.usage or attempt.reused:
        return 0
    return attempt.usage.cost or _likely(record.task(attempt.call), attempt.model or "")


def uncounted(record: Record) -> bool:
    """Whether a limited run got a reply without token counts from a model that has a price."""
    blind = {each.model or "" for each in record.attempts if each.usage and each.usage.cost is None}
    return record.spec.setup.max_cost is not None and any(price(model, 1000, 1000) for model in blind)


def overrun(record: Record, tasks: list[Task], models: Sequence[str]) -> str | None:
    """Why these calls may not be made, if likely to pass the run's limit. `models` would take them."""
    if (limit := record.spec.setup.max_cost) is None:
        return None
    spent = sum(_spent(record, attempt) for attempt in record.attempts)
    coming = sum(map(_likely, tasks, models))
    if spent + coming <= limit:
        return None
    return (
        f"{dollars(spent)} is spent and the next calls would add about {dollars(coming)}, "
        f"which passes the limit of {dollars(limit)}. Resume with a higher --max-cost."
    )
