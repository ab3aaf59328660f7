"""Keeps a run under its spending limit. All of it is read from the journal, so it holds across processes.

1. Before a request is sent, the most that it can cost is reserved. It stays reserved until the vendor's own
   count replaces it, and for good if none comes. What is spent and reserved never passes the limit.
2. A call also leaves enough for the calls that a verdict still needs.
3. A call that does not fit waits for those in flight, which mostly cost far less than they reserved. Then it
   takes less room for its reply. Then it is given up or, if the verdict needs it, the run stops.
"""

import json
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from math import ceil
from string import ascii_letters
from unicodedata import normalize

from decision_council.models import prices
from decision_council.models.seam import Request
from decision_council.models.traits import traits
from decision_council.protocol.base import Usage
from decision_council.protocol.events import Attempt, Reserved
from decision_council.protocol.record import Record, Task
from decision_council.protocol.roles import ROLES, Role
from decision_council.protocol.rounds import table
from decision_council.protocol.seating import candidates
from decision_council.protocol.text import dollars

CHARACTERS_PER_TOKEN = 4
"""In English prose."""
FRAMING_TOKENS = 1000
"""What a vendor may add to a prompt: its chat template, and its instructions for following a schema."""
SCHEMA_BYTES = 4000
CACHE_WRITE = 1.25
"""Some vendors cache a prompt unasked, and charge this much more for it."""
LIKELY_PICTURE_TOKENS, MOST_PICTURE_TOKENS = 1600, 6000
PICTURE_MARGIN = 0.01
"""Dollars. Some cheap models count a picture as tens of thousands of tokens."""
_PROSE = f"{ascii_letters} ".encode()


@dataclass(frozen=True)
class Size:
    """A prompt's length in tokens."""

    likely: int
    most: int
    pictures: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.likely + other.likely, self.most + other.most, self.pictures + other.pictures)


@dataclass(frozen=True)
class Grant:
    max_tokens: int
    cost: float | None
    """To be reserved. None when the model is free or has no price."""


@dataclass(frozen=True)
class Wait:
    """Ask again when a call in flight has ended."""


@dataclass(frozen=True)
class Refusal:
    reason: str
    needed: bool
    """There is no verdict without this call."""


@lru_cache(maxsize=1024)
def price(model: str, input_tokens: int, output_tokens: int) -> float | None:
    return 0.0 if traits(model).built_in else prices.cost(model, input_tokens, output_tokens)


