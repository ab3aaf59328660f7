"""What a run is likely to cost, and who would receive which text, before anything is sent."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from decision_council.errors import InputError
from decision_council.models import names, prices
from decision_council.protocol import claims, panel
from decision_council.protocol.base import Frozen, LeftOut
from decision_council.protocol.events import Attempt, Call, Started
from decision_council.protocol.record import Record, Task
from decision_council.protocol.seating import candidates
from decision_council.protocol.spec import Spec

CHARACTERS_PER_TOKEN = 4
UNENFORCEABLE = "--max-cost cannot be enforced: a model's price or token count is unknown."
# Rough tokens a call: instructions and brief; more for each seat; reply, with room for hidden reasoning.
_TOKENS = {
    "frame": (800, 0, 900),
    "research": (12_000, 0, 1200),
    "answer": (1200, 0, 1000),
    "review": (1000, 550, 900),
    "rebut": (2200, 0, 500),
    "moderate": (700, 200, 400),
    "chair": (2200, 900, 4000),
    "red_team": (2200, 0, 800),
    "fact_check": (12_000, 0, 900),
    "revise": (4000, 900, 4000),
    "reconsider": (4000, 900, 4000),
}
_OTHERWISE = (1000, 0, 1000)
_RECEIVES = {
    "mirror": [],
    "frame": [],
    "research": ["factual questions"],
    "answer": ["the brief"],
    "solo": ["the brief"],
    "fact_check": ["claims to check"],
}
_WITH_ATTACHMENTS = ("frame", "answer", "review", "chair", "revise", "verify", "reconsider", "solo")
_WITH_QUESTION = ("mirror", "frame", "chair", "revise", "reconsider", "solo")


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


def price(model: str, input_tokens: int, output_tokens: int) -> float | None:
    return 0.0 if names.is_local(model) else prices.cost(model, input_tokens, output_tokens)


def _roles(record: Record) -> list[tuple[str, int, bool]]:
    """Each role that may be called, how often, and whether for certain."""
    spec, depth, seats = record.spec, panel.depth(record), len(panel.seats(record))
    if spec.method != "council":
        return [("frame", int(spec.frame), True), ("solo", spec.samples, True)]
    if spec.follows("disagree"):
        return [("triage", 1, True), ("verify", 1, False), ("reconsider", 1, True)]
    full, deep, search = depth != "quick", depth == "deep", spec.setup.can_search
    checks = search and spec.fact_check != "off" and (full or spec.fact_check == "on")
    return [
        ("mirror", int(spec.mirror), True),
        ("frame", int(spec.frame), True),
        # Again after the asker's answer, and if the brief lost a figure.
        ("frame", spec.frame * (1 + spec.can_ask), False),
        ("research", int(search and spec.research != "off"), spec.research == "on"),
        ("answer", seats, True),
        ("review", seats * (full and seats > 1), True),
        ("rebut", seats * (deep and seats > 1), True),
        (
            "moderate",
            int(spec.moderator == "on" or (full and spec.moderator == "auto")),
            spec.moderator == "on",
        ),
        ("chair", 1, True),
        ("red_team", int(deep), True),
        ("fact_check", claims.MAX_CLUSTERS * checks, False),
        ("revise", int(deep or checks), deep),
    ]


def _model(record: Record, role: str, slot: int) -> str:
    models = candidates(record, Call(role=role, slot=slot, text="", reply_schema={}))
    # No chair has drafted yet, so seating cannot know whom the red team will avoid.
    avoided = _model(record, "chair", 0) if role == "red_team" else None
    return min(models, key=lambda model: model == avoided)


def estimate(spec: Spec, reused: Iterable[str] = ()) -> Estimate:
    """`reused` names roles whose calls come from a parent run."""
    record = Record("", [Started(at=datetime.now(UTC), spec=spec)])
    seats, plan = len(panel.seats(record)), []
    for role, count, certain in _roles(record):
        files = [
            *(spec.attachments if role in _WITH_ATTACHMENTS else ()),
            *(spec.notes if role == "frame" else ()),
        ]
        asked = role in _WITH_QUESTION or (not spec.frame and role != "fact_check")
        rest = _RECEIVES.get(role, ["the brief", "earlier replies"])
        fixed, per_seat, written = _TOKENS.get(role, _OTHERWISE)
        characters = len(spec.question) * asked + sum(len(file.text) for file in files)
        read = fixed + per_seat * seats + characters // CHARACTERS_PER_TOKEN
        models = [_model(record, role, slot) for slot in range(0 if role in reused else count)]
        for model in dict.fromkeys(models):
            calls, each = models.count(model), price(model, read, written)
            plan.append(
                PlannedCalls(
                    role=role,
                    model=model,
                    vendor=names.vendor(model, spec.setup.base_url),
                    calls=calls,
                    certain=certain,
                    receives=["the question"] * asked + rest + [file.name for file in files],
                    input_tokens=read * calls,
                    output_tokens=written * calls,
                    cost=None if each is None else each * calls,
                )
            )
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


def check_limit(cost: float | None, limit: float | None) -> None:
    if limit is not None and cost is not None and cost > limit:
        raise InputError(
            f"This is likely to cost {dollars(cost)}, over the limit of {dollars(limit)}. Nothing was sent."
        )


def _likely(task: Task, model: str) -> float:
    written = _TOKENS.get(task.call.role, _OTHERWISE)[2]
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


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:.2g}" if 0 < amount < 0.01 else f"${amount:,.2f}"
