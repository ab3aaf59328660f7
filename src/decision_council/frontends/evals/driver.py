"""Takes an evaluation's runs to their end, within one budget, and tells a bad reply from a dead provider."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf
from time import monotonic

from decision_council.engine import Engine
from decision_council.models.router import Router
from decision_council.protocol.events import Event, Resumed
from decision_council.protocol.planner import Work, plan
from decision_council.protocol.record import Record, Task
from decision_council.protocol.spec import Spec
from decision_council.protocol.text import dollars
from decision_council.runner import Caller, budget, policy, work


class Halt(Exception):
    """The evaluation stops here, and the item under way is not scored."""


class Outage(Halt):
    pass


def _lost(record: Record) -> list[Task]:
    """Calls given up for any reason but the model's own replies being unusable."""

    def unusable(task: Task) -> bool:
        failures = Counter(attempt.failure for attempt in task.attempts)
        return any(failures[kind] >= policy.ALLOWED[kind] for kind in ("refused", "length"))

    return [task for task in record.tasks() if task.gave_up and not task.accepted and not unusable(task)]


@dataclass
class Driver:
    """Runs are taken one at a time and always in the same order, so `paid` covers all before the current one."""

    engine: Engine
    router: Router | None = None
    """Without one, it only reads back what has finished."""
    deadline: float = inf
    notify: Callable[[str], None] = lambda _: None
    paid: dict[str, float] = field(default_factory=dict)

    async def finish(self, key: str, spec: Spec, inherited: Sequence[Event] = ()) -> Record:
        run = self.engine.start(spec, inherited, key=key)
        try:
            record = self.engine.record(run)
            if record.stopped or _lost(record) or isinstance(plan(record)[0], Work):
                await self._drive(key, run, spec)
        finally:
            record = self.engine.record(run)
            self.paid[run] = budget.committed(record)
        return record

    def _check_time(self) -> None:
        if monotonic() >= self.deadline:
            raise Halt("The time allowed ran out.")

    async def _drive(self, key: str, run: str, spec: Spec) -> None:
        if self.router is None:
            raise Halt("It was interrupted.")
        self._check_time()
        self.notify(key)
        engine, limit = self.engine, spec.setup.limit
        left = max(limit - sum(self.paid.values()), 0)
        how = Resumed(setup=spec.setup.with_changes(max_cost=left), driver=spec.driver)
        while lost := _lost(engine.record(run)):
            engine.replace(run, lost[0].call.id, "The provider failed.", how)
        engine.resume(run, how)
        caller = Caller(engine, self.router, run)
        # In batches, so that the clock can stop a long round without dropping a call that is being paid for.
        width = 1 if spec.setup.small else spec.setup.concurrency
        while calls := work(engine, run):
            self._check_time()
            for outcome in await asyncio.gather(*map(caller.settle, calls[:width]), return_exceptions=True):
                if isinstance(outcome, BaseException):
                    raise outcome
            if lost := _lost(engine.record(run)):
                raise Outage(f"The provider failed, which is not scored: {lost[0].gave_up}")
        if engine.record(run).stopped:
            raise Halt(f"The next calls would pass the --max-cost of {dollars(limit)}.")
