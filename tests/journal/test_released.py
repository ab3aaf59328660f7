"""What a release stored opens, whole, in this one."""

import asyncio
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from decision_council import reports
from decision_council.engine import Engine
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.runner import drive
from tests.fakes import FakeRouter
from tests.journal.release import RELEASED

WORDED = ("blocker", "gaps", "notes")


@pytest.fixture(params=[1])
def fixture(request):
    return RELEASED / f"format-{request.param}.db"


@pytest.fixture
def engine(fixture, tmp_path):
    shutil.copy(fixture, tmp_path / "journal.db")
    return Engine(SqliteJournal(tmp_path))


def like(now, then):
    """`now`, without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: like(now[key], then[key]) for key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(like, now, then))
    return now


def test_every_event_loads_with_all_that_it_held(fixture, engine):
    with closing(sqlite3.connect(f"{fixture.as_uri()}?immutable=1", uri=True)) as db:
        rows = db.execute("SELECT run, seq, body FROM events").fetchall()
    for run, seq, body in rows:
        stored = json.loads(body)
        assert like(engine.record(run).events[seq].model_dump(mode="json"), stored) == stored


def test_every_run_is_listed_gives_the_same_result_and_exports(fixture, engine):
    results = [json.loads(line) for line in fixture.with_suffix(".jsonl").read_text().splitlines()]
    assert [card.run for card in engine.journal.summaries(unlisted=True)] == [each["run"] for each in results]
    for then in results:
        now = engine.result(then["run"])
        # The program's own sentences may be reworded, so only their presence is held.
        assert [bool(then.pop(key)) for key in WORDED] == [bool(getattr(now, key)) for key in WORDED]
        assert like(now.model_dump(mode="json"), then) == then
        for kind in reports.KINDS if now.verdict else ():
            assert now.verdict.bottom_line in reports.render(kind, engine.record(now.run), now)


def test_unfinished_runs_carry_on_and_finished_ones_make_no_call(engine):
    made = {}
    for card in engine.journal.summaries():
        engine.resume(card.run)
        asyncio.run(drive(engine, router := FakeRouter(), card.run))
        assert engine.result(card.run).verdict
        made.setdefault(card.status, []).append(len(router.requests))
    assert made == {"waiting": [5], "incomplete": [5, 1], "partial": [0], "complete": [0, 0, 0, 0]}
