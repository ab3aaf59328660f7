"""Workers inside the test's process, on real Postgres and Temporal."""

import asyncio
import logging
from contextlib import aclosing, asynccontextmanager
from datetime import timedelta

import pytest

from decision_council.engine import Engine, judge, now
from decision_council.engine.journal import open_journal
from decision_council.errors import StorageError
from decision_council.frontends import team
from decision_council.models.seam import ModelError
from decision_council.protocol.events import Attempt
from tests.fakes import Council, FakeRouter, scripted, spec
from tests.team.services import until

pytestmark = [pytest.mark.team, pytest.mark.anyio]
QUESTION = "Should we sell marmalade?"


class Gated(FakeRouter):
    """Advisors begin to write, and finish when the gate opens."""

    def __init__(self, script=None):
        super().__init__(script)
        self.gate, self.writing, self.sent = asyncio.Event(), 0, 0

    async def ask(self, setup, request):
        if request.role == "answer":
            self.sent += 1
            self.writing += 1
            request.on_text("So far\0")
            try:
                await self.gate.wait()
            finally:
                self.writing -= 1
        return await super().ask(setup, request)


@asynccontextmanager
async def working(router, workers=1):
    """Gives a server's dispatch."""
    from decision_council.frontends.team.worker import work_until

    stop = asyncio.Event()
    tasks = [
        asyncio.create_task(work_until(stop, Engine(open_journal()), router, 20)) for _ in range(workers)
    ]
    try:
        async with aclosing(team.dispatch(Engine(open_journal()))) as dispatch:
            yield dispatch
    finally:
        stop.set()
        getattr(router, "gate", stop).set()
        await asyncio.wait_for(asyncio.gather(*tasks), 30)


async def soon(condition):
    return await asyncio.to_thread(until, condition)


async def reaches(engine, run, status):
    await soon(lambda: engine.result(run).status == status)


async def only_advisors_are_out(engine, run, router):
    """The straight answer goes with them, and does not wait at the gate."""
    await soon(lambda: router.writing == 5 and engine.record(run).returned("straight"))


def start(engine, can_ask=False, **settings):
    return engine.start(spec(QUESTION, fields={"driver": "workers", "can_ask": can_ask}, **settings))


async def launched(engine, dispatch, **settings):
    await dispatch.launch(run := start(engine, **settings))
    return run


async def history(dispatch, run):
    """The bytes of the run's workflow, once it has ended."""
    handle = (await dispatch.temporal.check()).get_workflow_handle(f"{dispatch.temporal.queue}-{run}")
    await asyncio.wait_for(handle.result(), 30)
    return b"".join(event.SerializeToString() for event in (await handle.fetch_history()).events)


def paid_once(engine, run, router):
    record = engine.record(run)
    return len(router.requests) == len(record.attempts) == len(record.tasks())


async def test_workers_give_the_result_that_one_process_gives(engine):
    async with working(router := FakeRouter(), workers=2) as dispatch:
        run = await launched(engine, dispatch)
        await asyncio.gather(*(dispatch.launch(run) for _ in range(5)))
        stored = await history(dispatch, run)
        await dispatch.launch(run)
        await history(dispatch, run)
    result, alone = engine.result(run), (await asyncio.to_thread(Council, question=QUESTION)).result
    assert (result.status, result.verdict, result.usage.calls) == (
        "complete",
        alone.verdict,
        alone.usage.calls,
    )
    assert paid_once(engine, run, router)
    assert run.encode() in stored and b"marmalade" not in stored and b"price" not in stored


async def test_only_the_runner_retries_a_model(engine):
    def script(role, *_):
        return ModelError("transient", "No marmalade.") if role == "chair" else None

    async with working(router := FakeRouter(script)) as dispatch:
        run = await launched(engine, dispatch, depth="quick")
        assert b"marmalade" not in await history(dispatch, run)
    assert engine.result(run).status == "incomplete"
    assert len(router.prompts("chair")) == 3


