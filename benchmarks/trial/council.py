"""The product's arm: real councils in step mode, whose calls are grouped into lanes."""

import json
import os
import subprocess
import sys
from collections import defaultdict

from decision_council import reports
from decision_council.engine import Engine
from decision_council.engine.journal.sqlite import SqliteJournal


class Councils:
    def __init__(self, work):
        self.work, self.home = work, work / "home"
        self.engine = Engine(SqliteJournal(self.home))
        self._index = work / "runs.json"
        self.runs = json.loads(self._index.read_text()) if self._index.exists() else {}

    def _council(self, *arguments, typed=""):
        bare = {"HOME": self.work, "COUNCIL_HOME": self.home, "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
        command = [sys.executable, "-m", "decision_council", *arguments, "--json"]
        ran = subprocess.run(
            command, env=bare, cwd=self.work, input=typed, capture_output=True, encoding="utf-8"
        )
        if not ran.stdout:
            sys.exit(ran.stderr)
        return json.loads(ran.stdout)

    def _step(self, case):
        if case.name in self.runs:
            return self._council("collect", self.runs[case.name], "--isolation=separate")
        files = [f"--context={file}" for file in sorted(case.glob("files/*"))]
        flags = ["--depth=standard", "--no-scan", "--no-memory", "--yes", "--files", *files]
        step = self._council("start", "-", *flags, typed=(case / "question").read_text("utf-8"))
        self.runs[case.name] = step["run"]
        self._index.write_text(json.dumps(self.runs))
        return step

    def lanes(self, cases):
        """Takes in the replies. A lane is one seat of one round, across the cases."""
        lanes = defaultdict(list)
        for case in cases:
            step = self._step(case)
            if step["blocker"]:
                sys.exit(f"{case.name}: {step['blocker']}")
            for call in step["calls"]:
                task = self.engine.record(step["run"]).task(call["id"])
                lanes[f"{task.round}-{task.call.slot}"].append(call["packet"])
        return lanes

    def advice(self, name):
        """As the user would read it, without the account of the panel."""
        result = self.engine.result(self.runs[name])
        return reports.advice(result) if result.verdict else None

    def characters(self, name):
        """Of every packet and reply. Step mode is told no token counts."""
        tasks = self.engine.record(self.runs[name]).tasks()
        return sum(len(task.prompt + each.addition + each.text) for task in tasks for each in task.attempts)

    def rounds(self, name):
        record = self.engine.record(self.runs[name])
        return [each for each in record.rounds if record.tasks(each)]
