"""Writes the fixture for a new journal format, from scripted councils: python -m tests.journal.release"""

import asyncio
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from decision_council.engine import Engine, now
from decision_council.engine.journal.sql import MIGRATIONS
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.models.seam import ModelError
from decision_council.protocol import events as ev
from decision_council.protocol.base import Attachment
from decision_council.runner import drive
from decision_council.service import stress
from decision_council.service.followups import follow_up
from tests.fakes import RAISE, Council, FakeRouter, lens_of, spec

RELEASED = Path(__file__).with_name("released")
INPUTS = [
    {"name": "subscribers", "value": 1200, "unit": None, "origin": "brief"},
    {"name": "churn", "value": 0.15, "unit": "%", "origin": "assumption"},
]
RULING = {
    "calculations": [
        {"name": "raised", "inputs": INPUTS, "expression": "subscribers * (1 - churn) * 49", "result": 52980},
        {"name": "kept", "inputs": [], "expression": "subscribers * 29", "result": 34800},
    ],
    "comparison": {"chosen": "raised", "rival": "kept", "better": "higher"},
    "recommendation": "Revenue rises to $52,980 a month. 价格 €",
    "tripwires": [{"signal": "Churn passes 20%", "date": "2027-03-01", "action": "Pause the rise"}],
    "outside_facts": [{"claim": "Rivals charge more.", "topic": "rivals", "key": True}],
}


def script(role, prompt, schema):
    if role == "frame" and "Ask me" in prompt:
        return {"clarifying_question": {"question": "Are plans annual?", "assumption": "They are monthly."}}
    return RULING if role in ("chair", "revise") else None


def losing(lost):
    return lambda role, prompt, schema: (
        ModelError("rejected", "No.") if lost in (role, lens_of(prompt)) else None
    )


def fill(engine):
    def carry_on(run):
        asyncio.run(drive(engine, FakeRouter(script), run))

    table = Attachment(name="plans.csv", text="plan,subscribers\nPro,1200")
    deep = Council(script, engine=engine, depth="deep", moderator="on", fields={"uploads": [table]}).run
    outcome = ev.Outcome(at=now(), chose=RAISE, followed=True, went="well", note="Few left.")
    engine.change(deep, lambda _: [ev.Saved(files=("council-verdict.md",)), outcome])

    asking = {"can_ask": True, "approve_brief": True, "owner": "finance"}
    quick = Council(script, "Raise Pro to $49? Ask me.", engine=engine, depth="quick", fields=asking).run
    engine.clarify(quick, "Monthly.")
    carry_on(quick)
    engine.approve(quick, engine.result(quick).brief)
    carry_on(quick)
    engine.replace(quick, "chair", "It misread the brief.")
    carry_on(quick)
    for kind in ("dig", "disagree"):
        carry_on(engine.start(*follow_up(engine, quick, kind, "What about annual plans?")))
    reruns = stress.begin(engine, stress.plan(engine, quick))
    for rerun in reruns:
        carry_on(rerun)
    stress.conclude(engine, quick, reruns)

    Council(losing("Outsider"), engine=engine)
    Council(losing("chair"), engine=engine, depth="quick")
    engine.stop(engine.start(spec(depth="quick")), "It was cancelled.")
    engine.start(spec(depth="quick", fields={"driver": "agent"}))


if __name__ == "__main__":
    fixture = RELEASED / f"format-{len(MIGRATIONS)}.db"
    if fixture.exists():
        sys.exit(f"{fixture.name} is released, and is never written again.")
    with tempfile.TemporaryDirectory() as folder:
        fill(engine := Engine(journal := SqliteJournal(Path(folder))))
        results = [
            engine.result(card.run).model_dump(mode="json") for card in journal.summaries(unlisted=True)
        ]
        fixture.with_suffix(".jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in results))
        with closing(sqlite3.connect(journal.path)) as db:
            db.execute("VACUUM INTO ?", (str(fixture),))
