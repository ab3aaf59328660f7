"""Writes released/format-2, from scripted councils. Once format 2 is released, it must not be run again.

python -m tests.journal.write_format_2
"""

import asyncio
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from decision_council.engine import Engine
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.inputs.files import read_upload
from decision_council.models.seam import ModelError
from decision_council.runner import drive
from decision_council.service import decisions, followups
from tests import sales
from tests.fakes import KEEP, RAISE, FakeRouter, spec


def losing_the_chair(role, *rest):
    return ModelError("rejected", "No.") if role == "chair" else sales.script(role, *rest)


def fill(engine):
    table = read_upload("sales.csv", sales.CSV)

    def start(**settings):
        return engine.start(spec(**settings).with_changes(attachments=(table,)))

    def perform(run, script=sales.script):
        asyncio.run(drive(engine, FakeRouter(script), run))
        return run

    def follow(run, *request):
        return perform(engine.start(*followups.follow_up(engine, run, *request)))

    first = perform(start())
    objection = follow(first, "disagree", "Rivals will undercut us.")
    update = follow(objection, "update", "A trial lost more than we thought.", {"churn": "20%"})
    decisions.settle_tripwire(engine, update, 1, "fired", "It doubled in March.")
    decisions.record_outcome(engine, update, "1", "well", "Renewals held.")
    return {
        "first": first,
        "objection": objection,
        "update": update,
        "failed at the chair": perform(start(depth="quick"), losing_the_chair),
        "interrupted before any script": start(depth="quick", frame=False, fields={"options": [RAISE, KEEP]}),
    }


if __name__ == "__main__":
    fixture = Path(__file__).with_name("released") / "format-2.db"
    with tempfile.TemporaryDirectory() as folder:
        journal = SqliteJournal(Path(folder))
        engine = Engine(journal)
        cases = fill(engine)
        fixture.with_suffix(".json").write_text(f"{json.dumps(cases)}\n")
        results = [engine.result(card.run).model_dump_json() for card in journal.summaries()]
        fixture.with_suffix(".jsonl").write_text("".join(f"{each}\n" for each in results))
        fixture.unlink(missing_ok=True)
        with closing(sqlite3.connect(journal.path)) as db:
            db.execute("VACUUM INTO ?", (str(fixture),))