def size(text: str) -> Size:
    """No vocabulary has a token shorter than a byte, though some first expand signs such as ½."""
    encoded = text.encode(errors="replace")
    prose = len(encoded) - len(encoded.translate(None, delete=_PROSE))
    most = max(len(encoded), len(normalize("NFKC", text).encode(errors="replace")))
    # Digits, signs and other scripts run at about a token each.
    return Size(likely=prose // CHARACTERS_PER_TOKEN + len(text) - prose, most=most)


def _pictures(count: int) -> Size:
    return Size(count * LIKELY_PICTURE_TOKENS, count * MOST_PICTURE_TOKENS, count)


def _request_size(request: Request) -> Size:
    schema = len(json.dumps(request.schema)) if request.native_schema else 0
    whole = size(request.prompt) + Size(schema // CHARACTERS_PER_TOKEN, schema + FRAMING_TOKENS)
    if request.search:
        found = prices.MOST_SEARCHES * prices.TOKENS_A_SEARCH
        whole += Size(prices.TOKENS_A_SEARCH, found)
    return whole + _pictures(len(request.pictures))


def _likely(model: str, read: Size, written: int) -> float:
    return price(model, read.likely, written) or 0


def _most(model: str, read: Size, written: int) -> float:
    cost = price(model, ceil(read.most * CACHE_WRITE), written)
    return cost + read.pictures * PICTURE_MARGIN if cost else 0


def _fee(request: Request) -> float:
    return prices.search_fee(request.model) if request.search else 0


def likely_usage(request: Request) -> Usage:
    """For an attempt that the vendor never reported on."""
    read = _request_size(request).likely
    written = min(ROLES[request.role].written, request.max_tokens)
    cost = price(request.model, read, written)
    return Usage(input_tokens=read, output_tokens=written, cost=cost and cost + _fee(request))


def unsettled(record: Record) -> list[Reserved]:
    """The reservations of requests that are in flight, or were when their process died."""
    ended = {attempt.reservation for attempt in record.attempts}
    return [event for event in record.events if isinstance(event, Reserved) and event.id not in ended]


def committed(record: Record) -> float:
    """The most that the run can have cost, with the requests in flight."""
    reserved = {event.id: event.cost for event in record.events if isinstance(event, Reserved)}

    def charge(attempt: Attempt) -> float:
        if not attempt.usage or attempt.reused:
            return 0
        if attempt.reservation in reserved and (attempt.estimated or attempt.usage.cost is None):
            return reserved[attempt.reservation]
        if attempt.usage.cost is not None:
            return attempt.usage.cost
        task = record.task(attempt.call)  # a format 1 run has no reservations
        return _likely(attempt.model or "", size(task.prompt), ROLES[task.call.role].written)

    return sum(map(charge, record.attempts)) + sum(each.cost for each in unsettled(record))


def uncounted(record: Record) -> bool:
    """Whether a limited run got a reply without token counts from a model that has a price."""
    blind = {each.model or "" for each in record.attempts if each.usage and each.usage.cost is None}
    return record.spec.setup.max_cost is not None and any(price(model, 1000, 1000) for model in blind)


def _counted(record: Record, name: str) -> list[Task]:
    """The calls of a round that count towards its quorum."""
    return [task for task in record.tasks(name) if not ROLES[task.call.role].optional]


def _missing(record: Record, name: str) -> int:
    """How many more replies a round must have."""
    needs = next((each.needs(record) for each in table(record.spec) if each.name == name), 0)
    return max(needs - sum(bool(task.accepted) for task in _counted(record, name)), 0)


def _forecast_size(record: Record, role: Role, replies: Size) -> Size:
    """The packet of a call that is not yet issued. `replies` are all that will have come before it."""
    spec = record.spec
    own = role.read * CHARACTERS_PER_TOKEN + SCHEMA_BYTES
    whole = Size(own // CHARACTERS_PER_TOKEN, own + FRAMING_TOKENS) + size(spec.question)
    for content, files in (("attachments", spec.attachments), ("notes", spec.notes)):
        if content in role.receives:
            for file in files:
                whole += size(file.text) + _pictures(len(file.pictures))
    return whole + replies if "replies" in role.receives else whole


def _needed(record: Record, without: Task | None) -> list[tuple[str, Role, Size]]:
    """The calls that a verdict still needs, besides `without`: each one's model, role and packet."""
    replies = sum((size(task.accepted.text) for task in record.tasks() if task.accepted), Size(0, 0))
    rounds = table(record.spec)
    reached = max((place for place, each in enumerate(rounds) if each.name in record.rounds), default=0)
    needed = []
    for each in rounds[reached:]:
        count = _missing(record, each.name)
        if each.name in record.rounds:
            calls = [
                (task.call.role, task.call.slot)
                for task in _counted(record, each.name)
                if task.open and task is not without
            ]
            if without and without.round == each.name and not ROLES[without.call.role].optional:
                count = max(count - 1, 0)
        else:
            calls = [(call.role, call.slot) for call in each.expects(record) if call.certain]
        earlier = replies
        for name, slot in calls[:count]:
            role = ROLES[name]
            for model in candidates(record, name, slot)[:1]:
                needed.append((model, role, _forecast_size(record, role, earlier)))
            replies += Size(role.written, role.written * CHARACTERS_PER_TOKEN)
    return needed


def least_limit(record: Record) -> float:
    """What the calls that a verdict needs are likely to cost, with what the dearest of them must reserve."""
    return _to_keep(_needed(record, None), room=1)


def _to_keep(needed: list[tuple[str, Role, Size]], room: int) -> float:
    """They can be made one after another, so only one at a time holds more than it will cost."""
    likely = [_likely(model, read, role.written) for model, role, read in needed]
    most = [_most(model, read, role.written * room) for model, role, read in needed]
    return sum(likely) + max((high - low for high, low in zip(most, likely, strict=True)), default=0)


def _least_room(task: Task, request: Request, usual: int) -> int:
    """Less than this would only buy a reply that is cut short."""
    cut = [
        each.usage.output_tokens or 0
        for each in task.attempts
        if each.failure == "length" and each.model == request.model and each.usage
    ]
    return min(max([usual, *(tokens * 5 // 4 for tokens in cut)]), request.max_tokens)


def grant(record: Record, task: Task, request: Request) -> Grant | Wait | Refusal:
    """Whether a request may be sent now, and with how much room for its reply."""
    limit, model, role = record.spec.setup.limit, request.model, ROLES[task.call.role]
    if not price(model, 1000, 1000):
        return Grant(request.max_tokens, None)
    read, fee = _request_size(request), _fee(request)
    left = limit - committed(record) - fee
    # Unlisted runs are compared with others, in a stress test or an evaluation, so they stop and lose no call.
    whole = not record.spec.listed
    later = [] if whole else _needed(record, task)
    # Twice the usual room is kept for them, since a chair that is cut short gives no verdict.
    spare = left - _to_keep(later, room=2)

    def under_limit(room: int) -> bool:
        return _most(model, read, room) <= left

    def leaves_enough(room: int) -> bool:
        # The later calls will have this reply to read.
        passed_on = sum(_most(by, Size(room, room * CHARACTERS_PER_TOKEN), 0) for by, _, _ in later[-1:])
        return under_limit(room) and _likely(model, read, room) + passed_on <= spare

    room = request.max_tokens
    if not leaves_enough(room):
        if any(record.task(each.call).open for each in unsettled(record)):
            return Wait()
        rooms = range(1, room + 1)
        room = bisect_right(rooms, False, key=lambda room: not leaves_enough(room))
        needed = whole or (not role.optional and _missing(record, task.round) > 0)
        if needed:
            possible = bisect_right(rooms, False, key=lambda room: not under_limit(room))
            room = max(room, min(possible, _least_room(task, request, role.written)))
        if room < _least_room(task, request, role.written // 2 if needed else role.written):
            return Refusal(_why_not(record, limit, _most(model, read, role.written) + fee, needed), needed)
    return Grant(room, _most(model, read, room) + fee)


def _why_not(record: Record, limit: float, cost: float, needed: bool) -> str:
    if not needed:
        return f"It was left out, to reach a verdict within the limit of {dollars(limit)} (--max-cost)."
    return (
        f"Up to {dollars(committed(record))} is spent and the next call could add {dollars(cost)}, "
        f"which passes the limit of {dollars(limit)}. Resume with a higher --max-cost."
    )
