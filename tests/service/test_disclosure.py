"""What a user is told before anything is sent, against what is then sent."""

import pytest
from jinja2 import ChoiceLoader, DictLoader
from PIL import Image

from decision_council import convene, estimate
from decision_council.models.seam import ModelError
from decision_council.protocol import materials, packets, rounds
from decision_council.protocol.base import Frozen
from decision_council.protocol.calls import call
from decision_council.protocol.forecast import once
from decision_council.protocol.roles import ROLES, Role
from tests import fakes
from tests.cli.harness import ask, council
from tests.service.conftest import CHEAP
from tests.service.frontends import opened
from tests.web.site import until

OWN = "127.0.0.1:9"


def told(plan):
    return {each.name: each for each in plan.recipients}


def test_a_model_that_stands_in_gets_only_what_was_said(router, workspace):
    (workspace / "README.md").write_text(
        "# Pro pricing\n\nPro subscribers pay $29, and NOTED a raise is due.\n"
    )
    (workspace / "costs.txt").write_text("Hosting is ATTACHED.")
    given = {"models": ["first"], "chair": CHEAP, "context": "costs.txt", "scan": True}
    (vendor,) = (each for each in estimate(fakes.QUESTION, **given).recipients if each.name != OWN)
    assert (vendor.if_standing_in[0], "costs.txt" in vendor.receives) == ("README.md", True)
    router.script = lambda role, *_: ModelError("rejected", "No.") if len(router.requests) == 1 else None
    convene(fakes.QUESTION, **given)
    assert [each.role for each in router.requests if each.model == CHEAP and "NOTED" in each.prompt] == [
        "frame"
    ]


def test_searches_are_priced_and_their_recipient_is_named(router):
    searches = "questions and claims for a web search"
    plan = estimate(fakes.QUESTION, models=["first"], chair=CHEAP, research="on")
    (research,) = (row for row in plan.plan if row.role == "research")
    assert (research.model, research.cost > 0.01) == (CHEAP, True)
    assert searches not in told(plan)[OWN].receives + told(plan)[OWN].if_standing_in
    plan = estimate(fakes.QUESTION, models=["first"], searxng_url="http://127.0.0.1:8")
    assert [each.receives for each in plan.recipients if "SearXNG at 127.0.0.1:8" in each.name] == [
        [searches]
    ]


def test_pictures_are_named_as_sent_or_as_unread(router, workspace):
    Image.new("RGB", (80, 80), "red").save(workspace / "chart.png")
    seen, blind = (
        estimate(fakes.QUESTION, models=[model], context="chart.png") for model in (CHEAP, "first")
    )
    assert "the picture chart.png" in seen.recipients[0].receives
    assert "Left out: chart.png (no model of this run reads pictures)" in blind.disclosure


def test_whatever_takes_a_run_further_is_priced_first(router):
    run = convene(fakes.QUESTION, models=[CHEAP]).run
    sent = len(router.requests)
    objection = council("followup", run, "--disagree", "Too soon.", "--dry-run").out
    assert "your follow-up" in objection and "your follow-up" not in ask("--dry-run").out
    redo = council("replace", run, "frame", "--reason", "Wrong.", "--dry-run", "--json").json
    assert (redo["calls"], 0 < redo["cost"] < redo["most_cost"], len(router.requests)) == (sent, True, sent)
    with opened("http", router) as web:
        assert web.post(f"/{run}/replace/estimate", call="frame", reason="Wrong.") == redo
        price = web.client.get(f"/api/runs/{run}/stress").json()
    council("stress", run)
    assert price["calls"] <= len(router.requests) - sent <= price["most_calls"]


@pytest.mark.parametrize(
    ("flags", "typed", "sent"), [((), b"y\n", True), ((), b"\n", False), (("--yes",), b"", False)]
)
def test_only_a_persons_yes_raises_the_default_limit(router, flags, typed, sent):
    ran = ask("--model", "openai:o1-pro", *flags, terminal=True, typed=typed)
    assert (ran.code, bool(router.requests), "$5.00" in ran.err) == (0 if sent else 2, sent, True)


@pytest.mark.parametrize("command", [("stress", "last"), ("eval", "--items", 2)])
def test_many_runs_share_one_default_limit(router, command):
    convene(fakes.QUESTION, models=["first"])
    sent, ran = len(router.requests), council(*command, "--model", "openai:o1", "--yes")
    assert (ran.code, "limit of $5.00" in ran.err, len(router.requests)) == (2, True, sent)


def test_a_new_role_and_round_need_no_other_edit(router, monkeypatch):
    class Omen(Frozen):
        sign: str

    def foretell(record):
        return rounds.issue(call(record, "oracle", materials.brief(record)))

    prompt = DictLoader({"oracle.md": "Read the omens.\n{{ material | join('\\n') }}"})
    monkeypatch.setitem(ROLES, "oracle", Role("oracle", "The Oracle", "review", Omen, ("brief",)))
    monkeypatch.setattr(rounds, "COUNCIL", (*rounds.COUNCIL, rounds.Round("omens", foretell, once("oracle"))))
    monkeypatch.setattr(packets._templates(), "loader", ChoiceLoader([prompt, packets._templates().loader]))
    monkeypatch.setitem(fakes.OPENINGS, "Read the omens.", "oracle")

    assert "oracle\t1\tunknown\tthe brief" in ask("--model", "first", "--dry-run").out
    router.held.add("oracle")
    with opened("http", router) as web:
        run = web.post("", question=fakes.QUESTION, models=["first"])["run"]
        until(lambda: router.waiting)
        assert "The Oracle" in web.client.get(f"/runs/{run}").text
        router.held.clear()
        assert web.replace(run, "oracle", "Again.")["status"] == "complete"
