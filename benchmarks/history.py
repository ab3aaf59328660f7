"""The decision journal at 10,000 decisions: its commands, start-up included, and the work behind them.

Run from the repository's root, on Linux or macOS: python -m benchmarks.history
With TEST_DATABASE_URL set (source .ci/services), it measures a scratch Postgres database too.
"""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from datetime import date, timedelta

from decision_council.engine import Engine
from decision_council.engine.cards import summarise
from decision_council.engine.journal import open_journal
from decision_council.protocol.events import Outcome, Settled
from decision_council.protocol.planner import Finished
from decision_council.protocol.verdict.stored import Tripwire
from decision_council.service import decisions
from tests.fakes import QUESTION, Council, spec
from tests.team.services import database

DECISIONS = 10_000
COMMANDS = ["list", "list topic77x", "list pro", "list --json", "due", "track-record", "delete last"]


def fill(engine):
    """Copies a scripted standard council's events, under index cards that differ.

    Each has 400 words of a 20,000-word vocabulary and three tripwires. One in fifty has them still open.
    """
    record, draw = Council(engine=engine).record, random.Random(0)
    card = summarise(record, Finished())
    vocabulary = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(20_000)]
    for number in range(DECISIONS - 1):
        run, question = f"{number:012x}", f"{QUESTION} topic{number}x"
        days = [date.today() + timedelta(draw.randint(-700, 90)) for _ in range(3)]
        went = draw.choice(["well", "mixed", "badly"])
        copy = card.with_changes(
            run=run,
            decision=run,
            created=card.created - timedelta(hours=number + 1),
            question=question,
            confidence=draw.choice(["low", "medium", "high"]),
            tripwires=[Tripwire(signal="Churn passes 5%", date=str(day), action="Roll back") for day in days],
            days=days,
            settled={n: Settled(at=card.created, number=n, state="clear") for n in (1, 2, 3) if number % 50},
            outcomes=[Outcome(at=card.created, chose="Raise", followed=True, went=went)]
            if number % 2
            else [],
            text=" ".join([question, *draw.sample(vocabulary, 400)]),
        )
        engine.journal.create(copy, record.events)
    return sum(len(event.model_dump_json()) for event in record.events)


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(engine, environment):
    asked = spec("Should Pro subscribers get a discount?")
    calls = {
        "search, a rare word": lambda: decisions.listed(engine, search="topic77x", limit=20),
        "search, a word in all": lambda: decisions.listed(engine, search="pro", limit=20),
        "open a decision": lambda: decisions.decision(engine, f"{77:012x}"),
        "due": lambda: decisions.due(engine, date.today()),
        "find memories": lambda: decisions.remember(engine, asked),
    }
    for name, call in calls.items():
        call()
        began = time.perf_counter()
        call()
        print(f"  {name:28}{time.perf_counter() - began:6.3f} s", flush=True)
    for command in COMMANDS:
        began, before = time.perf_counter(), cpu_seconds()
        arguments = [sys.executable, "-m", "decision_council", *command.split()]
        subprocess.run(arguments, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        wall, cpu = time.perf_counter() - began, cpu_seconds() - before
        print(f"  council {command:20}{wall:6.2f} s, {cpu:.2f} s of the command's CPU", flush=True)


if __name__ == "__main__":
    for name in ["SQLite", "Postgres"] if os.environ.get("TEST_DATABASE_URL") else ["SQLite"]:
        with (
            tempfile.TemporaryDirectory() as home,
            database() if name == "Postgres" else nullcontext("") as url,
        ):
            own = {"COUNCIL_HOME": home, "COUNCIL_DATABASE_URL": url}
            os.environ.update(own)
            size = fill(engine := Engine(open_journal()))
            print(f"{name}: {DECISIONS:,} decisions, {size * DECISIONS / 1e6:.0f} MB of events", flush=True)
            inherited = {key: os.environ[key] for key in ("PATH", "PYTHONPATH") if key in os.environ}
            measure(engine, inherited | own | {"HOME": home})
