"""Scores the checks on model-labelled verdicts, through whole councils: python -m benchmarks.audit"""

import asyncio
import json
import tomllib
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from decision_council.engine import Engine, judge, now
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.inputs import intake
from decision_council.inputs.settings import Settings
from decision_council.protocol.events import Attempt
from decision_council.protocol.planner import Work
from decision_council.protocol.spec import Setup
from decision_council.runner.tools import complete
from decision_council.service.decisions.scores import wilson

VERDICTS = Path(__file__).with_name("verdicts")


def replies(decision, verdict):
    """The chair's are the labelled ones. The other seats only have to return."""
    choice, own = verdict["choice"], {key: verdict[key] for key in ("inputs", "code") if key in verdict}
    brief = {
        "decision": decision["question"],
        "options": decision["options"],
        "language": decision["language"],
    }
    return {
        "frame": brief,
        "work": {"scripts": []},
        "straight_work": {"scripts": []},
        "answer": {"argument": "See the choice.", "position": choice, "choice": choice, "confidence": 50},
        "straight": {"advice": choice, "choice": choice},
        "model": decision["model"] | own,
        "chair": verdict | {"confidence": "medium"},
        "mend": verdict | {"confidence": "medium"},
    }


def sent_back(engine, decision, verdict):
    """Why the verdict went back to the chair, if it did."""
    settings = Settings(depth="quick", seats=["executor"], workbench="on", seed=1)
    run, said = (
        engine.start(intake.build(decision["question"], settings, Setup(), driver="agent")),
        replies(decision, verdict),
    )
    while isinstance(step := engine.next(run), Work):
        for task in step.tasks:
            attempt = judge(
                task.call, Attempt(call=task.call.id, at=now(), text=json.dumps(said[task.call.role]))
            )
            if not attempt.reply:
                raise SystemExit(attempt.error)
            engine.submit(run, asyncio.run(complete(engine.journal, engine.record(run), task.call, attempt)))
    return [finding.message for finding in engine.result(run).audit.findings if finding.failed]


def main():
    counts = defaultdict(list)
    with TemporaryDirectory() as folder:
        engine = Engine(SqliteJournal(Path(folder)))
        for file in sorted(VERDICTS.glob("*.toml")):
            for decision in tomllib.loads(file.read_text("utf-8"))["decision"]:
                for verdict in decision["verdict"]:
                    reasons, planted = sent_back(engine, decision, verdict), verdict.get("planted")
                    counts["Planted" if planted else "Sound"].append(bool(reasons))
                    print(f"{file.stem}: {planted or 'sound'}\n    {' '.join(reasons) or 'PASSED'}")
    for kind, results in counts.items():
        low, high = wilson(sum(results), len(results))
        print(f"{kind}: {sum(results)} of {len(results)} sent back (95%: {low:.0%} to {high:.0%})")


if __name__ == "__main__":
    main()