async def test_a_fault_stops_the_run_and_its_text_goes_nowhere(engine, monkeypatch, caplog):
    from decision_council.frontends.team.logs import JsonLines

    faults = [ValueError(QUESTION), StorageError("Postgres cannot be used."), ValueError(QUESTION)]
    stops, real_stop = [KeyError(QUESTION)], Engine.stop

    def work(*_):
        raise faults.pop()

    def stop(*arguments):
        if stops:
            raise stops.pop()
        return real_stop(*arguments)

    monkeypatch.setattr("decision_council.runner.work", work)
    monkeypatch.setattr(Engine, "stop", stop)
    caplog.handler.setFormatter(JsonLines())
    async with working(FakeRouter()) as dispatch:
        stored = await history(dispatch, run := await launched(engine, dispatch))
    assert b"StorageError" in stored and b"marmalade" not in stored
    assert "KeyError" not in engine.result(run).blocker and "ValueError" in engine.result(run).blocker
    assert "ValueError" in caplog.text and "marmalade" not in caplog.text


async def test_a_clarifying_question_waits_for_its_answer(engine):
    def script(role, prompt, _):
        asked = {"question": "Which market?", "assumption": "The home market."}
        return {"clarifying_question": asked} if role == "frame" and "Peru" not in prompt else None

    async with working(FakeRouter(script)) as dispatch:
        run = await launched(engine, dispatch, can_ask=True, depth="quick")
        await reaches(engine, run, "waiting")
        engine.clarify(run, "Peru")
        await dispatch.launch(run)
        await reaches(engine, run, "complete")


async def test_a_wake_up_as_the_workflow_ends_is_not_lost(engine, monkeypatch):
    from decision_council.frontends.team.activities import Activities

    ending, woken = asyncio.Event(), asyncio.Event()

    async def report(*_):
        ending.set()
        await woken.wait()

    monkeypatch.setattr(Activities, "_report", report)
    engine.stop(run := start(engine, depth="quick"), "It was cancelled.")
    async with working(FakeRouter()) as dispatch:
        await dispatch.launch(run)
        await asyncio.wait_for(ending.wait(), 30)
        engine.resume(run)
        await dispatch.launch(run)
        woken.set()
        await reaches(engine, run, "complete")


async def test_any_server_shows_drafts_and_cancels_and_resumes(engine):
    async with working(router := Gated()) as dispatch:
        run, other = await launched(engine, dispatch), team.dispatch(engine)
        await only_advisors_are_out(engine, run, router)
        await soon(lambda: list(asyncio.run(other.drafts(run)).values()) == ["So far "] * 5)
        await other.cancel(run)
        await soon(lambda: not router.writing and not asyncio.run(other.drafts(run)))
        assert engine.result(run).blocker == "It was cancelled."
        router.gate.set()
        engine.resume(run)
        await dispatch.launch(run)
        await reaches(engine, run, "complete")
    assert paid_once(engine, run, router)


async def test_a_run_deleted_under_its_workers_ends_its_workflow(engine):
    async with working(router := Gated()) as dispatch:
        run = await launched(engine, dispatch)
        await only_advisors_are_out(engine, run, router)
        engine.stop(run, "It was cancelled.")
        engine.delete(run)
        router.gate.set()
        await history(dispatch, run)
    assert engine.history() == [] and not router.prompts("review")


async def test_a_call_replaced_in_flight_is_dropped_and_its_replacement_starts(engine):
    async with working(router := Gated()) as dispatch:
        run = await launched(engine, dispatch)
        await only_advisors_are_out(engine, run, router)
        old = engine.record(run).task("answer:executor").call.id
        engine.replace(run, old, "Too slow.")
        await dispatch.launch(run)
        await soon(lambda: router.sent == 6 and engine.record(run).task(old).attempts)
        assert router.writing == 5
        router.gate.set()
        await reaches(engine, run, "complete")
    (dropped,) = engine.record(run).task(old).attempts
    assert (dropped.outcome, dropped.estimated) == ("unused", True)


async def test_paid_replies_outlast_a_postgres_outage(engine, postgres, caplog, monkeypatch):
    monkeypatch.setattr("decision_council.runner.policy.LEAST_SILENCE", 0.2)
    async with working(router := Gated()) as dispatch:
        run = await launched(engine, dispatch)
        await only_advisors_are_out(engine, run, router)
        postgres.cut()
        try:
            with pytest.raises(StorageError, match=r"^Postgres"):
                await dispatch.check()
            await asyncio.sleep(0.5)  # the look for stalls meets the outage too
            router.gate.set()
            await soon(lambda: caplog.messages.count("reply held back") == 5)
        finally:
            postgres.up = True  # A worker that holds a reply never stops without it.
        await reaches(engine, run, "complete")
    assert router.sent == 5 and paid_once(engine, run, router)


