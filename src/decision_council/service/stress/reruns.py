"""Prices a stress test and starts its reruns, each an unlisted run of its own."""

from dataclasses import dataclass, replace

from decision_council.engine import Engine
from decision_council.errors import InputError
from decision_council.protocol import events as ev
from decision_council.protocol import panel
from decision_council.protocol.record import Record
from decision_council.protocol.spec import Driver, Setup, Spec
from decision_council.service import costs, followups
from decision_council.service.stress.changes import changes, check


@dataclass(frozen=True)
class Rerun:
    change: str
    key: str
    spec: Spec
    inherited: list[ev.Event]
    estimate: costs.Estimate
    """Of what is still to come."""


@dataclass(frozen=True)
class Plan:
    run: str
    choice: str
    """The verdict's."""
    reruns: list[Rerun]
    estimate: costs.Estimate
    """Of the whole test, which has one limit."""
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


def complete(record: Record) -> bool:
    return record.stress is not None and not failed(record.stress)


def at_once(record: Record, setup: Setup) -> int:
    """How many reruns may be driven together within the limit on calls in flight."""
    return 1 if setup.small else max(setup.concurrency // len(panel.answers(record)), 1)


def _share_out(reruns: list[Rerun], whole: costs.Estimate) -> list[Rerun]:
    """Each rerun gets what it needs and a part of the rest as its own limit, so the whole holds on any worker."""
    spare, shared = max(whole.limit - whole.spent - whole.needs, 0), []
    for rerun in reruns:
        own = rerun.estimate
        part = own.needs + spare * own.most_calls / (whole.most_calls or 1)
        setup = rerun.spec.setup.with_changes(max_cost=own.spent + part)
        shared.append(replace(rerun, spec=rerun.spec.with_changes(setup=setup)))
    return shared


def plan(engine: Engine, run: str, setup: Setup | None = None, driver: Driver = "process") -> Plan:
    """Sends and writes nothing. Without `setup`, the run's own is used."""
    record = engine.record(run)
    parent, setup = followups.parent_of(engine, run, "stress", ""), setup or record.spec.setup
    check(record)
    if not setup.models:
        raise InputError(
            "An outside agent performed this run, so it has no models of its own. Name one with --model."
        )
    setup = setup.with_changes(concurrency=setup.concurrency // at_once(record, setup))
    base = followups.child(record, parent).with_changes(
        setup=setup, driver=driver, listed=False, depth=panel.depth(record), one_context=False
    )
    reruns, resumed = [], False
    for name, fields, inherited in changes(record):
        spec = base.with_changes(**fields, parent=parent.with_changes(text=name))
        ahead = costs.unstarted(spec, inherited)
        if earlier := begun(engine, record, name):
            resumed = True
            ahead = Record(earlier, [*engine.record(earlier).events, ev.Resumed(setup=setup, driver=driver)])
        reruns.append(Rerun(name, key(record, name), spec, inherited, costs.remaining(ahead)))
    whole = costs.combined(base, [rerun.estimate for rerun in reruns])
    return Plan(run, parent.verdict.choice, _share_out(reruns, whole), whole, resumed)


def begin(engine: Engine, plan: Plan) -> list[str]:
    """The reruns' ids, ready to be driven. Those of an unfinished test are taken up where they stopped."""
    plan.estimate.check()
    children = []
    for rerun in plan.reruns:
        children.append(engine.start(rerun.spec, rerun.inherited, key=rerun.key))
        engine.resume(children[-1], ev.Resumed(setup=rerun.spec.setup, driver=rerun.spec.driver))
    return children
