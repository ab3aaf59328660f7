"""What a release stored opens, whole, in this one. Each test runs on SQLite and on Postgres."""

import asyncio
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from copy import deepcopy
from datetime import date
from pathlib import Path

import pytest

from decision_council import reports, workbench
from decision_council.engine import Engine, judge, now
from decision_council.engine.journal import open_journal, sql
from decision_council.engine.journal.calculations import as_model
from decision_council.errors import Damaged
from decision_council.inputs import paths
from decision_council.models.seam import Response
from decision_council.protocol.base import Usage
from decision_council.protocol.decision_model import Model
from decision_council.protocol.events import Attempt, Outcome
from decision_council.runner import drive
from decision_council.service import decisions, followups
from tests.fakes import KEEP, RAISE, FakeRouter, ordinary

RELEASED = Path(__file__).with_name("released")
SEEN = json.loads((RELEASED / "format-1-cases.json").read_text())
CASES = SEEN["cases"]
RESULTS = {
    name: [json.loads(line) for line in (RELEASED / f"{name}.jsonl").read_text().splitlines()]
    for name in ("format-1", "format-1-cases")
}
OLD_RULING = RESULTS["format-1-cases"][-1]["verdict"]
BOTH = pytest.mark.parametrize("name", RESULTS)
WORDED = ("blocker", "gaps", "notes")


def stored(name, query):
    with closing(sqlite3.connect(f"{(RELEASED / f'{name}.db').as_uri()}?immutable=1", uri=True)) as db:
        return db.execute(query).fetchall()


@contextmanager
def database():
    """The journal's database, without opening it as a journal."""
    if url := os.environ.get("COUNCIL_DATABASE_URL"):
        import psycopg

        with psycopg.connect(url) as db:
            yield lambda query, values=None: db.execute(query.replace("?", "%s"), values)
    else:
        with closing(sqlite3.connect(paths.home() / "journal.db")) as db, db:
            yield db.execute


def install(name="format-1-cases"):
    if "COUNCIL_DATABASE_URL" not in os.environ:
        shutil.copy(RELEASED / f"{name}.db", paths.home() / "journal.db")
        return
    with database() as execute:
        for statement in [*sql.MIGRATIONS[0], "CREATE TABLE journal_format (version INTEGER PRIMARY KEY)"]:
            execute(statement)
        for table in ("journal_format", "runs", "events"):
            for row in stored(name, f"SELECT * FROM {table}"):
                execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def opened(name="format-1-cases"):
    install(name)
    return Engine(open_journal())


