"""A worker sits out a journal's outage, and does not drop what has been paid for."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from decision_council.errors import StorageError
from decision_council.frontends.team.logs import note
from decision_council.protocol.events import Attempt
from decision_council.runner import Caller
from decision_council.runner.exchange import Exchange

T = TypeVar("T")
RETRY_SECONDS = 0.25


class WorkerCaller(Caller):
    async def complete(self, attempt: Attempt) -> Attempt:
        return await self._until_it_works(super().complete, attempt)

    async def submit(self, attempt: Attempt) -> None:
        # Safe to repeat when a commit went through and only its acknowledgement was lost.
        await self._until_it_works(super().submit, attempt)

    async def stalled(self, exchange: Exchange) -> bool:
        try:
            return await super().stalled(exchange)
        except StorageError:
            return False  # raising here would cancel the request in flight

    async def _until_it_works(self, step: Callable[[Attempt], Awaitable[T]], attempt: Attempt) -> T:
        told = False
        while True:
            try:
                return await step(attempt)
            except StorageError as error:
                if not told:
                    note(
                        "reply held back", logging.WARNING, run=self.run, call=attempt.call, cause=str(error)
                    )
                    told = True
                await asyncio.sleep(RETRY_SECONDS)
