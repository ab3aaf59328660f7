"""CPU time of the history commands on a journal of 10,000 runs, start-up included.

Run from the repository's root, on Linux or macOS: python -m benchmarks.history
"""

import os
import random
import resource
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from decision_council.engine import Engine
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.protocol.events import Outcome
from decision_council.protocol.replies import Tripwire
from tests.fakes import QUESTION, Council

RUNS = 10_000
COMMANDS = ["list", "list topic77x", "list --json", "due", "due --calendar {file}", "track-record"]


def fill(folder, runs):
    """Varies one scripted run's index card. Only the first event is copied: these commands read none."""
    council, draw = Council(engine=Engine(SqliteJournal(folder))), random.Random(0)
    (card,), started = council.engine.history(), council.record.events[0]
    for number in range(runs - 1):
        question = f"{QUESTION} topic{number}x " + "Some more background to the decision. " * 10
        days = [date.today() + timedelta(draw.randint(-700, 90)) for _ in range(3)]
        went = draw.choice(["well", "mixed", "badly"])
        changes = {
            "run": f"{number:012x}",
            "created": card.created - timedelta(hours=number),
            "question": question,
            "confidence": draw.choice(["low", "medium", "high"]),
            "tripwires": [Tripwire(signal="Churn passes 5%", date=str(d), action="Roll back") for d in days],
            "outcome": Outcome(at=card.created, chose="Raise", followed=True, went=went)
            if number % 2
            else None,
        }
        spec = started.spec.model_copy(update={"question": question, "lenses": ()})
        council.engine.journal.create(
            card.model_copy(update=changes), [started.model_copy(update={"spec": spec})]
        )


def cpu_seconds(folder, command):
    file = folder / "tripwires.ics"
    file.unlink(missing_ok=True)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        [sys.executable, "-m", "decision_council", *(word.format(file=file) for word in command.split())],
        env={"PATH": os.environ["PATH"], "HOME": str(folder), "COUNCIL_HOME": str(folder)},
        capture_output=True,
        check=True,
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folders = {runs: Path(scratch, str(runs)) for runs in (100, RUNS)}
        for runs, folder in folders.items():
            fill(folder, runs)
        for command in COMMANDS:
            times = (f"{cpu_seconds(folder, command):5.2f} s at {runs:,}" for runs, folder in folders.items())
            print(f"{command:24}", *times, sep="  ", flush=True)
