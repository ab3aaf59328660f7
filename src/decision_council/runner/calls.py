"""Makes the calls of one run: retries, stand-ins, and a second attempt beside one that has stalled."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from decision_council.engine import Engine, now
from decision_council.errors import InputError, NotFound, StorageError
from decision_council.inputs.research import SearchError
from decision_council.models.router import Router
from decision_council.models.seam import Request
from decision_council.protocol.events import Attempt, Event, GaveUp, Reserved, Stopped
from decision_council.protocol.record import Record, Task
from decision_council.protocol.roles import ROLES
from decision_council.runner import budget, policy, tools
from decision_council.runner.exchange import Exchange
from decision_council.runner.throttle import Throttle

T = TypeVar("T")
OnText = Callable[[str, str], None]
"""Gets a call's id and its raw text so far."""

BUDGET_POLL_SECONDS = 0.1
# Reading a stream costs CPU for every chunk, so a crowded process takes further short replies whole.
MOST_STREAMS = 24
_streams: set[Exchange] = set()
# Shared by all the runs of a router, since a server's queue does not care whose call is ahead.
_server_queues: WeakValueDictionary[tuple[Router, str], asyncio.Lock] = WeakValueDictionary()


async def _to_the_end(step: Coroutine[Any, Any, T]) -> T:
    """Finishes a step even if cancelled meanwhile, and only then lets the cancellation through."""
    task = asyncio.create_task(step)
    cancelled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    result = task.result()
    if cancelled:
        raise cancelled
    return result


