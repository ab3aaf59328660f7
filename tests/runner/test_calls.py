"""Time, turns, pictures, and calls that are replaced or cancelled while in flight."""

import asyncio
from hashlib import sha256

import pytest

from decision_council import runner
from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.models.seam import ModelError
from decision_council.protocol.base import Attachment, Picture
from decision_council.protocol.events import Issued
from decision_council.runner import drive, policy, tools
from tests import fakes


class Hooked(fakes.FakeRouter):
    """Awaits `before` each reply."""

    def __init__(self, before):
        super().__init__()
        self.before = before

    async def ask(self, setup, request):
        await self.before(request)
        return await super().ask(setup, request)


def started(**settings):
    engine = Engine(open_journal())
    return engine, engine.start(fakes.spec(**{"depth": "quick", "frame": False} | settings))


def finished(before, **settings):
    engine, run = started(**settings)
    asyncio.run(asyncio.wait_for(drive(engine, Hooked(before), run), 20))
    return engine.record(run)


def test_overload_is_waited_out_for_a_minute(monkeypatch):
    waited, sleep = [], asyncio.sleep

    async def skip(seconds):
        if 1 <= seconds < 60:
            waited.append(seconds)
            seconds = 0
        await sleep(seconds)

    async def overloaded(request):
        if request.role == "chair" and sum(waited) < 60:
            raise ModelError("overloaded", "Overloaded.")

    monkeypatch.setattr(asyncio, "sleep", skip)
    record = finished(overloaded, chair="strong")
    assert (waited, record.task("chair").accepted.model) == ([1, 2, 4, 8, 16, 32], "strong")


def test_a_chair_that_is_still_writing_outlasts_the_timeout():
    async def writing(request):
        for _ in range(30 if request.role == "chair" else 0):
            await asyncio.sleep(0.02)
            request.on_text("")

    (attempt,) = finished(writing, timeout=0.3).task("chair").attempts
    assert (attempt.outcome, attempt.seconds > 0.3) == ("accepted", True)


def test_a_reply_without_end_meets_the_ceiling_and_is_charged():
    async def endless(request):
        while request.role == "chair":
            request.on_text("")
            await asyncio.sleep(0)

    chair = finished(endless, timeout=0.04, models=["openai:gpt-4o"]).task("chair")
    assert "still writing after 0.48 s" in chair.gave_up
    assert all(each.estimated and each.usage.cost > 0 for each in chair.attempts)


def test_a_stalled_chair_gets_a_second_attempt(monkeypatch):
    monkeypatch.setattr(policy, "LEAST_SILENCE", 0.05)
    stalls = [60]

    async def stall(request):
        await asyncio.sleep(stalls.pop() if request.role == "chair" and stalls else 0.002)

    won, dropped = finished(stall, chair="strong").task("chair").attempts
    assert (won.second, won.outcome, dropped.outcome) == (True, "accepted", "unused")


def test_ollama_takes_calls_in_turn_and_queueing_is_not_silence():
    inside = []

    async def alone(request):
        assert not inside
        inside.append(request)
        await asyncio.sleep(0.1)
        inside.pop()

    record = finished(alone, models=["ollama:a", "ollama:b"], timeout=0.25)
    assert {each.outcome for each in record.attempts} == {"accepted"}


def test_a_server_that_aborts_other_calls_gets_one_at_a_time():
    newest = []

    async def aborting(request):
        newest.append(request)
        await asyncio.sleep(0.03)
        if newest[-1] is not request:
            raise ModelError("transient", "Model unloaded.", in_turn=True)

    record = finished(aborting, models=["a", "b"], depth="standard")
    assert all(task.accepted for task in record.tasks())
    assert not any(each.failure for task in record.tasks("review") for each in task.attempts)


@pytest.mark.parametrize("searxng", [None, "http://127.0.0.1:9"])
def test_a_refused_search_is_asked_for_once(monkeypatch, searxng):
    async def found(setup, call):
        return "\n\nFound it."

    def script(role, prompt, schema):
        if role == "frame":
            return {"research_questions": ["What do rivals charge?"]}
        return (
            ModelError("no_search", "No search here.")
            if role == "research" and "Found it." not in prompt
            else None
        )

    monkeypatch.setattr(tools, "search_note", found)
    council = fakes.Council(script, models=["openai:gpt-4o"], research="on", searxng_url=searxng)
    research = council.record.task("research")
    assert sum(request.search for request in council.router.requests) == 1
    assert (bool(research.accepted), research.gave_up) == (
        (True, None) if searxng else (False, "No search here.")
    )
    assert council.result.verdict


def test_pictures_go_whole_and_only_to_a_model_that_sees():
    picture = Picture(digest=sha256(b"png").hexdigest(), data=b"png", name="a.png", media_type="image/png")
    spec = fakes.spec(models=["blind", "openai:gpt-4o"], depth="quick")
    spec = spec.model_copy(update={"attachments": (Attachment(name="a.png", text="", pictures=(picture,)),)})
    engine, router = Engine(open_journal()), fakes.FakeRouter()
    call = engine.next(engine.start(spec)).tasks[0].call.model_copy(update={"pictures": (picture,)})
    run = engine.start(spec, [Issued(round="frame", calls=(call,))])
    asyncio.run(runner.Caller(Engine(open_journal()), router, run).settle(call.id))
    (request,) = router.requests
    assert (request.model, request.pictures[0].data) == ("openai:gpt-4o", b"png")


def test_a_call_replaced_in_flight_is_dropped_and_its_replacement_starts(monkeypatch):
    monkeypatch.setattr(runner, "POLL_SECONDS", 0.01)
    engine, run = started(models=["openai:gpt-4o"])
    replaced = []

    async def redo(request):
        if request.role == "chair" and not replaced:
            replaced.append(engine.record(run).task("chair").call.id)
            Engine(open_journal()).replace(run, "chair", "Too slow.")
            await asyncio.sleep(60)

    asyncio.run(asyncio.wait_for(drive(engine, Hooked(redo), run), 20))
    (dropped,) = engine.record(run).task(replaced[0]).attempts
    assert (dropped.outcome, dropped.estimated, dropped.usage.cost > 0) == ("unused", True, True)
    assert engine.result(run).status == "complete"


def test_a_paid_reply_is_completed_and_kept_though_the_run_is_cancelled(monkeypatch):
    engine, run = started(frame=True)

    async def cancelled_meanwhile():
        async def complete(journal, record, call, attempt):
            for _ in range(2):
                driving.cancel()
                await asyncio.sleep(0.02)
            return attempt.model_copy(update={"addition": "completed"})

        monkeypatch.setattr(tools, "complete", complete)
        driving = asyncio.create_task(drive(engine, fakes.FakeRouter(), run))
        await asyncio.wait([driving])
        assert driving.cancelled()

    asyncio.run(cancelled_meanwhile())
    assert [(each.outcome, each.addition) for each in engine.record(run).attempts] == [
        ("accepted", "completed")
    ]
