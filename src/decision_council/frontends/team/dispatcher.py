"""A server's side: runs go to Temporal, and the journal says which ones should be there."""

import asyncio
import logging
from datetime import timedelta

from decision_council.engine import Engine
from decision_council.engine.journal.postgres import PostgresJournal
from decision_council.errors import StorageError
from decision_council.frontends.team import drafts
from decision_council.frontends.team.logs import note
from decision_council.frontends.team.temporal import Temporal

SWEEP_SECONDS = 10.0


class Dispatcher:
    def __init__(self, engine: Engine, journal: PostgresJournal, address: str) -> None:
        self.engine, self.journal, self.temporal = engine, journal, Temporal(journal, address)
        self._sweeper: asyncio.Task[None] | None = None

    async def _wake(self, run: str) -> None:
        async with self.temporal.client() as client:
            queue = self.temporal.queue
            await client.start_workflow(
                "council",
                run,
                id=f"{queue}-{run}",
                task_queue=queue,
                start_signal="wake",
                task_timeout=timedelta(seconds=5),
            )

    async def launch(self, run: str) -> None:
        """Never fails: the run is in the journal, so it is accepted, and a sweep will hand it over."""
        try:
            await self._wake(run)
            note("run handed over", run=run)
        except StorageError as error:
            note("hand-over put off", logging.WARNING, run=run, cause=str(error))

    async def cancel(self, run: str) -> None:
        await asyncio.to_thread(self.engine.stop, run, "It was cancelled.")
        await self.launch(run)

    async def drafts(self, run: str) -> dict[str, str]:
        return await asyncio.to_thread(drafts.read, self.journal, run)

    async def recover(self) -> None:
        """Returns at once, and sweeps until `aclose`."""
        self._sweeper = self._sweeper or asyncio.create_task(self._keep_sweeping())

    async def sweep(self) -> None:
        cards = await asyncio.to_thread(self.journal.summaries, status="running", unlisted=True)
        if not (runs := [card.run for card in reversed(cards) if card.driver == "workers"]):
            return
        async with self.temporal.client(patience=30) as client:
            # This list may lag. That costs a needless wake-up, or a wait for the next sweep.
            query = f"TaskQueue = '{self.temporal.queue}' AND ExecutionStatus = 'Running'"
            known = {each.id.rpartition("-")[2] async for each in client.list_workflows(query)}
        for run in runs:
            if run not in known:
                await self._wake(run)
                note("run recovered", run=run)

    async def _keep_sweeping(self) -> None:
        while True:
            try:
                await self.sweep()
            except Exception as error:
                cause = str(error) if isinstance(error, StorageError) else type(error).__name__
                note("sweep failed", logging.WARNING, cause=cause)
            await asyncio.sleep(SWEEP_SECONDS)

    async def check(self) -> None:
        await asyncio.to_thread(self.journal.summaries, limit=1)
        await self.temporal.check()

    async def aclose(self) -> None:
        if self._sweeper:
            self._sweeper.cancel()
            await asyncio.wait([self._sweeper])
