"""Writes released/format-1-cases, from scripted councils. Only the release that had format 1 can run it:

git worktree add ../released cd5d167
cd ../released && PYTHONPATH=src:. python PATH/TO/write_format_1.py
"""

import asyncio
import json
import sqlite3
import tempfile
from contextlib import closing
from datetime import date
from pathlib import Path

from decision_council.followups import follow_up
from decision_council.journal.sqlite import SqliteJournal

from decision_council import decisions
from decision_council.engine import Engine, judge, now
from decision_council.models.seam import ModelError
from decision_council.protocol.events import Attempt
from decision_council.runner import drive
from tests.fakes import KEEP, QUESTION, Council, FakeRouter, scripted, spec

INPUTS = [
    {"name": "Subscribers", "value": 1200, "unit": None, "origin": "brief"},
    {"name": "Monthly churn", "value": 2, "unit": "%", "origin": "assumption"},
]
RULING = {
    "calculations": [
        {
            "name": "raised",
            "inputs": INPUTS,
            "expression": "subscribers * (1 - monthly churn / 100)^12 * $49",
            "result": 46141,
            "unit": "$",
        },
        {"name": "kept", "inputs": [], "expression": "subscribers × 29", "result": 34800, "unit": "$"},
    ],
    "comparison": {"chosen": "raised", "rival": "kept", "better": "higher"},
    "runner_up": KEEP,
    "recommendation": "Revenue rises to $46,141 a month. Write to {customer} first.",
    "tripwires": [
        {"signal": "Churn passes 4%", "date": "2020-03-01", "action": "Pause the rise"},
        {"signal": "Sign-ups halve", "date": "by 5 March 2099", "action": "Roll back"},
        {"signal": "A rival cuts its price", "date": "after launch", "action": "Look again"},
    ],
}


def script(role, prompt, schema):
    if role == "triage":
        return {"offers": "argument" if "Rivals will" in prompt else "pressure"}
    if role == "reconsider":
        return RULING | {"choice": KEEP, "bottom_line": "Keep the price.", "comparison": None}
    return RULING if role in ("chair", "revise") else None


def losing(lost):
    return lambda role, *rest: ModelError("rejected", "No.") if role == lost else script(role, *rest)


def fill(engine):
    def ask(case, script=script, **settings):
        return Council(
            script, f"{QUESTION} ({case})", engine=engine, seats=["contrarian", "executor"], **settings
        ).run

    def follow(run, kind, text, script=script):
        asyncio.run(
            drive(engine, FakeRouter(script), run := engine.start(*follow_up(engine, run, kind, text)))
        )
        return run

    def step_to(role):
        run = engine.start(spec(f"{QUESTION} (step to {role})", depth="quick", fields={"driver": "agent"}))
        while (task := engine.next(run).tasks[-1]).call.role != role or len(engine.next(run).tasks) > 2:
            text = scripted(script, task.prompt, task.call.reply_schema)
            engine.submit(
                run, judge(task.call, Attempt(call=task.call.id, at=now(), text=text, capture="copied"))
            )
        return run

    cases = {"finished": ask("finished"), "deep": ask("deep", depth="deep")}
    decisions.record_outcome(engine, cases["deep"], "1", None, "First note.")
    cases["dig"] = follow(cases["deep"], "dig", "What about annual plans?")
    cases["upheld"] = follow(cases["deep"], "disagree", "Are you sure?")
    cases["overturned"] = follow(cases["upheld"], "disagree", "Rivals will undercut us.")
    decisions.record_outcome(engine, cases["upheld"], "1", "badly", "Second note.")

    cases["split"] = ask("split", depth="quick")
    middle = follow(cases["split"], "disagree", "Are you sure?")
    cases["orphan"] = follow(middle, "disagree", "Rivals will undercut us.")
    engine.delete(middle)

    cases["failed at the chair"] = ask("chair", losing("chair"))
    cases["failed at revise"] = ask("revise", losing("revise"), depth="deep")
    cases["failed objection"] = follow(cases["finished"], "disagree", "Rivals will.", losing("reconsider"))
    cases["waiting for answers"], cases["waiting for the chair"] = step_to("answer"), step_to("chair")
    return cases


if __name__ == "__main__":
    fixture = Path(__file__).with_name("released") / "format-1-cases.db"
    with tempfile.TemporaryDirectory() as folder:
        cases = fill(engine := Engine(journal := SqliteJournal(Path(folder))))
        due = [
            [each.run, each.number, str(each.day)]
            for each in decisions.due(engine, date.today(), upcoming=True)
        ]
        seen = {"cases": cases, "due": due, "track_record": decisions.track_record(engine).model_dump()}
        fixture.with_suffix(".json").write_text(f"{json.dumps(seen)}\n")
        results = [engine.result(card.run).model_dump_json() for card in journal.summaries(unlisted=True)]
        fixture.with_suffix(".jsonl").write_text("".join(f"{each}\n" for each in results))
        with closing(sqlite3.connect(journal.path)) as db:
            db.execute("VACUUM INTO ?", (str(fixture),))
