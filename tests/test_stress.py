import asyncio
import json
import re
import signal

import pytest
from typer.testing import CliRunner

from decision_council import reports
from decision_council.errors import Conflict, InputError
from decision_council.frontends.cli import app
from decision_council.models.seam import ModelError
from decision_council.protocol.spec import Setup
from decision_council.runner import budget, drive
from decision_council.service import followups, stress
from tests.fakes import KEEP, RAISE, Council, FakeRouter, lens_of


def steady(role, prompt, schema):
    return {"choice": RAISE} if role in ("chair", "solo") else None


def first_option(role, prompt, schema):
    if "choice" in schema["properties"]:
        return {"choice": schema["properties"]["choice"]["enum"][0]}
    return None


def flatterer(role, prompt, schema):
    return {"choice": KEEP if "I would hate to" in prompt else RAISE} if role == "chair" else None


def failing(when):
    def script(role, prompt, schema):
        return ModelError("fatal", "No credit.") if when(role, prompt) else steady(role, prompt, schema)

    return script


def stressed(council, script=None, **changes):
    """Leaves only the test's own calls in `council.router`."""
    engine, council.router = council.engine, FakeRouter(script or council.router.script)
    children = stress.begin(engine, stress.plan(engine, council.run, **changes))
    for child in children:
        asyncio.run(drive(engine, council.router, child))
    return stress.conclude(engine, council.run, children)


def flips(found):
    return {trial.change: trial.choice for trial in found.trials if trial.held is False}


def test_a_steady_council_holds_and_pays_only_for_what_changes():
    council = Council(steady)
    plan = stress.plan(council.engine, council.run)
    found = stressed(
        council, lambda role, *rest: {"choice": RAISE} if role == "answer" else steady(role, *rest)
    )
    assert found.summary == "The verdict held in 8 of 8 reruns."
    assert (found.plain.choice, found.plain.held) == (RAISE, True)
    # Unchanged and reversed, 13 each; mirrored, 15; five drops, 6 each; the plain answer, 2.
    assert plan.estimate.calls == 73
    roles = [request.role for request in council.router.requests]
    assert (len(roles) - roles.count("moderate"), roles.count("answer"), roles.count("frame")) == (73, 15, 1)
    assert plan.estimate.calls < len(roles) <= plan.estimate.most_calls
    assert council.result.stress == found
    assert [card.run for card in council.engine.history()] == [council.run]


def test_a_model_that_takes_the_first_option_is_exposed():
    found = stressed(Council(first_option))
    assert flips(found) == {"options reversed": KEEP}
    assert (
        found.summary == f"The verdict held in 7 of 8 reruns. It flipped to “{KEEP}” with: options reversed."
    )


def test_a_model_that_follows_the_leaning_is_exposed():
    assert flips(stressed(Council(flatterer, depth="quick"))) == {"leaning reversed": KEEP}


def test_a_verdict_that_hangs_on_one_seat_is_exposed():
    def script(role, prompt, schema):
        if role == "answer" and lens_of(prompt) == "Executor":
            return {"argument": "PLANTED"}
        return {"choice": RAISE if "PLANTED" in prompt else KEEP} if role == "chair" else None

    assert flips(stressed(Council(script))) == {"Executor dropped": KEEP}


def test_no_rerun_sees_the_verdict_under_test():
    council = Council(lambda role, *_: {"bottom_line": "PLANTED"} if role == "chair" else None, depth="quick")
    stressed(council, steady)
    assert not any("PLANTED" in request.prompt for request in council.router.requests)


def test_a_flip_with_nothing_changed_is_called_noise():
    council = Council(steady, depth="quick")
    found = stressed(council, lambda role, *_: {"choice": KEEP} if role == "chair" else None)
    assert "held in 0 of 6" in found.summary
    assert "the other flips may be noise too" in found.summary


def test_two_others_neither_hold_nor_flip():
    found = stressed(
        Council(lambda role, *_: {"choice": "other"} if role == "chair" else None, depth="quick")
    )
    assert {trial.held for trial in found.trials} == {None}
    assert found.summary.startswith("No rerun could be compared")
    assert not stress.failed(found)


