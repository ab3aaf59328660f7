"""A limit is a ceiling. The vendor here keeps its own bill, and that is what the limit is held against."""

import asyncio
import json
import random
from collections import Counter

import pytest

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.models import prices
from decision_council.models.seam import ModelError, Response
from decision_council.protocol.base import Attachment, Usage
from decision_council.protocol.events import Reserved, Resumed, Started
from decision_council.protocol.record import Record
from decision_council.protocol.roles import ROLES
from decision_council.runner import Caller, budget, calls, drive, policy, work
from decision_council.service import costs
from tests import fakes

CHEAP, DEAR = "openai:gpt-4o-mini", "openai:gpt-4o"
TEXTS = ("Churn was low in the spring. ", "1,204.55;", "解約率は低い。")


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(policy, "BACKOFF", 0)
    monkeypatch.setattr(calls, "BUDGET_POLL_SECONDS", 0.02)


class Vendor(fakes.FakeRouter):
    """Writes replies of the usual length. `wild` makes it as dear and as unreliable as a vendor can be."""

    def __init__(self, wild=None, script=None):
        super().__init__(script)
        self.wild, self.bill = wild, 0

    async def ask(self, setup, request):
        text = (await super().ask(setup, request)).text
        read, wanted, fault = budget.size(request.prompt).likely, ROLES[request.role].written, None
        if self.wild:
            read = len((request.prompt + json.dumps(request.schema)).encode())
            wanted = self.wild.choice([50, wanted, request.max_tokens, request.max_tokens, 10**6])
            fault = self.wild.choice([None] * 8 + ["down", "hang", "cut", "garbled", "uncounted"])
        if fault == "down":
            raise ModelError("fatal" if request.model == CHEAP else "overloaded", "Down.")
        written = min(wanted, request.max_tokens)
        cost = prices.cost(request.model, read, written)
        if request.search:
            cost += prices.search_fee(request.model)
        self.bill += cost
        await asyncio.sleep(60 if fault == "hang" else 0.015)
        if fault == "cut":
            request.on_text("{")
            raise ModelError("transient", "Cut off.")
        usage = (
            Usage() if fault == "uncounted" else Usage(input_tokens=read, output_tokens=written, cost=cost)
        )
        if wanted > written:
            raise ModelError("length", "Out of room.", partial=Response("", usage))
        return Response("No." if fault == "garbled" else text, usage)


def limited(spec, limit):
    return spec.model_copy(update={"setup": spec.setup.model_copy(update={"max_cost": limit})})


def some_spec(chance, **settings):
    spec = fakes.spec(
        models=chance.choice([[DEAR], [CHEAP, DEAR]]),
        chair=DEAR,
        depth=chance.choice(["quick", "standard", "deep"]),
        **settings,
    )
    file = Attachment(name="notes", text=chance.choice(TEXTS) * chance.choice([1, 300, 3000]))
    return spec.model_copy(update={"attachments": (file,)})


def fitting(spec):
    """The lowest limit under which a run is started."""
    record = Record("", [Started(at="2026-01-01T00:00:00Z", spec=spec)])
    return max(costs.estimate(spec).cost, budget.least_limit(record))


async def by_workers(run, vendor):
    """Each call has an engine and a caller of its own, so they share nothing but the journal."""
    journal = open_journal()
    while open_calls := work(Engine(journal), run):
        await asyncio.gather(*(Caller(Engine(journal), vendor, run).settle(call) for call in open_calls))


@pytest.mark.parametrize("seed", range(8))
def test_no_run_is_billed_past_its_limit(seed):
    chance = random.Random(seed)
    spec = some_spec(chance, timeout=0.03, research=chance.choice(["on", "off"]))
    limit = fitting(spec) * chance.uniform(0.3, 3)
    engine, vendor = Engine(open_journal()), Vendor(chance)
    # An unlisted run keeps nothing back for its chair, so it spends right up to the limit.
    run = engine.start(limited(spec, limit).model_copy(update={"listed": seed % 4 < 2}))
    asyncio.run(by_workers(run, vendor) if seed % 2 else drive(engine, vendor, run))
    record = engine.record(run)
    assert 0 < vendor.bill <= budget.committed(record) + 1e-9 <= limit + 2e-9
    assert not budget.unsettled(record)


