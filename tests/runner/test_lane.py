"""The spacing between calls to a model that has refused some."""

import asyncio

import pytest

from decision_council.models.seam import ModelError, Request, Response
from decision_council.protocol.events import Call
from decision_council.runner import flight, lane

CALL = Call(role="answer", text="", reply_schema={"properties": {}})


@pytest.fixture
def waits(monkeypatch):
    """Every wait for a turn, on a clock that moves only by waiting."""
    waited = []

    async def sleep(seconds):
        waited.append(seconds)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    for module in (flight, lane):
        monkeypatch.setattr(module, "monotonic", lambda: sum(waited))
    return waited


def test_spacing_narrows_as_calls_get_through(waits):
    async def busy(request):
        raise ModelError("busy", "Slow down.", retry_after=1)

    async def willing(request):
        return Response("{}")

    async def calls():
        shared = lane.Lane(asyncio.Semaphore(5))
        for model in (busy, *[willing] * 30):
            await flight.Flight(CALL, Request("m", "answer", "", "", {}), "").fly(model, shared, 9, None)

    asyncio.run(calls())
    assert waits[:3] == pytest.approx([1, 1.1, 0.99])
    assert waits[-1] < 0.1


def test_a_call_sent_before_the_refusal_narrows_nothing(waits):
    async def calls():
        shared = lane.Lane(asyncio.Semaphore(5))
        shared.slow_down(1, sent=0)
        shared.ease(sent=-1)
        for _ in range(2):
            async with shared.turn():
                pass

    asyncio.run(calls())
    assert waits == pytest.approx([1, 1.1])