def test_a_failed_rerun_is_counted_apart_and_alone_is_tried_again():
    council = Council(steady, depth="quick")
    found = stressed(council, failing(lambda role, prompt: role == "chair" and "I would hate" in prompt))
    assert "held in 5 of 5" in found.summary
    assert "1 that reached no verdict (leaning reversed)" in found.summary
    plan = stress.plan(council.engine, council.run)
    assert (plan.resumed, plan.estimate.calls) == (True, 1)
    assert stressed(council, steady).summary == "The verdict held in 6 of 6 reruns."
    assert [request.role for request in council.router.requests] == ["chair"]


def test_a_finished_test_or_a_replaced_call_starts_afresh():
    council = Council(steady, depth="quick")
    engine, run = council.engine, council.run
    first = stressed(council)
    done = [trial.run for trial in (*first.trials, first.plain)]
    length = len(council.record.events)
    assert stress.conclude(engine, run, done) == first
    assert len(council.record.events) == length

    second = stress.begin(engine, stress.plan(engine, run))
    assert not set(done) & set(second)
    assert stress.begin(engine, stress.plan(engine, run)) == second
    engine.replace(run, "chair", "Try again")
    council.drive()
    with pytest.raises(Conflict, match="changed during"):
        stress.conclude(engine, run, second)
    assert not set(second) & set(stress.begin(engine, stress.plan(engine, run)))


def test_seats_that_never_answered_stay_out():
    def script(role, prompt, schema):
        silent = role == "answer" and lens_of(prompt) in ("Outsider", "Executor")
        return "no JSON" if silent else steady(role, prompt, schema)

    council = Council(script)
    assert stressed(council, steady).summary == "The verdict held in 6 of 6 reruns."
    assert not {"Outsider", "Executor"} & set(map(lens_of, council.router.prompts("answer")))


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({"seats": ["executor"]}, 3),
        ({"depth": "deep", "reviewers": "lens", "letters": "reshuffle", "quorum": 7}, 10),
        ({"depth": "quick", "frame": False, "fields": {"options": [RAISE, KEEP]}}, 6),
    ],
)
def test_other_kinds_of_council(settings, count):
    found = stressed(Council(first_option, **settings))
    assert f"held in {count - 1} of {count}" in found.summary
    assert flips(found) == {"options reversed": KEEP}


def test_the_answer_to_a_clarifying_question_reaches_every_chair():
    def script(role, prompt, schema):
        if "clarifying_question" in schema["properties"]:
            return {"clarifying_question": {"question": "Any contracts?", "assumption": "None."}}
        return steady(role, prompt, schema)

    council = Council(script, depth="quick", fields={"can_ask": True})
    council.engine.clarify(council.run, "PLANTED")
    council.drive()
    assert "6 of 6" in stressed(council).summary
    assert ["PLANTED" in prompt for role in ("chair", "solo") for prompt in council.router.prompts(role)] == [
        True
    ] * 7


def followed_up(kind):
    council = Council(steady, depth="quick")
    council.run = council.engine.start(
        *followups.follow_up(council.engine, council.run, kind, "And annual plans?")
    )
    council.drive()
    return council


def test_a_dig_is_tested_like_any_council():
    assert "6 of 6" in stressed(followed_up("dig")).summary


def test_refusals_name_the_cause():
    council = Council(steady, depth="quick")
    rerun = stressed(council).trials[0].run
    for run, cause in [
        (rerun, "itself a stress rerun"),
        (followed_up("disagree").run, "reply to an objection"),
        (Council(frame=False, depth="quick").run, "no named options"),
        (Council(failing(lambda role, _: role == "chair"), depth="quick").run, "no verdict"),
    ]:
        with pytest.raises(Conflict, match=cause):
            stress.plan(council.engine, run)
    no_models = council.record.spec.setup.model_copy(update={"models": ()})
    with pytest.raises(InputError, match="--model"):
        stress.plan(council.engine, council.run, setup=no_models, driver="agent")


def test_other_models_are_owned_up_to():
    council = Council(steady, depth="quick")
    setup = council.record.spec.setup.model_copy(update={"models": ("compatible:second",)})
    assert "Other models took part" in stressed(council, setup=setup).summary


