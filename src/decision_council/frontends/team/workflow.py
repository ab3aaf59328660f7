"""The workflow. It knows only ids: what to do next is always read from the journal.

Running workflows are replayed against this code, so guard any change to its steps with `workflow.patched`.
"""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

# A worker that goes silent with its connection open costs this twice: its last poll takes the retry too.
HEARTBEAT_TIMEOUT = timedelta(seconds=10)
_RETRY = RetryPolicy(maximum_interval=timedelta(seconds=5))


def _start(name: str, *arguments: object) -> "workflow.ActivityHandle[Any]":
    return workflow.start_activity(
        name,
        args=arguments,
        # A call keeps its own time limits. Temporal is here to notice a lost worker.
        start_to_close_timeout=timedelta(days=1),
        heartbeat_timeout=HEARTBEAT_TIMEOUT,
        retry_policy=_RETRY,
        # So that a resumed call never starts beside its cancelled self.
        cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    )


@workflow.defn(name="council")
class Council:
    def __init__(self) -> None:
        self._woken = True

    @workflow.signal
    def wake(self) -> None:
        """The journal has changed: a cancel, a resume, an answer."""
        self._woken = True

    @workflow.run
    async def run(self, run: str) -> None:
        # Temporal lets no workflow end past an unseen signal, so a wake-up either lands here or starts a new one.
        while self._woken:
            await self._advance(run)
            await _start("report", run, workflow.info().workflow_start_time.timestamp())

    async def _advance(self, run: str) -> None:
        flying: dict[str, workflow.ActivityHandle[Any]] = {}
        while True:
            self._woken = False
            for call in [call for call, handle in flying.items() if handle.done()]:
                # A call that was cancelled ends in an error, which asyncio would log if nobody took it.
                with suppress(ActivityError, asyncio.CancelledError):
                    flying.pop(call).result()
            wanted = await _start("work", run)
            for call, handle in flying.items():
                if call not in wanted:
                    handle.cancel()
            flying |= {call: _start("perform", run, call) for call in wanted if call not in flying}
            if not (flying or self._woken):
                return
            handles = list(flying.values())
            await workflow.wait_condition(lambda: self._woken or all(each.done() for each in handles))  # noqa: B023
