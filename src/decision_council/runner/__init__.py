"""The loop that takes a run to its end: ask what is next, perform it all at once, repeat."""

import asyncio

from decision_council.engine import Engine
from decision_council.models.router import Router
from decision_council.protocol.planner import Work
from decision_council.runner.performer import OnText, Performer
from decision_council.runner.policy import over_budget
from decision_council.runner.warmup import warm_up

__all__ = ["OnText", "Performer", "advance", "drive", "work"]


def work(engine: Engine, run: str) -> list[str]:
    """The calls to perform now. None once the run has ended, waits, or has reached its cost limit."""
    step = engine.next(run)
    if not isinstance(step, Work):
        return []
    if reason := over_budget(engine.record(run)):
        engine.stop(run, reason)
        return []
    return [task.call.id for task in step.tasks]


async def advance(engine: Engine, router: Router, run: str, on_text: OnText | None = None) -> None:
    """For a caller that already holds the run."""
    spec = (await asyncio.to_thread(engine.record, run)).spec
    performer = Performer(engine, router, run, spec.setup, on_text)
    warming = asyncio.create_task(warm_up(spec, performer.sent))
    try:
        while calls := await asyncio.to_thread(work, engine, run):
            # One call's trouble cancels no sibling: their replies are paid for.
            for outcome in await asyncio.gather(*map(performer.perform, calls), return_exceptions=True):
                if isinstance(outcome, BaseException):
                    raise outcome
    finally:
        warming.cancel()


async def drive(engine: Engine, router: Router, run: str, on_text: OnText | None = None) -> None:
    with engine.journal.hold(run):
        await advance(engine, router, run, on_text)