async def test_a_commit_whose_acknowledgement_is_lost_counts_once(engine, postgres, monkeypatch, caplog):
    from decision_council.frontends.team.outages import WorkerCaller

    run, own = start(engine), Engine(open_journal())
    (task,), append = engine.next(run).tasks, own.journal.append
    text = scripted(None, task.prompt, task.call.reply_schema)

    def unheard(*arguments):
        postgres.lose_reply_to = b"COMMIT\0"
        return append(*arguments)

    monkeypatch.setattr(own.journal, "append", unheard)
    caller = WorkerCaller(own, FakeRouter(), run)
    for _ in ("in time", "late"):
        attempt = judge(task.call, Attempt(call=task.call.id, at=now(), text=text))
        await asyncio.wait_for(caller.submit(attempt), 10)
    assert caplog.messages.count("reply held back") == 2
    assert [each.outcome for each in engine.record(run).attempts] == ["accepted", "unused"]


async def test_a_run_accepted_while_temporal_is_down_is_swept_up(engine, temporal, monkeypatch, caplog):
    monkeypatch.setattr("decision_council.frontends.team.dispatcher.SWEEP_SECONDS", 0.2)
    temporal.cut()
    local = engine.start(spec())
    async with aclosing(team.dispatch(engine)) as dispatch:
        with pytest.raises(StorageError, match=r"^Temporal at 127"):
            await dispatch.check()
        await dispatch.recover()
        run = await launched(engine, dispatch, depth="quick")
        await soon(lambda: "sweep failed" in caplog.messages)
        temporal.up = True
        async with working(FakeRouter()):
            await reaches(engine, run, "complete")
    assert not engine.record(local).attempts


async def test_a_call_in_flight_outlasts_a_temporal_outage(engine, temporal, monkeypatch):
    from decision_council.frontends.team.activities import RETRY_PAUSE

    monkeypatch.setattr("decision_council.frontends.team.workflow.HEARTBEAT_TIMEOUT", timedelta(seconds=3))
    async with working(router := Gated(), workers=2) as dispatch:
        run = await launched(engine, dispatch)
        await only_advisors_are_out(engine, run, router)
        temporal.cut()
        await asyncio.sleep(4)
        temporal.up = True
        handle = dispatch.temporal._client.get_workflow_handle(f"{dispatch.temporal.queue}-{run}")
        async with asyncio.timeout(40):
            # Until Temporal has dealt all five out again, and has heard from whoever took them.
            while [
                each.attempt > 1 and each.last_heartbeat_time.seconds > each.last_started_time.seconds > 0
                for each in (await handle.describe()).raw_description.pending_activities
            ] != [True] * 5:
                await asyncio.sleep(0.2)
        await asyncio.sleep(RETRY_PAUSE)
        router.gate.set()
        await reaches(engine, run, "complete")
    assert router.sent == 5 and paid_once(engine, run, router)


async def test_a_call_has_one_claimant_until_it_is_released_or_lapses(engine):
    from decision_council.frontends.team.drafts import Publisher, read

    run, workers = start(engine), [Publisher(engine.journal) for _ in range(4)]
    won = await asyncio.gather(*(worker.claim(run, "call") for worker in workers))
    assert won.count(True) == 1
    first, second, third = workers.pop(won.index(True)), *workers[:2]
    with engine.journal.transaction(write=True) as execute:
        execute("UPDATE drafts SET seen = now() - interval '21 seconds'")
    assert await second.claim(run, "call")
    for worker, text in ((second, "New"), (first, "Stale")):
        worker.hear(run, "call", text)
        await worker.flush()
    first.release(run, "call")
    await first.flush()
    assert read(engine.journal, run) == {"call": "New"} and not await third.claim(run, "call")
    second.release(run, "call")
    await second.flush()
    assert await third.claim(run, "call")


async def test_a_worker_told_to_stop_finishes_its_calls(engine, caplog):
    from decision_council.frontends.team.worker import work_until

    caplog.set_level(logging.INFO, "decision_council")
    stop, router = asyncio.Event(), Gated()
    worker = asyncio.create_task(work_until(stop, engine, router, 20))
    run = await launched(engine, team.dispatch(engine))
    await only_advisors_are_out(engine, run, router)
    stop.set()
    await soon(lambda: "worker stopping" in caplog.messages)
    assert not (await asyncio.wait([worker], timeout=1))[0]
    router.gate.set()
    await asyncio.wait_for(worker, 30)
    assert len(engine.record(run).returned("answer")) == 5
