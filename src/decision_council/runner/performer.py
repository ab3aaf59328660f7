"""Performs the calls of one run: retries, fall-over, and a second attempt beside a stall."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from decision_council.engine import Engine
from decision_council.errors import InputError
from decision_council.inputs.research import SearchError
from decision_council.models import names
from decision_council.models.router import Router
from decision_council.models.seam import Request
from decision_council.protocol.events import Attempt
from decision_council.protocol.record import Record, Task
from decision_council.protocol.roles import ROLES
from decision_council.protocol.seating import candidates
from decision_council.protocol.spec import Setup
from decision_council.runner import policy, tools
from decision_council.runner.flight import Flight
from decision_council.runner.lane import Lane

OnText = Callable[[str, str], None]
"""Gets a call's id and its raw text so far."""

# Reading a stream costs CPU for every chunk, so a crowded process takes further replies whole.
MOST_STREAMS = 24
_streams: set["asyncio.Task[Attempt]"] = set()


class Performer:
    def __init__(
        self, engine: Engine, router: Router, run: str, setup: Setup, on_text: OnText | None = None
    ) -> None:
        self.engine, self.router, self.run, self.setup, self.on_text = engine, router, run, setup, on_text
        room = asyncio.Semaphore(setup.concurrency)
        self._lanes: defaultdict[str, Lane] = defaultdict(lambda: Lane(room))
        # One at a time keeps the built-in model's prefix cache, and keeps queueing out of its timeout.
        self._built_in = Lane(asyncio.Semaphore(1))
        self._doubled: set[str] = set()
        self.sent = asyncio.Event()
        """Set once a call is on its way."""

    async def _record(self) -> Record:
        return await asyncio.to_thread(self.engine.record, self.run)

    async def _keep(self, attempt: Attempt) -> None:
        # Shielded: a reply that has been paid for is written even as the run is being cancelled.
        await asyncio.shield(asyncio.to_thread(self.engine.submit, self.run, attempt))

    async def perform(self, call: str) -> None:
        """Returns once the call is settled or the run is stopped. A settled call costs nothing."""
        found = ""
        while (task := (record := await self._record()).task(call)).open and not record.stopped:
            plan = policy.next_try(record, task)
            if isinstance(plan, str):
                await asyncio.to_thread(self.engine.give_up, self.run, call, plan)
                return
            if (task.attempts or plan.model != candidates(record, task.call.role, task.call.slot)[0]) and (
                reason := policy.over_budget(record)
            ):
                await asyncio.to_thread(self.engine.stop, self.run, reason)
                return
            borrowed = bool(task.call.queries) and not names.has_search(plan.model)
            try:
                await self.router.load(self.setup, plan.model)
                found = found or (await tools.search_note(self.setup, task.call) if borrowed else "")
            except (InputError, SearchError) as error:
                await asyncio.to_thread(self.engine.give_up, self.run, call, str(error))
                return
            await asyncio.sleep(plan.delay)
            await self._race(record, task, plan, found * borrowed + plan.addition)

    def _launch(
        self, record: Record, task: Task, plan: policy.Try, addition: str, second: bool
    ) -> tuple["asyncio.Task[Attempt]", Flight]:
        call = task.call
        request = Request(
            model=plan.model,
            role=call.role,
            shared=task.shared,
            rest=call.text + addition,
            schema=call.reply_schema,
            native_schema=plan.native_schema,
            max_tokens=plan.max_tokens,
            effort=self.setup.effort if ROLES[call.role].model == "chair" else None,
            search=bool(call.queries) and names.has_search(plan.model),
        )
        watch: Callable[[str], None] | None = partial(self.on_text, call.id) if self.on_text else None
        if policy.may_double(record, task, plan.model) and len(_streams) < MOST_STREAMS:
            # Only a stream tells a stalled call from a long one.
            watch = watch or (lambda _: None)
        lane = self._built_in if names.is_local(plan.model) else self._lanes[plan.model]
        flight = Flight(call, request, addition, second=second)
        ask = partial(self.router.ask, self.setup)
        running = asyncio.create_task(flight.fly(ask, lane, plan.timeout, watch))
        self.sent.set()
        if watch:
            _streams.add(running)
            running.add_done_callback(_streams.discard)
        return running, flight

    async def _stalled(self, task: Task, flight: Flight) -> bool:
        if flight.silence < policy.LEAST_SILENCE or task.call.id in self._doubled:
            return False
        record, model = await self._record(), flight.request.model
        used = self._doubled | {attempt.call for attempt in record.attempts if attempt.second}
        allowed = policy.may_double(record, task, model) and len(used) < self.setup.second_attempts
        return (
            allowed
            and policy.stalled(record, task, model, flight.silence)
            and not policy.over_budget(record, task)
        )

    async def _race(self, record: Record, task: Task, plan: policy.Try, addition: str) -> None:
        flying = dict([self._launch(record, task, plan, addition, second=False)])
        (first,) = flying.values()
        try:
            while flying:
                patience = max(policy.LEAST_SILENCE - first.silence, policy.LEAST_SILENCE / 20)
                done, _ = await asyncio.wait(flying, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
                if not done:
                    # It may have landed while the journal was being read.
                    if await self._stalled(task, first) and not any(each.done() for each in flying):
                        self._doubled.add(task.call.id)
                        flying.update([self._launch(record, task, plan, addition, second=True)])
                    continue
                del flying[landed := done.pop()]
                attempt = await tools.complete(self.engine.journal, record, task.call, landed.result())
                await self._keep(attempt)
                if attempt.outcome == "accepted":
                    return await self._drop(flying, attempt)
        finally:
            for running in flying:
                running.cancel()

    async def _drop(self, flying: dict["asyncio.Task[Attempt]", Flight], winner: Attempt) -> None:
        """A vendor may bill the loser in full and never say so, so it is charged as the winner was."""
        for running, flight in flying.items():
            if not running.cancel():
                await self._keep(running.result())
            elif flight.heard is not None:
                error = "Dropped when the other attempt finished first."
                await self._keep(
                    flight.attempt(outcome="unused", error=error, usage=winner.usage, estimated=True)
                )
