"""What a worker does for the workflow. Ids go in and ids come out, in failures too."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial
from time import time
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from temporalio import activity
from temporalio.exceptions import ApplicationError

from decision_council import runner
from decision_council.engine import Engine
from decision_council.errors import CouncilError, NotFound, StorageError
from decision_council.frontends.team import drafts
from decision_council.frontends.team.logs import log, note
from decision_council.frontends.team.outages import WorkerCaller
from decision_council.frontends.team.spans import Facts, Spans
from decision_council.models.router import Router, prepared
from decision_council.protocol.events import Resumed
from decision_council.protocol.record import Record
from decision_council.protocol.spec import Setup
from decision_council.service import saving

T = TypeVar("T")
HEARTBEAT_SECONDS = 1.0
RETRY_PAUSE = 2.0


async def _beating(task: "asyncio.Task[T]") -> T:
    """Waits for a task, which outlives a cancellation of this wait."""
    while not (await asyncio.wait([task], timeout=HEARTBEAT_SECONDS))[0]:
        activity.heartbeat()
    if error := task.exception():
        # Temporal keeps a failure's message and its causes, so it gets the kind alone.
        raise ApplicationError(type(error).__name__)
    return task.result()


class Activities:
    def __init__(self, engine: Engine, router: Router, spans: Spans) -> None:
        self.engine, self.router, self.spans = engine, router, spans
        self.drafts = drafts.Publisher(engine.journal)
        self.calls: dict[drafts.Key, asyncio.Task[None]] = {}
        # A run's calls on this worker share what they learn of rate limits.
        self._callers: WeakValueDictionary[tuple[str, Setup], WorkerCaller] = WeakValueDictionary()

    async def _guarded(self, run: str, step: Coroutine[Any, Any, T]) -> T | None:
        """An outage is worth retrying. Any other fault would recur, perhaps at a cost, so it stops the run."""
        try:
            return await step
        except NotFound:
            note("run is gone", run=run)
        except StorageError as error:
            note("journal unavailable", logging.WARNING, run=run, cause=str(error))
            raise
        except Exception as error:
            log.exception("run stopped by a fault", extra={"facts": {"run": run}})
            fault = f"A worker failed with {type(error).__name__}. Its log says where."
            await asyncio.to_thread(
                self.engine.stop, run, str(error) if isinstance(error, CouncilError) else fault
            )
        return None

    def _ended(self, kind: str, began: float, facts: Facts, *, failed: bool) -> None:
        note(f"{kind} ended", logging.INFO, **facts, seconds=round(time() - began, 3))
        self.spans.ended(kind, str(activity.info().workflow_run_id), began, facts, failed=failed)

    def _work(self, run: str) -> list[str]:
        spec = self.engine.record(run).spec
        if spec.driver != "workers" or not (calls := runner.work(self.engine, run)):
            return []
        if (setup := prepared(spec.setup, log.info)) != spec.setup:
            # A download is long enough for a cancel, which must not be lifted.
            self.engine.change(
                run, lambda now: [] if now.stopped else [Resumed(setup=setup, driver="workers")]
            )
        return calls

    @activity.defn
    async def work(self, run: str) -> list[str]:
        return (
            await _beating(asyncio.create_task(self._guarded(run, asyncio.to_thread(self._work, run)))) or []
        )

    async def _claimed(self, run: str, call: str) -> Record | None:
        """Waits until the call is this worker's, or needs no worker."""
        # A retry may follow an outage, after which a worker that is still on the call needs a moment to say so.
        pause = RETRY_PAUSE if activity.info().attempt > 1 else 0
        while True:
            record = await asyncio.to_thread(self.engine.record, run)
            if record.spec.driver != "workers" or record.stopped or not record.task(call).open:
                return None
            await asyncio.sleep(pause)
            if await self.drafts.claim(run, call):
                return record
            pause = HEARTBEAT_SECONDS

    async def _perform(self, run: str, call: str) -> None:
        if not (record := await self._claimed(run, call)):
            return
        began, setup, before = time(), record.spec.setup, len(record.task(call).attempts)
        try:
            note("call started", run=run, call=call)
            fresh = WorkerCaller(self.engine, self.router, run, partial(self.drafts.hear, run))
            await self._callers.setdefault((run, setup), fresh).settle(call)
        finally:
            self.drafts.release(run, call)
        task = (await asyncio.to_thread(self.engine.record, run)).task(call)
        attempts = task.attempts[before:]
        used = attempts[-1].usage if attempts else None
        facts: Facts = {
            "run": run,
            "call": call,
            "role": task.call.role,
            "outcome": "accepted" if task.accepted else "failed" if task.gave_up else "stopped",
            "attempts": len(attempts),
            "model": attempts[-1].model if attempts else None,
            "input_tokens": used.input_tokens if used else None,
            "output_tokens": used.output_tokens if used else None,
        }
        self._ended("call", began, facts, failed=bool(task.gave_up))

    @activity.defn
    async def perform(self, run: str, call: str) -> None:
        if not (task := self.calls.get((run, call))):
            task = self.calls[run, call] = asyncio.create_task(self._guarded(run, self._perform(run, call)))
            task.add_done_callback(lambda _: self.calls.pop((run, call)))
        try:
            await _beating(task)
        except asyncio.CancelledError:
            # When Temporal has merely lost sight of this worker, the call goes on: it is being paid for.
            why = activity.cancellation_details()
            if why and (why.cancel_requested or why.worker_shutdown):
                task.cancel()
                while not (await asyncio.wait([task], timeout=HEARTBEAT_SECONDS))[0]:
                    activity.heartbeat()
            raise

    async def _report(self, run: str, began: float) -> None:
        with suppress(NotFound):
            await asyncio.to_thread(saving.conclude, self.engine, run)
        for card in await asyncio.to_thread(self.engine.journal.summaries, prefix=run, unlisted=True):
            self._ended("run", began, {"run": run, "status": card.status}, failed=card.status == "incomplete")

    @activity.defn
    async def report(self, run: str, began: float) -> None:
        await _beating(asyncio.create_task(self._report(run, began)))
