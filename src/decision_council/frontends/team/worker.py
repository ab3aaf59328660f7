"""A worker's life: take calls until told to stop, then finish those in hand."""

import asyncio
import signal
from contextlib import aclosing, closing
from datetime import timedelta
from importlib.metadata import version

from temporalio.worker import PollerBehaviorSimpleMaximum, UnsandboxedWorkflowRunner, Worker

from decision_council.engine import Engine
from decision_council.frontends.team import services
from decision_council.frontends.team.activities import HEARTBEAT_SECONDS, Activities
from decision_council.frontends.team.logs import note
from decision_council.frontends.team.spans import Spans
from decision_council.frontends.team.temporal import Temporal
from decision_council.frontends.team.workflow import Council
from decision_council.models.router import Router

GRACE = timedelta(minutes=10)


async def work_until(stop: asyncio.Event, engine: Engine, router: Router, calls: int) -> None:
    temporal = Temporal(*services(engine))
    with closing(Spans()) as spans:
        doing = Activities(engine, router, spans)
        worker = Worker(
            await temporal.check(),
            task_queue=temporal.queue,
            # Without one the SDK hashes every loaded module, which can block the loop for seconds.
            build_id=version("decision-council"),
            workflows=[Council],
            activities=[doing.work, doing.perform, doing.report],
            # The sandbox would import the package anew for every run, to guard a workflow that does no I/O.
            workflow_runner=UnsandboxedWorkflowRunner(),
            max_concurrent_activities=calls,
            # Each poll that a frozen worker leaves open can swallow one more task until that times out.
            activity_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
            workflow_task_poller_behavior=PollerBehaviorSimpleMaximum(2),
            # Otherwise the worker that has a run's workflow would take most of its calls too.
            disable_eager_activity_execution=True,
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=3),
            max_heartbeat_throttle_interval=timedelta(seconds=2 * HEARTBEAT_SECONDS),
            graceful_shutdown_timeout=GRACE,
        )
        publishing = asyncio.create_task(doing.drafts.publish())
        try:
            async with worker:
                note("worker ready", queue=temporal.queue, calls=calls)
                await stop.wait()
                note("worker stopping", calls=len(doing.calls))
        finally:
            await asyncio.gather(*doing.calls.values(), return_exceptions=True)
            publishing.cancel()
            await doing.drafts.flush()


async def serve(engine: Engine, calls: int) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def stopping(number: int, _: object) -> None:
        # A second signal ends the process at once.
        signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(stop.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stopping)
    async with aclosing(Router()) as router:
        await work_until(stop, engine, router, calls)
