"""The loop that takes a run to its end: ask which calls are open, make them all at once, repeat."""

import asyncio

from decision_council.engine import Engine
from decision_council.models.router import Router
from decision_council.protocol.planner import Work
from decision_council.runner.calls import Caller, OnText
from decision_council.runner.warmup import warm_up

__all__ = ["Caller", "OnText", "advance", "drive", "work"]

POLL_SECONDS = 0.25
"""How soon a call that was replaced, perhaps by another process, is noticed."""


def work(engine: Engine, run: str) -> list[str]:
    """The calls to make now. There are none once the run has ended, is stopped, or waits for its owner."""
    step = engine.next(run)
    return [task.call.id for task in step.tasks] if isinstance(step, Work) else []


async def drive(engine: Engine, router: Router, run: str, on_text: OnText | None = None) -> None:
    with engine.journal.hold(run):
        await advance(engine, router, run, on_text)


async def advance(engine: Engine, router: Router, run: str, on_text: OnText | None = None) -> None:
    """`drive`, for a caller that already holds the run."""
    caller = Caller(engine, router, run, on_text)
    warming = asyncio.create_task(warm_up((await caller.record()).spec, caller.sent))
    running: dict[str, asyncio.Task[None]] = {}
    try:
        while True:
            seen = len((await caller.record()).events)
            for call in await asyncio.to_thread(work, engine, run):
                if call not in running:
                    running[call] = asyncio.create_task(caller.settle(call))
            if not running:
                return
            await _wait_for_change(caller, running, seen)
            await _clear_finished(caller, running)
    finally:
        warming.cancel()
        for task in running.values():
            task.cancel()
        await asyncio.gather(*running.values(), return_exceptions=True)


async def _wait_for_change(caller: Caller, running: dict[str, asyncio.Task[None]], seen: int) -> None:
    """Until every call has ended, or the journal has grown past `seen` events."""
    while True:
        _, pending = await asyncio.wait(running.values(), timeout=POLL_SECONDS)
        if not pending or len((await caller.record()).events) > seen:
            return


async def _clear_finished(caller: Caller, running: dict[str, asyncio.Task[None]]) -> None:
    """Cancels the calls that no longer count, and forgets those that have ended."""
    record = await caller.record()
    for call, task in list(running.items()):
        if not task.done():
            if record.task(call).voided and not task.cancelling():
                task.cancel()
        elif not task.cancelled() and (error := task.exception()):
            # One call's trouble cancels no other: their replies are being paid for.
            await asyncio.wait(running.values())
            raise error
        else:
            del running[call]
