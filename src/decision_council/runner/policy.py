"""When to try again, with what, and when to give up. Read from the journal, so it holds across processes."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from decision_council.protocol.events import Attempt, Resumed
from decision_council.protocol.packets import repair_note, schema_note
from decision_council.protocol.record import Record, Task
from decision_council.protocol.roles import ROLES
from decision_council.protocol.seating import candidates

ALLOWED = {
    "busy": 8,
    "overloaded": 7,
    "setting": 4,
    "transient": 3,
    "crowded": 3,
    "length": 3,
    "room": 3,
    "schema": 2,
    "refused": 2,
    "timeout": 2,
    "no_search": 2,
}
"""How many failures of each kind a model may have on one call. Of any other kind, one."""
BACKOFF = 0.5
TIMEOUT = 300.0
IN_TURN_TIMEOUT = 1800.0
"""A model on the user's own processor is silent for minutes while it loads and reads the prompt."""
BUILT_IN_ROOM, ROOM, CHAIR_ROOM = 1000, 6000, 16_000
LEAST_SILENCE = 5.0
STALL_FACTOR = 4.0


@dataclass(frozen=True)
class Try:
    model: str
    addition: str
    native_schema: bool
    own_search: bool
    """The provider searches. Otherwise a call with queries goes through SearXNG."""
    max_tokens: int
    delay: float
    timeout: float


def recent(record: Record) -> list[Attempt]:
    """Attempts since the last resume, which gives every model a clean slate."""
    start = max((place for place, event in enumerate(record.events) if isinstance(event, Resumed)), default=0)
    return [event for event in record.events[start:] if isinstance(event, Attempt)]


def next_try(record: Record, task: Task) -> Try | str:
    """The next attempt at a call or, when no model is left, why it is given up."""
    setup, call, attempts = record.spec.setup, task.call, recent(record)
    reasons = []
    for model in candidates(record, call.role, call.slot):
        traits = setup.traits_of(model)
        failed = [each for each in attempts if each.model == model and each.failure]
        on_this_call = [each for each in failed if each.call == call.id]
        refused_searches = [each for each in failed if each.failure == "no_search"]
        own_search = bool(call.queries) and traits.searches and not refused_searches
        if call.queries and not (own_search or setup.searxng_url):
            reasons += [_reason(each) for each in refused_searches[-1:]]
        elif call.pictures and not traits.sees:
            reasons.append(f"{model} cannot read pictures.")
        elif last := _final_failure(failed, on_this_call):
            reasons.append(_reason(last))
            # A ballot gets one repair and no more: a reviewer is not shopped for.
            if last.failure == "refused" and call.letters:
                break
        else:
            return _try(record, task, model, on_this_call, own_search)
    return " ".join(reasons) or "No model of this run can search the web."


def _final_failure(failed: list[Attempt], on_this_call: list[Attempt]) -> Attempt | None:
    """The failure after which a model gets no further attempt at a call."""
    counts = Counter(each.failure for each in on_this_call)
    fatal = [each for each in failed if each.failure == "fatal"]
    used_up = [each for each in on_this_call if counts[each.failure] >= ALLOWED.get(each.failure or "", 1)]
    capped = [each for each in on_this_call if each.room]
    if capped and on_this_call[-1].failure == "length":
        return capped[-1]  # the reply needs more room than the provider allows, and this says why
    return next(reversed(fatal or used_up), None)


def _reason(attempt: Attempt) -> str:
    error = f"{(attempt.error or '').rstrip('.')}."
    if attempt.failure == "refused":
        return f"The reply of {attempt.model} did not fit, even after a repair: {error}"
    return error


def _try(record: Record, task: Task, model: str, failed: list[Attempt], own_search: bool) -> Try:
    setup = record.spec.setup
    traits = setup.traits_of(model)
    native = not any(each.failure == "schema" for each in record.attempts if each.model == model)
    refused = [each for each in failed if each.failure == "refused"]
    addition = ""
    # A server that ignores the schema without saying so shows it only by a reply that does not fit.
    if not native or (refused and not traits.built_in):
        addition += schema_note(task.call.reply_schema)
    if refused:
        addition += repair_note(refused[-1].text, refused[-1].error or "")

    room = CHAIR_ROOM if ROLES[task.call.role].model == "chair" else ROOM
    if traits.built_in:
        room = BUILT_IN_ROOM
    growth = 2 ** sum(each.failure == "length" for each in failed)
    allowed = [each.room for each in failed if each.room]
    return Try(
        model=model,
        addition=addition,
        native_schema=native,
        own_search=own_search,
        max_tokens=min([room * growth, *allowed]),
        delay=_delay(failed),
        timeout=setup.timeout or (IN_TURN_TIMEOUT if traits.in_turn or traits.built_in else TIMEOUT * growth),
    )


def _delay(failed: list[Attempt]) -> float:
    kind = failed[-1].failure if failed else None
    times = sum(each.failure == kind for each in failed)
    if kind == "overloaded":
        return BACKOFF * 2.0**times  # 63 s in all
    if kind == "transient":
        return BACKOFF * 4.0 ** (times - 1)
    return 0


def one_at_a_time(record: Record, model: str) -> bool:
    """Whether the model's server queues calls, or has dropped one for another."""
    setup = record.spec.setup
    traits = setup.traits_of(model)
    crowded = {
        setup.traits_of(each.model or "").server for each in record.attempts if each.failure == "crowded"
    }
    return traits.in_turn or traits.built_in or traits.server in crowded


def stalled(record: Record, task: Task, model: str, silence: float) -> bool:
    """Whether a call has been silent for far longer than its like took in all."""
    siblings = record.tasks(task.round)
    role = ROLES[task.call.role]
    if len(siblings) > 2 and sum(bool(each.accepted) for each in siblings) * 2 <= len(siblings):
        return False  # while most of the round is out, the provider is slow and a second attempt would be too
    back = [
        (each.call.role, each.accepted.model, each.accepted.seconds)
        for each in record.tasks()
        if each.accepted and each.accepted.seconds
    ]
    usual = [seconds for name, by, seconds in back if (name, by) == (role.name, model)]
    if not usual and (role.model == "chair" or len(siblings) <= 2):
        # The chair has no like, so the run's other calls are scaled to the length of its reply.
        others = [each for each in back if each[1] == model] or back
        usual = [seconds * role.written / ROLES[name].written for name, _, seconds in others]
    return bool(usual) and silence >= max(LEAST_SILENCE, STALL_FACTOR * median(usual))