def like(now, then):
    """`now`, without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: like(now.get(key, ...), then[key]) for key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(like, now, then))
    return now


def reply(role, prompt, schema):
    """To a packet of the release, the chair answers as it was then asked to: with sums, and dates in words."""
    old = {key: value for key, value in OLD_RULING.items() if key in schema["properties"]}
    return json.dumps(ordinary(role, prompt, schema) | (old if "calculations" in old else {}))


class Router(FakeRouter):
    async def ask(self, setup, request):
        self.requests.append(request)
        return Response(reply(request.role, request.prompt, request.schema), Usage(cost=0.01))


def carry_on(engine, run):
    asyncio.run(drive(engine, router := Router(), run))
    return [request.role for request in router.requests]


@BOTH
def test_every_event_is_kept_and_every_run_gives_the_same_result_and_exports(place, name):
    engine = opened(name)
    for run, body in stored(name, "SELECT run, body FROM events"):
        then = json.loads(body)
        then.get("spec", then).get("setup", {}).pop("small", None)
        home = engine.card(run).decision if then["type"] == "outcome" else run
        kept = [
            event.model_dump(mode="json")
            for event in engine.record(home).events
            if event.type == then["type"]
        ]
        assert then in [like(event, then) for event in kept]
    results = deepcopy(RESULTS[name])
    assert [card.run for card in engine.journal.summaries(unlisted=True)] == [each["run"] for each in results]
    for then in results:
        result = engine.result(then["run"])
        # The program's own sentences may be reworded, so only their presence is held.
        assert [bool(then.pop(key)) for key in WORDED] == [bool(getattr(result, key)) for key in WORDED]
        for call in then["calls"]:
            del call["label"]
        then.pop("outcome")  # it is now the decision's
        assert like(result.model_dump(mode="json"), then) == then
        for kind in ("verdict", "transcript", "html", "adr") if result.verdict else ():
            assert result.verdict.bottom_line in reports.render(kind, engine.record(result.run), result)


@BOTH
def test_unfinished_runs_reach_a_verdict_and_nothing_is_paid_for_twice(place, name):
    engine = opened(name)
    for card in engine.journal.summaries():
        answered = [task for task in engine.record(card.run).tasks() if task.accepted]
        engine.resume(card.run)
        made = carry_on(engine, card.run)
        assert engine.result(card.run).verdict
        assert bool(made) == (card.choice is None)
        assert [engine.record(card.run).task(task.call.id) for task in answered] == answered


def test_an_agent_can_still_answer_the_packet_that_it_was_given(place):
    engine, run = opened(), CASES["waiting for the chair"]
    (task,) = engine.next(run).tasks
    text = reply("chair", task.prompt, task.call.reply_schema)
    engine.submit(run, judge(task.call, Attempt(call=task.call.id, at=now(), text=text, capture="copied")))
    assert engine.record(run).task(task.call.id).accepted
    carry_on(engine, run)
    assert "{customer}" in engine.result(run).verdict.recommendation


def test_decisions_keep_their_outcomes_tripwires_and_record_and_take_follow_ups(place):
    engine = opened()
    deep = decisions.decision(engine, CASES["upheld"])
    assert [step.run for step in deep.steps] == [CASES[case] for case in ("deep", "upheld", "overturned")]
    assert (deep.choice, [dig.run for dig in deep.digs]) == (KEEP, [CASES["dig"]])
    assert [(each.run, each.note) for each in deep.outcomes if isinstance(each, Outcome)] == [
        (CASES["deep"], "First note."),
        (CASES["upheld"], "Second note."),
    ]
    assert [each.state for each in deep.tripwires] == ["clear", "upcoming", "clear"]
    assert [entry.run for entry in decisions.listed(engine, search="first note")] == [deep.run]

    # The release had split one decision in two, when its middle run was deleted.
    assert engine.result(CASES["split"]).superseded_by == CASES["orphan"]
    due = [
        [each.run, each.number, str(each.day)] for each in decisions.due(engine, date.today(), upcoming=True)
    ]
    assert sorted(due) == sorted(each for each in SEEN["due"] if each[0] != CASES["split"])
    record = decisions.track_record(engine).model_dump(mode="json")
    assert record == SEEN["track_record"] | {"decisions": 4, "no_result": 3}
    assert engine.delete(CASES["split"], with_followups=True) == [CASES["split"], CASES["orphan"]]

    parent = engine.record(CASES["upheld"]).spec.parent
    assert (parent.audit, parent.model) == ((first := engine.result(CASES["deep"])).audit, first.model)
    for kind, values in (("dig", {}), ("disagree", {}), ("update", {"monthly_churn": "5%"})):
        run = engine.start(
            *followups.follow_up(engine, CASES["overturned"], kind, "And annual plans?", values)
        )
        assert ("answer" in carry_on(engine, run)) == (kind == "dig")
        assert engine.result(run).verdict
    assert engine.result(CASES["deep"]).superseded_by == run
    assert engine.result(run).model.figures[0].value == pytest.approx(1200 * 0.95**12 * 49)


@BOTH
def test_old_calculations_run_as_a_model_and_draw_the_curves_that_the_release_drew(name):
    checked = 0
    engine = opened(name)
    result = next(engine.result(card.run) for card in reversed(engine.history()) if card.choice)
    for curve in result.audit.break_evens:
        for point in curve.curve[::12]:
            value = point.value * curve.display_scale / 100
            inputs = [
                each.model_copy(update={"value": value}) if each.unit == "%" else each
                for each in result.model.inputs
            ]
            moved = workbench.run_model(
                result.model.model_copy(update={"inputs": inputs}), (), engine.journal.blob, 1
            )
            assert [figure.value for figure in moved.figures] == pytest.approx([point.chosen, point.rival])
            checked += 1
    assert checked == 3
    assert (result.model.winner, result.model.outcomes[0].option) == (RAISE, RAISE)


def sums(*rows, **inputs):
    declared = [{"name": name, "value": value, "unit": unit} for name, (value, unit) in inputs.items()]
    return {
        "calculations": [
            {"name": name, "inputs": declared, "expression": expression, "result": result, "unit": unit}
            for name, expression, result, unit in rows
        ]
    }


@pytest.mark.parametrize(
    ("verdict", "code"),
    [
        (sums(("a", "1,200 * (1 - rate)", 1020, None), rate=(15, "%")), "a = 1200 * (1 - rate)"),
        (sums(("a", "1200 x 0.85 = 1020", 1020, None), rate=(0.15, "%")), "a = 1200 * (1 - rate)"),
        (sums(("a", "200 * rate / 100", 1, None), rate=(0.5, "%")), "a = 200 * (rate * 100) / 100"),
        (sums(("a", "200 * 15%", 30, None), rate=(15, "percent")), "a = 200 * rate"),
        (
            sums(("a", "3 / 4 * 100", 75, "%"), ("b", "a + 1", 76, None)),
            "a = (3 / 4 * 100) / 100\nb = a * 100 + 1",
        ),
        (sums(("a", "11 * 111", 1221, None), ("a", "1221 * 2", 2442, None)), "a = 11 * 111\na_2 = a * 2"),
        (
            sums(("min", "sqrt(in)", 3, None), **{"in": (9, None)}),
            "from math import sqrt\n\nvalue_min = sqrt(value_in)",
        ),
        (sums(("a", "9^9^9^9", 1, None)), None),
        (sums(("a", "open('x')", 1, None)), None),
        (sums(("a", "about half of last year", 1, None)), None),
    ],
)
def test_expressions_as_chairs_wrote_them(verdict, code):
    model = as_model(verdict)
    assert (model and model["code"]) == code
    if model:
        run = workbench.run_model(Model.model_validate(model), (), bytes, 1)
        assert [each.value for each in run.figures] == pytest.approx(
            [each["value"] for each in model["figures"]]
        )


def test_a_migration_killed_half_way_loses_nothing(place):
    install()
    code = """import os
from decision_council.engine.journal import format_1, open_journal
format_1._gather = lambda *_: os._exit(9)
open_journal()"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 9
    for query in ("SELECT * FROM events ORDER BY run, seq", "SELECT * FROM runs ORDER BY run"):
        with database() as execute:
            assert execute(query).fetchall() == stored("format-1-cases", query)
    assert Engine(open_journal()).result(CASES["overturned"]).verdict.choice == KEEP


@pytest.mark.parametrize("body", ['{"type": "iss', '{"type": "attempt"}'])
def test_a_damaged_run_is_named_and_the_rest_are_migrated(place, body):
    install()
    with database() as execute:
        execute("UPDATE events SET body = ? WHERE run = ? AND seq = 2", (body, CASES["dig"]))
    engine = Engine(open_journal())
    assert [card.run for card in engine.history() if card.damaged] == [CASES["dig"]]
    assert "annual plans" in engine.card(CASES["dig"]).title
    with pytest.raises(Damaged, match=f"council delete {CASES['dig']}"):
        engine.result(CASES["dig"])
    assert engine.result(CASES["overturned"]).verdict.choice == KEEP
    assert decisions.delete(engine, CASES["dig"]).deleted
