"""For a server: work that outlives the request that asked for it. It is limited, and safe to ask for twice."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress

from decision_council.engine.journal.summary import Summary
from decision_council.errors import Conflict, CouncilError, InputError
from decision_council.runner.background import Dispatch
from decision_council.service import stress
from decision_council.service.core import Proposal, Service
from decision_council.service.requests import Models

log = logging.getLogger("decision_council")
POLL_SECONDS = 0.2


class Busy(InputError):
    """The owner has as many runs under way as the server allows."""


def _counted_as(card: Summary) -> str:
    """A stress test's reruns count as the run that they test."""
    return card.parent if card.parent and card.follow_up == "stress" else card.run


class Scheduler:
    def __init__(self, service: Service, dispatch: Dispatch, max_runs: int | None = None) -> None:
        self.service, self.engine, self.dispatch, self.max_runs = service, service.engine, dispatch, max_runs
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.tests: dict[str, asyncio.Task[None]] = {}
        self._savers: dict[str, asyncio.Task[None]] = {}

    def _running(self, owner: str | None) -> list[Summary]:
        return self.engine.journal.summaries(owner=owner, status="running", unlisted=True)

    def _driven(self, owner: str) -> list[Summary]:
        held = self.engine.journal.held
        return [card for card in self._running(owner) if card.driver == "workers" or held(card.run)]

    def under_way(self, owner: str) -> set[str]:
        """The runs that are being driven or stress-tested."""
        return set(map(_counted_as, self._driven(owner)))

    def testing(self, run: str, owner: str) -> bool:
        return run in self.tests or any(_counted_as(card) == run != card.run for card in self._driven(owner))

    def _start(self, proposal: Proposal, owner: str) -> str:
        if self.max_runs and proposal.spends and len(self.under_way(owner) - {proposal.run}) >= self.max_runs:
            raise Busy(
                f"The limit of {self.max_runs} running at once is reached. Wait for one, or cancel it."
            )
        return self.service.start(proposal)

    async def start(self, propose: Callable[[], Proposal], owner: str = "") -> str:
        """`propose` is called in the owner's turn, so that a burst cannot slip under a limit together."""
        await self.dispatch.check()
        async with self._turns[owner]:
            run = await asyncio.to_thread(lambda: self._start(propose(), owner))
            await self._launch(run)
        return run

    async def _launch(self, run: str) -> None:
        spec = (await asyncio.to_thread(self.engine.record, run)).spec
        if spec.driver == "agent":
            return
        with suppress(Conflict):  # another process drives it, and will see what was journalled
            await self.dispatch.launch(run)
        if spec.save and spec.driver != "workers":  # a worker saves the runs that it ends
            self._keep(self._savers, run, self._save(run))

    def _keep(
        self, tasks: dict[str, asyncio.Task[None]], run: str, work: Coroutine[None, None, None]
    ) -> None:
        def ended(task: asyncio.Task[None]) -> None:
            if tasks.get(run) is task:
                del tasks[run]
            if not task.cancelled() and (error := task.exception()):
                cause = str(error) if isinstance(error, CouncilError) else type(error).__name__
                log.warning("Run %s was not concluded: %s", run, cause)

        tasks[run] = asyncio.create_task(work)
        tasks[run].add_done_callback(ended)

    async def _ended(self, run: str) -> None:
        while (await asyncio.to_thread(self.engine.result, run)).status == "running":
            await asyncio.sleep(POLL_SECONDS)

    async def _save(self, run: str) -> None:
        await self._ended(run)
        await asyncio.to_thread(self.service.finish, run)

    async def stress(self, run: str, owner: str = "", models: Models | None = None) -> None:
        """A verdict is tested once, so asking again pays only for reruns that failed."""

        def begin() -> list[str]:
            if self.testing(run, owner) or stress.complete(self.engine.record(run)):
                return []
            self._start(self.service.stress(run, models), owner)
            return stress.under_way(self.engine, run)

        await self.dispatch.check()
        async with self._turns[owner]:
            if reruns := await asyncio.to_thread(begin):
                # Within the turn, so that the owner's next request counts this one.
                await self._launch(reruns[0])
                self._keep(self.tests, run, self._test(run))

    async def _test(self, run: str) -> None:
        async def drive(rerun: str) -> None:
            await self._launch(rerun)
            await self._ended(rerun)

        await stress.see_through(self.engine, run, drive)

    async def cancel(self, run: str, owner: str = "") -> None:
        """Stops the run, or its stress test. What has returned is kept."""
        cards = await asyncio.to_thread(self._running, owner)
        # Last first, so that no rerun waiting its turn starts as the one before it stops.
        for each in [*(card.run for card in cards if _counted_as(card) == run != card.run), run]:
            await self.dispatch.cancel(each)

    async def recover(self) -> None:
        """Carries on whatever a restart interrupted."""
        cards = [c for c in await asyncio.to_thread(self._running, None) if c.driver == self.service.driver]
        for run in {_counted_as(card) for card in cards if card.follow_up == "stress"} - self.tests.keys():
            if await asyncio.to_thread(stress.under_way, self.engine, run):
                self._keep(self.tests, run, self._test(run))
        await self.dispatch.recover()
        for card in cards:
            if card.driver == "server" and card.follow_up != "stress":
                self._keep(self._savers, card.run, self._save(card.run))

    async def aclose(self) -> None:
        tasks = [*self.tests.values(), *self._savers.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.dispatch.aclose()
