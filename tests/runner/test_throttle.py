"""The spacing between calls to a model that has refused some, on a clock that moves only by waiting."""

import asyncio

import pytest

from decision_council.runner import throttle


@pytest.fixture
def waits(monkeypatch):
    waited = []

    async def sleep(seconds):
        waited.append(seconds)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    monkeypatch.setattr(throttle, "monotonic", lambda: sum(waited))
    return waited


@pytest.mark.parametrize("retry_after", [None, 1])
def test_after_twenty_seconds_of_refusals_twelve_calls_take_under_five(waits, retry_after):
    async def calls():
        shared, passed = throttle.Throttle(), []
        while len(passed) < 12:
            await shared.wait()
            if (sent := sum(waits)) < 20:
                shared.refused(sent, retry_after)
            else:
                shared.passed(sent)
                passed.append(sent)
        return passed

    passed = asyncio.run(calls())
    assert passed[0] < 30
    assert passed[-1] - passed[0] < 5


def test_a_call_sent_before_the_refusal_narrows_nothing(waits):
    async def calls():
        shared = throttle.Throttle()
        shared.refused(0, retry_after=1)
        shared.passed(sent=-1)
        await shared.wait()
        await shared.wait()

    asyncio.run(calls())
    assert waits == pytest.approx([1, 1.1])