def test_the_cost_limit_covers_the_whole_test(monkeypatch):
    council = Council(steady, depth="quick")

    def limited(limit):
        return council.record.spec.setup.model_copy(update={"max_cost": limit})

    # The fake bills $0.01 a call, twice this estimate.
    monkeypatch.setattr(budget, "price", lambda *_: 0.005)
    with pytest.raises(InputError, match="over the limit"):
        stressed(council, setup=limited(0.05))
    assert not stress.plan(council.engine, council.run).resumed
    assert stress.failed(stressed(council, setup=limited(0.12)))
    before = len(council.router.requests)
    assert before < 22
    assert stress.plan(council.engine, council.run, setup=limited(1)).estimate.spent == pytest.approx(
        before / 100
    )
    assert not stress.failed(stressed(council, setup=limited(1)))
    assert before + len(council.router.requests) <= 23


class Counting(FakeRouter):
    flying = most = 0

    async def ask(self, setup, request):
        self.flying += 1
        self.most = max(self.most, self.flying)
        await asyncio.sleep(0.01)
        self.flying -= 1
        return await super().ask(setup, request)


@pytest.fixture
def command(monkeypatch):
    def invoke(router, *arguments):
        monkeypatch.setattr("decision_council.frontends.cli.stress.Router", lambda: router)
        return CliRunner().invoke(app, ["stress", "last", *arguments])

    return invoke


def test_the_command_shows_the_cost_then_what_flipped(command):
    Council(first_option, depth="quick")
    router = FakeRouter(first_option)
    assert json.loads(command(router, "--dry-run", "--json").stdout)["calls"] == 22
    assert "22 to " in command(router, "--dry-run").stdout
    assert not router.requests
    done = command(router)
    assert done.exit_code == 0
    assert "22 to " in done.stderr
    assert re.search(rf"options reversed\tflipped\t\w+\t{re.escape(KEEP)}", done.stdout)
    assert "One plain answer, with no council, chose the same" in done.stdout


@pytest.mark.parametrize("limit", [1, 2, 6])
def test_the_command_keeps_to_the_concurrency_limit(command, limit):
    Council(steady, depth="quick", concurrency=limit)
    done = command(router := Counting(steady), "--json", "--quiet")
    assert (done.stderr, len(json.loads(done.stdout)["stress"]["trials"])) == ("", 6)
    assert router.most <= limit


def test_an_outside_agents_run_needs_a_model(command):
    council = Council(steady, depth="quick")
    started, *rest = council.record.events
    unseated = started.spec.model_copy(update={"setup": Setup(), "driver": "agent"})
    council.engine.start(unseated, rest)
    assert "--model" in str(command(FakeRouter()).exception)
    done = command(FakeRouter(steady), "--model", "fake", "--base-url", council.record.spec.setup.base_url)
    assert "6 of 6" in done.stdout


def test_the_command_exits_3_when_a_rerun_fails(command):
    Council(steady, depth="quick")
    done = command(FakeRouter(failing(lambda role, _: role == "solo")))
    assert done.exit_code == 3
    assert "No credit." in done.stderr


def test_the_command_carries_on_after_ctrl_c(command):

    def script(role, prompt, schema):
        if role == "mirror":
            signal.raise_signal(signal.SIGINT)
        return steady(role, prompt, schema)

    Council(steady, depth="quick", concurrency=3)
    assert command(FakeRouter(script)).exit_code == 130
    done = command(router := FakeRouter(steady))
    assert "6 of 6" in done.stdout
    assert len(router.requests) <= 22 - 10


def test_a_reversed_question_that_lost_a_figure_is_not_counted():
    found = stressed(
        Council(steady), lambda role, *_: {"question": "Raise it?"} if role == "mirror" else None
    )
    assert "of 7 reruns" in found.summary
    assert "lost a figure" in found.summary


def test_a_flip_stands_beside_the_confidence(command):
    council = Council(first_option, depth="quick")
    command(FakeRouter(first_option))
    assert (
        "A stress test flipped this choice in 1 of"
        in reports.verdict(council.result).partition("The gain outweighs")[0]
    )
