"""Quick scripted decisions and follow-ups."""

import asyncio

from decision_council.runner import drive
from decision_council.service import decisions, followups
from tests.fakes import QUESTION, RAISE, FakeRouter, spec

WIRES = [
    {"signal": "Churn passes 5%", "date": "2020-01-01", "action": "Roll back"},
    {"signal": "Refunds double", "date": "2020-02-01", "action": "Pause"},
]


def finish(engine, run, **ruling):
    """Returns what the models were sent."""

    def script(role, prompt, schema):
        if role == "triage":
            return {"offers": "argument"}
        if role == "frame":
            return {"decision": engine.record(run).spec.question}
        return (
            {"choice": RAISE, "tripwires": WIRES} | ruling if "bottom_line" in schema["properties"] else None
        )

    asyncio.run(drive(engine, router := FakeRouter(script), run))
    return router


def question(engine, text=QUESTION, settings=None, **fields):
    return decisions.remember(
        engine, spec(text, seats=["executor"], depth="quick", **settings or {}).with_changes(**fields)
    )


def ask(engine, text=QUESTION, ruling=None, **fields):
    finish(engine, run := engine.start(question(engine, text, **fields)), **ruling or {})
    return run


def follow(engine, run, kind="disagree", text="Rivals are cheaper.", **ruling):
    finish(engine, run := engine.start(*followups.follow_up(engine, run, kind, text)), **ruling)
    return run
