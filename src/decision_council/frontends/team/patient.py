"""A performer that sits out a journal's outage rather than drop what has been paid for."""

import asyncio
import logging
from itertools import count

from decision_council.errors import StorageError
from decision_council.frontends.team.logs import note
from decision_council.protocol.events import Attempt
from decision_council.protocol.record import Task
from decision_council.runner import Performer
from decision_council.runner.flight import Flight

RETRY_SECONDS = 0.25


class PatientPerformer(Performer):
    async def _keep(self, attempt: Attempt) -> None:
        writing = asyncio.create_task(self._write(attempt))
        try:
            await asyncio.shield(writing)
        except asyncio.CancelledError:
            # Whoever waits for the cancelled call, such as a worker shutting down, waits for this too.
            await asyncio.shield(writing)
            raise

    async def _write(self, attempt: Attempt) -> None:
        for failures in count():
            try:
                # Safe to repeat when a commit went through and only its acknowledgement was lost.
                await asyncio.to_thread(self.engine.submit, self.run, attempt)
                return
            except StorageError as error:
                if not failures:
                    note(
                        "reply held back", logging.WARNING, run=self.run, call=attempt.call, cause=str(error)
                    )
                await asyncio.sleep(RETRY_SECONDS)

    async def _stalled(self, task: Task, flight: Flight) -> bool:
        try:
            return await super()._stalled(task, flight)
        except StorageError:
            # Raising here would cancel the request in flight.
            return False
