"""Prices a stress test and starts its reruns, each an unlisted run of its own."""

from dataclasses import dataclass, replace
from typing import Any

from decision_council.engine import Engine
from decision_council.engine.assemble import totals
from decision_council.errors import InputError
from decision_council.protocol import events as ev
from decision_council.protocol import panel
from decision_council.protocol.record import Record
from decision_council.protocol.spec import Spec
from decision_council.service import costs, followups
from decision_council.service.stress.changes import changes, check


@dataclass(frozen=True)
class Rerun:
    """Calls and costs are those still to come. The `most_` pair adds passes that run only if needed."""

    change: str
    key: str
    spec: Spec
    inherited: list[ev.Event]
    calls: int = 0
    cost: float | None = 0.0
    most_calls: int = 0
    most_cost: float | None = 0.0
    spent: float = 0.0


@dataclass(frozen=True)
class Plan:
    run: str
    choice: str
    """The verdict's."""
    reruns: list[Rerun]
    calls: int
    cost: float | None
    most_calls: int
    most_cost: float | None
    limit: float | None
    """What is left of the cost limit, which covers the whole test."""
    at_once: int
    """How many reruns may be driven together within the user's limit on calls in flight."""
    resumed: bool


def failed(stressed: ev.Stressed) -> list[ev.Trial]:
    return [trial for trial in (*stressed.trials, stressed.plain) if trial and trial.choice is None]


def key(record: Record, change: str) -> str:
    """The same until the verdict is redone or a test ends with nothing missing."""
    ended = sum(
        isinstance(event, ev.Replaced) or (isinstance(event, ev.Stressed) and not failed(event))
        for event in record.events
    )
    return f"stress:{record.run}:{ended}:{change}"


def begun(engine: Engine, record: Record, change: str) -> str | None:
    return engine.journal.keyed(record.spec.owner, key(record, change))


def under_way(engine: Engine, run: str) -> list[str]:
    """The reruns of a test that has begun and not ended. None once its verdict has been replaced."""
    record = engine.record(run)
    names = [name for name, _, _ in changes(record)] if record.closed else []
    return [rerun for name in names if (rerun := begun(engine, record, name))]


def _priced(rerun: Rerun, earlier: Record | None) -> Rerun:
    left = costs.estimate(rerun.spec, rerun.inherited)
    if earlier:
        rerun = replace(rerun, spent=totals(earlier).cost or 0.0)
        resumed = ev.Resumed(setup=rerun.spec.setup, driver=rerun.spec.driver)
        left = costs.remaining(Record(earlier.run, [*earlier.events, resumed]))
    return replace(
        rerun, calls=left.calls, cost=left.cost, most_calls=left.most_calls, most_cost=left.most_cost
    )


def _share_out(reruns: list[Rerun], limit: float) -> list[Rerun]:
    """Each rerun gets a part of the limit as its own, so the whole is kept to whoever drives them."""
    priced = all(rerun.most_cost is not None for rerun in reruns)
    weights = [(rerun.most_cost or 0) if priced else rerun.most_calls for rerun in reruns]
    shared = []
    for rerun, weight in zip(reruns, weights, strict=True):
        own = rerun.spent + limit * weight / (sum(weights) or 1)
        setup = rerun.spec.setup.model_copy(update={"max_cost": own})
        shared.append(replace(rerun, spec=rerun.spec.model_copy(update={"setup": setup})))
    return shared


def plan(engine: Engine, run: str, **spec_changes: Any) -> Plan:
    """Sends and writes nothing. `spec_changes` are fields of the spec, such as `setup` or `driver`."""
    record = engine.record(run)
    parent = followups.parent_of(engine, run, "stress", "")
    check(record)
    base = followups.child(record, parent, listed=False, depth=panel.depth(record), one_context=False)
    base = base.model_copy(update=spec_changes)
    if not base.setup.models:
        raise InputError(
            "An outside agent performed this run, so it has no models of its own. Name one with --model."
        )
    at_once = 1 if base.setup.small else max(base.setup.concurrency // len(panel.answers(record)), 1)
    common = {
        "setup": base.setup.model_copy(update={"concurrency": base.setup.concurrency // at_once}),
        "driver": "process" if base.driver == "agent" else base.driver,
    }
    reruns, resumed = [], False
    for name, fields, inherited in changes(record):
        spec = base.model_copy(update=common | fields | {"parent": parent.model_copy(update={"text": name})})
        earlier = begun(engine, record, name)
        resumed |= earlier is not None
        rerun = Rerun(name, key(record, name), spec, inherited)
        reruns.append(_priced(rerun, engine.record(earlier) if earlier else None))
    if (limit := base.setup.max_cost) is not None:
        limit = max(limit - sum(rerun.spent for rerun in reruns), 0.0)
        reruns = _share_out(reruns, limit)
    return Plan(
        run=run,
        choice=parent.verdict.choice,
        reruns=reruns,
        calls=sum(rerun.calls for rerun in reruns),
        cost=costs.total(rerun.cost for rerun in reruns),
        most_calls=sum(rerun.most_calls for rerun in reruns),
        most_cost=costs.total(rerun.most_cost for rerun in reruns),
        limit=limit,
        at_once=at_once,
        resumed=resumed,
    )


def begin(engine: Engine, plan: Plan) -> list[str]:
    """The reruns' ids, ready to be driven. Those of an unfinished test are taken up where they stopped."""
    costs.check_limit(plan.cost, plan.limit)
    children = []
    for rerun in plan.reruns:
        children.append(engine.start(rerun.spec, rerun.inherited, key=rerun.key))
        engine.resume(children[-1], ev.Resumed(setup=rerun.spec.setup, driver=rerun.spec.driver))
    return children
