"""A journal of format 2 opens, whole. On Postgres, it is imported."""

import asyncio
import json
import os
import shutil

import pytest

from decision_council import reports, whatif
from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.inputs import paths
from decision_council.runner import drive
from decision_council.service import decisions, followups
from tests import sales
from tests.cli.harness import council
from tests.fakes import FakeRouter
from tests.journal.test_format_1 import RELEASED, WORDED, like, stored

CASES = json.loads((RELEASED / "format-2.json").read_text())
RESULTS = (RELEASED / "format-2.jsonl").read_text().splitlines()


@pytest.fixture
def engine(place):
    shutil.copy(RELEASED / "format-2.db", paths.home() / "journal.db")
    if "COUNCIL_DATABASE_URL" in os.environ:
        assert council("import").code == 0
    return Engine(open_journal())


def finish(engine, run):
    asyncio.run(drive(engine, FakeRouter(sales.script), run))
    return engine.result(run).model_dump(mode="json")


def test_every_event_and_result_is_as_it_was(engine):
    for run, place, body in stored("format-2", "SELECT run, seq, body FROM events"):
        then = json.loads(body)
        assert like(engine.record(run).events[place].model_dump(mode="json"), then) == then
    assert {card.run for card in engine.history()} == set(CASES.values())
    for then in map(json.loads, RESULTS):
        now = council("show", then["run"], "--json").json
        # The program's own sentences may be reworded, so only their presence is held.
        assert [bool(then.pop(key)) for key in WORDED] == [bool(now[key]) for key in WORDED]
        for call in then["calls"]:
            del call["label"]
        assert like(now, then) == then


@pytest.mark.parametrize("case", ["first", "update"])
def test_a_verdict_shows_and_exports(engine, workspace, case):
    figure = f"${sales.SEATS * 29:,}"
    assert figure in council("show", CASES[case]).out
    assert council("export", CASES[case], "--save", ",".join(reports.KINDS)).code == 0
    files = list(workspace.iterdir())
    assert len(files) == len(reports.KINDS)
    assert all(figure in file.read_text("utf-8") for file in files if file.suffix != ".xlsx")


def test_the_decision_keeps_its_history_and_its_table_and_takes_a_follow_up(engine):
    decision = decisions.decision(engine, CASES["first"])
    assert [step.run for step in decision.steps] == [CASES[case] for case in ("first", "objection", "update")]
    assert [(each.went, each.note) for each in decision.outcomes] == [("well", "Renewals held.")]
    assert [each.state for each in decision.tripwires] == ["fired", "upcoming"]
    assert [entry.run for entry in decisions.listed(engine, search="renewals")] == [CASES["update"]]
    assert whatif(CASES["first"], churn="50%").flips

    run = engine.start(*followups.follow_up(engine, CASES["update"], "update", "It eased.", {"churn": "10%"}))
    sales.check(finish(engine, run), churn=0.1)
    assert engine.result(CASES["first"]).superseded_by == run


@pytest.mark.parametrize("case", ["failed at the chair", "interrupted before any script"])
def test_an_unfinished_run_reaches_a_verdict_and_nothing_is_paid_for_twice(engine, case):
    run = CASES[case]
    assert engine.result(run).verdict is None
    answered = [task for task in engine.record(run).tasks() if task.accepted]
    engine.resume(run)
    sales.check(finish(engine, run))
    assert [engine.record(run).task(task.call.id) for task in answered] == answered
