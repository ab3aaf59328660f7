"""Stress tests that outlive the request that started them."""

import asyncio
import logging

from decision_council.errors import CouncilError
from decision_council.frontends.web.room import Room
from decision_council.service import stress

log = logging.getLogger("decision_council")
POLL_SECONDS = 0.2


class Trials:
    def __init__(self, room: Room) -> None:
        self.room, self.engine = room, room.engine
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def plan(self, run: str) -> stress.Plan:
        how = self.room.taking_over(run)
        return stress.plan(self.engine, run, setup=how.setup, driver=how.driver)

    def under_way(self, run: str, owner: str) -> bool:
        return run in self._tasks or any(
            counted == run != each for counted, each in self.room.under_way(owner)
        )

    def unfinished(self, run: str) -> bool:
        """A verdict is tested once, so asking again pays only for reruns that failed."""
        found = self.engine.record(run).stress
        return not found or bool(stress.failed(found))

    def _begin(self, run: str, owner: str) -> tuple[list[str], int] | None:
        if self.under_way(run, owner) or not self.unfinished(run):
            return None
        plan = self.plan(run)
        self.room.check_room(owner)
        return stress.begin(self.engine, plan), plan.at_once

    async def start(self, run: str, owner: str) -> None:
        async with self.room.turn(owner):
            if started := await asyncio.to_thread(self._begin, run, owner):
                # Within the turn, so that the owner's next request counts this one.
                await self.room.launch(started[0][0])
                self._watch(run, *started)

    def _watch(self, run: str, reruns: list[str], at_once: int) -> None:
        self._tasks[run] = asyncio.create_task(self._see_through(run, reruns, asyncio.Semaphore(at_once)))
        self._tasks[run].add_done_callback(lambda _: self._tasks.pop(run, None))

    async def _see_through(self, run: str, reruns: list[str], places: asyncio.Semaphore) -> None:
        async def drive(rerun: str) -> None:
            async with places:
                await self.room.launch(rerun)
                while (await asyncio.to_thread(self.engine.result, rerun)).status == "running":
                    await asyncio.sleep(POLL_SECONDS)

        try:
            await asyncio.gather(*map(drive, reruns))
            await asyncio.to_thread(stress.conclude, self.engine, run, reruns)
        except CouncilError as error:
            log.warning("The stress test of run %s was not concluded: %s", run, error)

    def _interrupted(self) -> dict[str, list[str]]:
        cards = self.engine.journal.summaries(status="running", unlisted=True)
        ours = [card for card in cards if card.follow_up == "stress" and card.driver == self.room.driver]
        parents = {card.parent for card in ours if card.parent} - self._tasks.keys()
        found = {run: stress.under_way(self.engine, run) for run in parents}
        return {run: reruns for run, reruns in found.items() if reruns}

    async def recover(self) -> None:
        for run, reruns in (await asyncio.to_thread(self._interrupted)).items():
            self._watch(run, reruns, len(reruns))

    async def aclose(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
