"""The same scenarios through every front end."""

from contextlib import ExitStack

import pytest

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.models.seam import ModelError
from tests.cli.harness import council, record
from tests.fakes import KEEP, QUESTION, RAISE, Council, spec
from tests.service.conftest import CHEAP, DEAR, modelled
from tests.service.frontends import Refused, opened
from tests.web.site import settled, until

WORKERS = pytest.param("workers", marks=pytest.mark.team)
SERVERS = ["http", WORKERS]
PAYING = ["cli", "library", "mcp", *SERVERS]
EVERY = ["steps", *PAYING]


def through(names):
    return pytest.mark.parametrize("front", names, indirect=True)


@pytest.fixture
def front(request, router):
    """Call it once the settings are in place."""
    if request.param == "workers":
        request.getfixturevalue("url")
    with ExitStack() as stack:
        yield lambda: stack.enter_context(opened(request.param, router))


def no_chair(role, prompt, schema):
    return ModelError("fatal", "No credit.") if role == "chair" else None


def stopped(**settings):
    """A run that was begun somewhere else."""
    engine = Engine(open_journal())
    return engine.stop(engine.start(spec(depth="quick", **settings)), "It was cancelled.").run


@through(EVERY)
def test_ask_fail_and_resume_with_another_model(front, router):
    front, router.script = front(), no_chair
    failed = front.ask("first")
    assert (failed["status"], failed["verdict"], "No credit." in failed["blocker"]) == (
        "incomplete",
        None,
        True,
    )
    router.script, before = None, len(router.requests)
    result = front.resume(failed["run"], "second")
    assert (result["status"], result["verdict"]["choice"]) == ("complete", RAISE)
    assert [(each.role, each.model) for each in router.requests[before:]] == [("chair", "second")]
    assert front.resume(failed["run"]) == result == council("show", failed["run"], "--json").json
    assert len(router.requests) == before + 1


@through(EVERY)
def test_follow_up_redo_and_export(front, router):
    front = front()
    run = front.ask("first")["run"]
    assert front.replace(run, "chair", "It MISREAD the brief.")["status"] == "complete"
    assert ["MISREAD" in prompt for prompt in router.prompts("chair")] == [False, True]
    for kind in ("dig", "disagree"):
        child = front.follow_up(run, kind, "What of annual plans?")
        assert (child["status"], child["follow_up"]["parent"], child["follow_up"]["kind"]) == (
            "complete",
            run,
            kind,
        )
    assert bool(router.requests) != bool(router.relayed)
    shared = front.export(run, "verdict").decode()
    assert "Raise the price for new customers." in shared and QUESTION not in shared


@through(EVERY)
def test_what_if_and_update(front, router):
    front, router.script = front(), modelled
    run = front.ask("first")["run"]
    tried = front.whatif(run, churn=0.5)
    assert (tried["choice"], tried["flips"], tried["figures"][0]["value"]) == (KEEP, True, 29_400)
    with pytest.raises(Refused, match="subscribers, churn"):
        front.whatif(run, weather=1)
    router.script = lambda role, *_: {"choice": KEEP} if role in ("reconsider", "mend") else None
    updated = front.follow_up(run, "update", "Half of a test group left.", churn=0.5)
    assert (updated["verdict"]["choice"], updated["model"]["winner"]) == (KEEP, KEEP)
    assert (updated["model"]["inputs"][1]["origin"], len(router.prompts("answer"))) == ("given", 3)
    assert [each for each in updated["audit"]["findings"] if "churn" in each["message"]] == []
    assert front.export(updated["run"], "xlsx").startswith(b"PK")


@through(PAYING)
def test_a_stress_test(front):
    front = front()
    run = front.ask("first")["run"]
    front.stress(run)
    assert len(until(lambda: record(run).stress).trials) == 6


@through(PAYING)
def test_files_are_saved_wherever_a_run_ends(front, workspace):
    run = stopped(fields={"save": ("html",), "out": str(workspace)})
    assert len(council("export", run, "--save", "html").out.splitlines()) == 1
    front().resume(run)
    until(lambda: len(record(run).files) == 2)
    assert ["Raise the price" in (workspace / file).read_text("utf-8") for file in record(run).files] == [
        False,
        True,
    ]


@through(PAYING)
def test_with_no_limit_set_it_is_five_dollars(front, router):
    front = front()
    with pytest.raises(Refused, match=r"limit of \$5\.00"):
        front.ask(DEAR)
    assert router.requests == []
    router.reply_tokens = 1000
    result = front.resume(stopped(models=[DEAR]))
    assert (result["status"], "limit of $5.00" in result["blocker"]) == ("incomplete", True)
    assert router.billed <= 5


@through(PAYING)
def test_other_models_keep_the_runs_own_limit(front, router, monkeypatch):
    monkeypatch.setenv("COUNCIL_MAX_COST", "3")
    router.reply_tokens = 10**6
    run = stopped(max_cost=0.005)
    result = front().resume(run, CHEAP)
    assert (result["status"], record(run).spec.setup.max_cost) == ("incomplete", 0.005)
    assert 0 < router.billed <= 0.005


@through(EVERY[1:])
def test_a_step_mode_run_stays_with_its_agent_unless_a_model_is_named(front, router):
    front, run = front(), council("start", QUESTION, "--json").json["run"]
    council("submit", run, "frame", "--failed", "The worker died.")
    assert (front.resume(run)["waiting_for"], router.requests) == ("replies", [])
    assert front.resume(run, "second")["status"] == "complete"


@through(SERVERS)
def test_a_servers_limit_caps_the_runs_and_a_yes_raises_only_the_default(front, monkeypatch):
    unlimited = front()
    enough = unlimited.client.post("/api/estimate", json={"question": QUESTION, "models": [DEAR]}).json()[
        "enough"
    ]
    run = unlimited.post("", question=QUESTION, models=[DEAR], max_cost=enough)["run"]
    assert (settled(unlimited.client, run)["status"], record(run).spec.setup.max_cost) == ("complete", enough)
    monkeypatch.setenv("COUNCIL_MAX_COST", "3")
    limited = front()
    assert limited.post(f"/{stopped(max_cost=9)}/resume/estimate")["limit"] == 3
    with pytest.raises(Refused, match=r"limit of \$3\.00"):
        limited.post("", question=QUESTION, models=[DEAR], max_cost=enough)


@through(["http"])
def test_the_servers_models_are_called_at_its_present_address(front, router):
    run = Council(no_chair, models=["first"], base_url="http://127.0.0.1:1/dead", depth="quick").run
    assert front().resume(run, "first")["status"] == "complete"
    assert router.addresses == ["http://127.0.0.1:9/v1"]


@through(SERVERS)
def test_redo_on_a_live_run_starts_at_once_with_its_reason(front, router):
    front = front()
    router.held.add("chair")
    run = front.post("", question=QUESTION, models=["first"])["run"]
    until(lambda: router.waiting)
    router.held.clear()
    assert front.replace(run, "chair", "It is STUCK.")["status"] == "complete"
    assert ["STUCK" in prompt for prompt in router.prompts("chair")] == [True]
