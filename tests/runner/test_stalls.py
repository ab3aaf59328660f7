"""A second attempt beside a call that has gone silent."""

import asyncio
from collections import Counter

import pytest

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.runner import calls as calling
from decision_council.runner import drive, policy
from tests import fakes
from tests.cli.harness import PATIENCE, PRICED, QUICK, ask, calls, record, when
from tests.loopback import Reply

LEAST = 0.05
FIVE = ["contrarian", "first_principles", "expansionist", "outsider", "executor"]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(policy, "LEAST_SILENCE", LEAST)


class Slow(fakes.FakeRouter):
    """The first attempt of each named lens takes `seconds`, in silence unless `alive`."""

    def __init__(self, slow, seconds, alive):
        super().__init__()
        self.slow, self.seconds, self.alive, self.tries = slow, seconds, alive, Counter()

    async def ask(self, setup, request):
        lens = fakes.lens_of(request.prompt)
        self.tries[lens] += 1
        if lens in self.slow and self.tries[lens] == 1:
            for _ in range(int(self.seconds / 0.005)):
                await asyncio.sleep(0.005)
                if self.alive:
                    request.on_text("")
        else:
            await asyncio.sleep(0.002)
        return await super().ask(setup, request)


def seconds_made(*slow, seconds=0.25, alive=False, **settings):
    engine = Engine(open_journal())
    run = engine.start(fakes.spec(depth="quick", seats=FIVE, frame=False, **settings))
    asyncio.run(drive(engine, Slow(slow, seconds, alive), run))
    assert engine.result(run).status == "complete"
    return sum(attempt.second for attempt in engine.record(run).attempts)


def test_the_second_attempt_wins_and_both_are_recorded_and_costed(serve):
    server = serve(when("Executor", Reply("never sent", delay=120)))
    ran = ask(*QUICK, *PRICED, "--json")
    assert (ran.code, ran.json["usage"]["calls"], len(calls(server, "answer"))) == (0, 6, 4)
    won, dropped = record().task("answer:executor").attempts
    assert (won.second, won.outcome, dropped.outcome, dropped.estimated) == (True, "accepted", "unused", True)
    assert dropped.usage.cost == won.usage.cost > 0
    assert ran.json["usage"]["cost"] == pytest.approx(
        sum(each.usage.cost for each in record().attempts), abs=1e-6
    )


def test_each_stalled_call_gets_one():
    assert seconds_made("Executor", "Outsider", seconds=60) == 2


def test_none_while_most_of_the_round_is_out():
    engine = Engine(open_journal())
    run = engine.start(fakes.spec(depth="quick", seats=FIVE, frame=False))
    router = Slow(("Executor", "Outsider", "Contrarian"), 60, False)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(drive(engine, router, run), 8 * LEAST))
    assert set(router.tries.values()) == {1}


def test_none_before_the_least_silence(monkeypatch):
    monkeypatch.setattr(policy, "LEAST_SILENCE", 60)
    assert seconds_made("Executor") == 0


def test_none_for_a_slow_stream_that_is_alive(monkeypatch):
    monkeypatch.setattr(policy, "LEAST_SILENCE", 0.3)
    assert seconds_made("Executor", seconds=0.6, alive=True) == 0


def test_they_are_capped():
    assert seconds_made("Executor", "Outsider", seconds=0.6, second_attempts=1) == 1


def test_zero_turns_them_off():
    assert seconds_made("Executor", second_attempts=0) == 0


def test_never_on_the_built_in_model():
    assert seconds_made("Executor", models=["local:"]) == 0


def test_a_crowded_process_takes_replies_whole_and_still_notices_a_stall(monkeypatch):
    monkeypatch.setattr(calling, "MOST_STREAMS", 0)
    assert seconds_made("Executor", seconds=60) == 1


def test_streams_are_capped_and_their_places_come_free(monkeypatch):
    monkeypatch.setattr(calling, "MOST_STREAMS", 2)
    monkeypatch.setattr(policy, "LEAST_SILENCE", 60)
    engine, router = Engine(open_journal()), Slow((), 0, False)
    answers, reviews, arrived = asyncio.Barrier(6), asyncio.Barrier(6), []
    gates = {
        "answer": answers,
        "straight": answers,
        "review": reviews,
        "redraft": reviews,
        "chair": asyncio.Barrier(1),
    }

    async def together(setup, request):
        arrived.append(request.role)
        await asyncio.wait_for(gates[request.role].wait(), PATIENCE)
        return await Slow.ask(router, setup, request)

    router.ask = together
    asyncio.run(
        drive(engine, router, engine.start(fakes.spec(frame=False, moderator="off", workbench="off")))
    )
    # The straight answer may be long, so it always streams, and takes a place if it comes in time.
    assert Counter(request.role for request in router.requests if request.on_text) == {
        "answer": arrived[:2].count("answer"),
        "straight": 1,
        "review": arrived[6:8].count("review"),
        "redraft": 1,
        "chair": 1,
    }
