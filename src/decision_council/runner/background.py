"""Runs that outlive the request that started them."""

import asyncio
import logging
from contextlib import ExitStack
from typing import Protocol

from decision_council.engine import Engine
from decision_council.errors import Conflict, CouncilError
from decision_council.models.router import Router, prepared
from decision_council.protocol.events import Resumed
from decision_council.runner import advance

log = logging.getLogger("decision_council")


class Dispatch(Protocol):
    """Where a server sends its runs: to tasks of its own, or to a team's workers."""

    async def launch(self, run: str) -> None:
        """Sees that the run is carried on. Harmless if it already is, or has nothing to do."""

    async def cancel(self, run: str) -> None: ...

    async def drafts(self, run: str) -> dict[str, str]:
        """The raw text so far of each call in flight."""

    async def recover(self) -> None:
        """Carries on whatever a restart interrupted."""

    async def check(self) -> None:
        """Raises StorageError, naming the service, when runs cannot be taken."""

    async def aclose(self) -> None: ...


class Background:
    """Drives runs as tasks on the current event loop."""

    def __init__(self, engine: Engine, router: Router | None = None) -> None:
        self.engine, self.router = engine, router or Router()
        self.tasks: dict[str, asyncio.Task[None]] = {}
        self._drafts: dict[str, dict[str, str]] = {}
        self._again: set[str] = set()

    async def launch(self, run: str) -> None:
        if run in self.tasks:
            # Its task may be past its last look at the journal.
            self._again.add(run)
            return
        # Held before returning, so that the run never looks abandoned to whoever asked for it.
        held = ExitStack()
        held.enter_context(self.engine.journal.hold(run))
        self._drafts[run] = {}
        self.tasks[run] = asyncio.create_task(self._drive(run))
        self.tasks[run].add_done_callback(lambda task: self._ended(run, task, held))

    def _ended(self, run: str, task: "asyncio.Task[None]", held: ExitStack) -> None:
        if run in self._again and not task.cancelled():
            self.tasks[run] = asyncio.create_task(self._drive(run))
            self.tasks[run].add_done_callback(lambda task: self._ended(run, task, held))
        else:
            held.close()
            del self.tasks[run], self._drafts[run]
        self._again.discard(run)

    async def _drive(self, run: str) -> None:
        try:
            spec = (await asyncio.to_thread(self.engine.record, run)).spec
            if (setup := await asyncio.to_thread(prepared, spec.setup, log.info)) != spec.setup:
                await asyncio.to_thread(self.engine.resume, run, Resumed(setup=setup, driver=spec.driver))
            await advance(self.engine, self.router, run, self._drafts[run].__setitem__)
        except CouncilError as error:
            await asyncio.to_thread(self.engine.stop, run, str(error))

    async def cancel(self, run: str) -> None:
        await asyncio.to_thread(self.engine.stop, run, "It was cancelled.")
        if task := self.tasks.get(run):
            task.cancel()
            await asyncio.wait([task])

    async def drafts(self, run: str) -> dict[str, str]:
        return dict(self._drafts.get(run, {}))

    async def recover(self) -> None:
        for card in await asyncio.to_thread(self.engine.journal.summaries, status="running", unlisted=True):
            if card.driver == "server" and not self.engine.journal.held(card.run):
                try:
                    await self.launch(card.run)
                except Conflict:
                    log.info("Another server took run %s.", card.run)

    async def check(self) -> None:
        await asyncio.to_thread(self.engine.journal.summaries, limit=1)

    async def aclose(self) -> None:
        """Leaves unfinished runs as they are, for `recover` or `resume`."""
        tasks = list(self.tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.router.aclose()