class Greedy(fakes.FakeRouter):
    """Uses all the room, and is slow enough that calls overlap if they are let."""

    bill = 0

    async def ask(self, setup, request):
        cost = prices.cost(request.model, len(request.prompt.encode()), request.max_tokens)
        self.bill += cost
        await asyncio.sleep(0.1)
        return Response((await super().ask(setup, request)).text, Usage(cost=cost))


@pytest.mark.parametrize("workers", [False, True])
def test_simultaneous_calls_cannot_take_the_same_money(workers):
    engine, vendor = Engine(open_journal()), Greedy()
    spec = limited(fakes.spec(models=[DEAR], frame=False), 0.2)  # two whole answers of the five
    run = engine.start(spec.model_copy(update={"listed": False}))
    asyncio.run(by_workers(run, vendor) if workers else drive(engine, vendor, run))
    assert 0.13 < vendor.bill <= 0.2


@pytest.mark.parametrize("seed", range(6))
def test_a_run_that_only_just_fits_gets_its_verdict(seed):
    spec = some_spec(random.Random(seed))
    limit = fitting(spec)
    engine, vendor = Engine(open_journal()), Vendor()
    run = engine.start(limited(spec, limit))
    asyncio.run(drive(engine, vendor, run))
    assert engine.result(run).verdict
    assert vendor.bill <= limit


def run_under(limit, vendor, **settings):
    engine = Engine(open_journal())
    run = engine.start(limited(fakes.spec(models=[DEAR], **settings), limit))
    asyncio.run(drive(engine, vendor, run))
    return engine, run


def test_a_roomy_limit_takes_nothing_away():
    engine, run = run_under(5, vendor := Vendor(), depth="deep")
    assert engine.result(run).status == "complete"
    assert {request.max_tokens for request in vendor.requests} == {policy.ROOM, policy.CHAIR_ROOM}


def test_room_and_then_reviews_go_before_the_verdict():
    engine, run = run_under(0.8 * fitting(fakes.spec(models=[DEAR])), vendor := Vendor())
    result = engine.result(run)
    assert (result.status, bool(result.verdict)) == ("partial", True)
    assert Counter(request.role for request in vendor.requests)["review"] < 5
    assert vendor.requests[-1].max_tokens < policy.CHAIR_ROOM
    assert any("within the limit" in (task.gave_up or "") for task in engine.record(run).tasks("review"))


def test_a_run_that_cannot_pay_stops_and_carries_on_under_a_higher_limit():
    engine, run = run_under(0.05, vendor := Vendor())
    assert "Resume with a higher --max-cost" in engine.result(run).blocker
    engine.resume(run, Resumed(setup=limited(engine.record(run).spec, 5).setup, driver="process"))
    asyncio.run(drive(engine, vendor, run))
    assert engine.result(run).status == "complete"
    assert len(vendor.prompts("frame")) == 1


def test_calls_lost_in_a_crash_are_charged_and_hold_nothing_up():
    engine = Engine(open_journal())
    run = engine.start(limited(fakes.spec(models=[DEAR], frame=False, depth="quick"), 1.3))
    lost = [
        Reserved(id=call, call=call, model=DEAR, cost=0.5, likely=Usage(cost=0.01))
        for call in work(engine, run)[:2]
    ]
    engine.change(run, lambda _: lost)
    asyncio.run(asyncio.wait_for(drive(engine, vendor := Vendor(), run), 20))
    assert engine.result(run).verdict
    assert budget.committed(engine.record(run)) == pytest.approx(1 + vendor.bill)


@pytest.mark.parametrize(("text", "most"), [("1234", 4), ("解約", 6), ("½", 5), ("🙂", 4)])
def test_the_bound_on_tokens_is_a_token_a_byte(text, most):
    assert budget.size(text).most == most


def test_a_run_with_no_limit_of_its_own_has_the_default():
    engine, run = run_under(None, Vendor(), depth="quick")
    assert all(attempt.reservation for attempt in engine.record(run).attempts)


def test_a_run_that_is_compared_with_others_stops_and_loses_no_call():
    spec = fakes.spec(models=[DEAR]).model_copy(update={"listed": False})
    engine = Engine(open_journal())
    run = engine.start(limited(spec, fitting(spec) * 0.6))
    asyncio.run(drive(engine, Vendor(), run))
    assert engine.record(run).stopped
    assert not any(task.gave_up for task in engine.record(run).tasks())
