"""When to try again, with what, and when to give up. Read from the journal, so it holds across processes."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from decision_council.models import names
from decision_council.protocol.events import Attempt, Resumed
from decision_council.protocol.packets import repair_note, schema_note
from decision_council.protocol.record import Record, Task
from decision_council.protocol.roles import ROLES
from decision_council.protocol.seating import candidates
from decision_council.runner import budget

# How many failures of each kind a model may have on one call.
ALLOWED = {"busy": 8, "transient": 3, "setting": 4, "length": 3, "schema": 2, "refused": 2, "timeout": 2}
BACKOFF = 0.5
TIMEOUT, BUILT_IN_TIMEOUT = 300.0, 1800.0
LEAST_SILENCE = 5.0
STALL_FACTOR = 4.0


@dataclass(frozen=True)
class Try:
    model: str
    addition: str
    native_schema: bool
    max_tokens: int
    delay: float
    timeout: float


def recent(record: Record) -> list[Attempt]:
    """Attempts since the last resume, which gives every model a clean slate."""
    start = max((place for place, event in enumerate(record.events) if isinstance(event, Resumed)), default=0)
    return [event for event in record.events[start:] if isinstance(event, Attempt)]


def _room(task: Task, model: str) -> int:
    if names.is_local(model):
        return 1000
    return 16_000 if ROLES[task.call.role].model == "chair" else 6000


def next_try(record: Record, task: Task) -> Try | str:
    """The next attempt at a call or, when no model is left, why it is given up."""
    setup, attempts, reasons = record.spec.setup, recent(record), []
    for model in candidates(record, task.call.role, task.call.slot):
        if task.call.queries and not (names.has_search(model) or setup.searxng_url):
            continue
        ever = [attempt for attempt in attempts if attempt.model == model]
        mine = [attempt for attempt in ever if attempt.call == task.call.id and attempt.failure]
        counts = Counter(attempt.failure or "" for attempt in mine)
        dead = [attempt for attempt in ever if attempt.failure == "fatal"]
        if spent := dead or [
            each for each in mine if counts[each.failure or ""] >= ALLOWED.get(each.failure or "", 1)
        ]:
            last = spent[-1]
            unfit = f"The reply of {model} did not fit, even after a repair: " * (last.failure == "refused")
            reasons.append(f"{unfit}{(last.error or '').rstrip('.')}.")
            # A ballot gets one repair and no more: a reviewer is not shopped for.
            if last.failure == "refused" and task.call.role == "review":
                break
            continue
        native = not any(each.failure == "schema" for each in record.attempts if each.model == model)
        refused = [attempt for attempt in mine if attempt.failure == "refused"]
        more = 2 ** counts["length"]
        # A server that ignores the schema without saying so shows it only by a reply that does not fit.
        shown = not native or (bool(refused) and not names.is_local(model))
        return Try(
            model=model,
            addition=(schema_note(task.call.reply_schema) if shown else "")
            + (repair_note(refused[-1].text, refused[-1].error or "") if refused else ""),
            native_schema=native,
            max_tokens=_room(task, model) * more,
            delay=BACKOFF * 4 ** (counts["transient"] - 1) if mine and mine[-1].failure == "transient" else 0,
            timeout=setup.timeout or (BUILT_IN_TIMEOUT if names.is_local(model) else TIMEOUT) * more,
        )
    return " ".join(reasons) or "No model of this run can search the web."


def over_budget(record: Record, *extra: Task) -> str | None:
    """Prices every open call on the model that would really take it: a stand-in may cost far more."""
    if record.spec.setup.max_cost is None:
        return None
    tasks = [*(task for task in record.tasks() if task.open), *extra]
    plans = [(task, plan) for task in tasks if isinstance(plan := next_try(record, task), Try)]
    if not plans:
        return None
    return budget.overrun(record, [task for task, _ in plans], [plan.model for _, plan in plans])


def may_double(record: Record, task: Task, model: str) -> bool:
    """Whether a stall of this call could be noticed at all."""
    return (
        record.spec.setup.second_attempts > 0
        and len(record.tasks(task.round)) > 2
        and not names.is_local(model)
    )


def stalled(record: Record, task: Task, model: str, silence: float) -> bool:
    """Most of the round is back, and this call has been silent far longer than its like took in all."""
    siblings = record.tasks(task.round)
    back = [(sibling.call.role, sibling.accepted) for sibling in siblings if sibling.accepted]
    alike = [
        each.seconds for role, each in back if (role, each.model) == (task.call.role, model) and each.seconds
    ]
    most = len(back) * 2 > len(siblings)
    return most and bool(alike) and silence >= max(LEAST_SILENCE, STALL_FACTOR * median(alike))