class Caller:
    def __init__(self, engine: Engine, router: Router, run: str, on_text: OnText | None = None) -> None:
        self.engine, self.router, self.run, self.on_text = engine, router, run, on_text
        self.sent = asyncio.Event()
        """Set once a call is on its way."""
        self._slots: asyncio.Semaphore | None = None
        self._throttles: defaultdict[str, Throttle] = defaultdict(Throttle)
        self._doubled: set[str] = set()

    async def record(self) -> Record:
        return await asyncio.to_thread(self.engine.record, self.run)

    async def submit(self, attempt: Attempt) -> None:
        await asyncio.to_thread(self.engine.submit, self.run, attempt)

    async def settle(self, call: str) -> None:
        """Returns once the call is answered or given up, or the run is stopped. A settled call costs nothing."""
        record = await self._charge_lost(call)
        found = ""
        while (task := record.task(call)).open and not record.stopped:
            setup, plan = record.spec.setup, policy.next_try(record, task)
            if isinstance(plan, str):
                await self._give_up(call, plan)
                return
            addition = plan.addition
            try:
                await self.router.load(setup, plan.model)
                if task.call.queries and not plan.own_search:
                    found = found or await tools.search_note(setup, task.call)
                    addition = found + addition
            except (InputError, SearchError) as error:
                await self._give_up(call, str(error))
                return
            await asyncio.sleep(plan.delay)
            await self._race(record, task, plan, addition)
            record = await self.record()

    async def _give_up(self, call: str, reason: str) -> None:
        await asyncio.to_thread(self.engine.give_up, self.run, call, reason)

    async def _charge_lost(self, call: str) -> Record:
        """Only one caller has a call at a time, so a reservation that it finds open died with its process."""
        record = await self.record()
        lost = [each for each in budget.unsettled(record) if each.call == call]
        for each in lost:
            await self.submit(
                Attempt(
                    call=call,
                    at=now(),
                    outcome="unused",
                    error="Lost when the process that sent it ended.",
                    model=each.model,
                    usage=each.likely,
                    estimated=True,
                    reservation=each.id,
                )
            )
        return await self.record() if lost else record

    async def _request(self, record: Record, task: Task, plan: policy.Try, addition: str) -> Request:
        call = task.call
        pictures = [
            each.model_copy(update={"data": await asyncio.to_thread(self.engine.journal.blob, each.digest)})
            for each in call.pictures
        ]
        # Nothing is marked for a vendor's cache. A round's calls leave together, so none could read another's
        # write, and a later round has another schema, which at Anthropic voids the cache.
        return Request(
            model=plan.model,
            role=call.role,
            shared=task.shared,
            rest=call.text + addition,
            schema=call.reply_schema,
            native_schema=plan.native_schema,
            max_tokens=plan.max_tokens,
            effort=record.spec.setup.effort if ROLES[call.role].model == "chair" else None,
            search=plan.own_search,
            pictures=tuple(pictures),
            attached=bool(record.spec.attachments),
        )

    async def _race(self, record: Record, task: Task, plan: policy.Try, addition: str) -> None:
        """One attempt, and a second beside it if it stalls. The first good reply ends the other."""
        request = await self._request(record, task, plan, addition)
        first = Exchange(task.call, request, addition)
        running = {asyncio.create_task(self._attempt(record, first, plan.timeout))}
        try:
            while running:
                look_in = max(policy.LEAST_SILENCE - first.silence, policy.LEAST_SILENCE / 20)
                done, running = await asyncio.wait(running, timeout=look_in, return_when="FIRST_COMPLETED")
                if any(each.result() for each in done):
                    return
                # The first may have ended while the journal was being read.
                if not done and await self.stalled(first) and not any(each.done() for each in running):
                    self._doubled.add(task.call.id)
                    second = Exchange(task.call, request, addition, second=True)
                    running.add(asyncio.create_task(self._attempt(record, second, plan.timeout)))
        finally:
            for each in running:
                each.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def stalled(self, exchange: Exchange) -> bool:
        """Whether to start a second attempt beside this one."""
        if exchange.silence < policy.LEAST_SILENCE or exchange.call.id in self._doubled:
            return False
        record, model = await self.record(), exchange.request.model
        task = record.task(exchange.call.id)
        used = self._doubled | {attempt.call for attempt in record.attempts if attempt.second}
        return (
            task.open
            and len(used) < record.spec.setup.second_attempts
            and not policy.one_at_a_time(record, model)
            and policy.stalled(record, task, model, exchange.silence)
            and isinstance(budget.grant(record, task, exchange.request), budget.Grant)
        )

    async def _attempt(self, record: Record, exchange: Exchange, timeout: float) -> bool:
        """Takes a turn, reserves, sends, and keeps whatever comes of it. True for an accepted reply."""
        setup, model = record.spec.setup, exchange.request.model
        try:
            async with self._turn(record, model):
                if not await self._reserve(exchange):
                    return False
                self.sent.set()
                with self._stream(record, exchange) as on_text:
                    ask = partial(self.router.ask, setup)
                    attempt = await exchange.send(ask, self._throttles[model], timeout, on_text)
        except asyncio.CancelledError:
            if exchange.sent is not None or exchange.reservation:
                await _to_the_end(self._drop(exchange))
            raise
        await _to_the_end(self._keep(attempt))
        return attempt.outcome == "accepted"

    @asynccontextmanager
    async def _turn(self, record: Record, model: str) -> AsyncIterator[None]:
        setup = record.spec.setup
        self._slots = self._slots or asyncio.Semaphore(setup.concurrency)
        async with AsyncExitStack() as held:
            if policy.one_at_a_time(record, model):
                queue = _server_queues.setdefault(
                    (self.router, setup.traits_of(model).server), asyncio.Lock()
                )
                await held.enter_async_context(queue)
            await held.enter_async_context(self._slots)
            await self._throttles[model].wait()
            yield

    @contextmanager
    def _stream(self, record: Record, exchange: Exchange) -> Iterator[Callable[[str], None] | None]:
        """Who gets the text as it comes, or None to take the reply whole."""
        call = exchange.call
        # Only a stream tells a stalled call from a long one.
        may_be_long = (
            ROLES[call.role].model == "chair"
            or record.task(call.id).attempts
            or policy.one_at_a_time(record, exchange.request.model)
        )
        if not (self.on_text or may_be_long or len(_streams) < MOST_STREAMS):
            yield None
            return
        _streams.add(exchange)
        try:
            yield partial(self.on_text, call.id) if self.on_text else lambda _: None
        finally:
            _streams.discard(exchange)

    async def _reserve(self, exchange: Exchange) -> bool:
        """Fits the request to the run's limit, and journals its worst case. False if it is not to be sent."""
        while True:
            # To the end, or a cancellation could leave a reservation that nobody knows to release.
            answer = await _to_the_end(asyncio.to_thread(self._try_to_reserve, exchange))
            if exchange.second or not isinstance(answer, budget.Wait):
                return isinstance(answer, budget.Grant)
            await asyncio.sleep(BUDGET_POLL_SECONDS)

    def _try_to_reserve(self, exchange: Exchange) -> budget.Grant | budget.Wait | budget.Refusal | None:
        call, request, key = exchange.call.id, exchange.request, secrets.token_hex(6)
        answer: budget.Grant | budget.Wait | budget.Refusal | None = None

        # Decided inside the journal's compare-and-append, so two workers cannot both take the same money.
        def decide(record: Record) -> list[Event]:
            nonlocal answer
            task = record.task(call)
            answer = budget.grant(record, task, request) if task.open and not record.stopped else None
            if isinstance(answer, budget.Grant) and answer.cost is not None:
                likely = budget.likely_usage(request)
                return [Reserved(id=key, call=call, model=request.model, cost=answer.cost, likely=likely)]
            if isinstance(answer, budget.Refusal) and not exchange.second:
                reason = answer.reason
                return [Stopped(reason=reason) if answer.needed else GaveUp(call=call, reason=reason)]
            return []

        if decide(self.engine.record(self.run)):
            self.engine.change(self.run, decide)
        if isinstance(answer, budget.Grant):
            exchange.reservation = None if answer.cost is None else key
            exchange.request = replace(request, max_tokens=answer.max_tokens)
            if request.effort and answer.max_tokens < min(request.max_tokens, policy.CHAIR_ROOM // 2):
                # Reasoning comes out of the same room, and would leave none for the reply.
                exchange.request = replace(exchange.request, effort="low")
        return answer

    async def _keep(self, attempt: Attempt) -> None:
        try:
            attempt = await self.complete(attempt)
        except Exception:
            await self.submit(attempt.model_copy(update={"outcome": "unused"}))  # it was paid for
            raise
        await self.submit(attempt)

    async def complete(self, attempt: Attempt) -> Attempt:
        record = await self.record()
        task = record.task(attempt.call)
        if task.voided or task.accepted:
            return attempt
        return await tools.complete(self.engine.journal, record, task.call, attempt)

    async def _drop(self, exchange: Exchange) -> None:
        # If this cannot be written, the reservation stays open and is charged on resuming.
        with suppress(StorageError, NotFound):
            task = (await self.record()).task(exchange.call.id)
            if task.accepted and not task.voided:
                attempt = exchange.dropped("Dropped when the other attempt finished first.")
                if attempt.usage and task.accepted.usage:
                    attempt = attempt.model_copy(update={"usage": task.accepted.usage})
            elif task.voided:
                attempt = exchange.dropped(f"Dropped. {task.voided}")
            elif exchange.reservation:
                attempt = exchange.dropped("Dropped when the run was stopped.")
            else:
                return  # nothing was reserved, so there is nothing to settle
            await asyncio.to_thread(self.engine.submit, self.run, attempt)
