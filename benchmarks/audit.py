"""Scores the checks on model-labelled verdicts, through whole councils. docs/audit.md has the method.

    python -m benchmarks.audit [WORK]

The proofreader is a model, and its recorded replies are used. To ask it afresh, name a folder: the packets are written
there, in lanes that hold one verdict of each decision. Have each lane answered in a fresh context, and run this again.
"""

import asyncio
import json
import sys
import tomllib
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from decision_council.engine import Engine, judge, now
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.inputs import intake
from decision_council.inputs.settings import Settings
from decision_council.protocol.events import Attempt
from decision_council.protocol.packets import schema_note
from decision_council.protocol.planner import Work
from decision_council.protocol.spec import Setup
from decision_council.runner.tools import complete
from decision_council.service.decisions.scores import wilson

VERDICTS = Path(__file__).with_name("verdicts")
PROOFS = VERDICTS / "proofs.json"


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
        "redraft": {"advice": choice, "choice": choice},
        "write": {"advice": choice, "choice": choice},
        "model": decision["model"] | own,
        "chair": verdict | {"confidence": "medium"},
        "mend": verdict | {"confidence": "medium"},
    }


def labelled():
    for file in sorted(VERDICTS.glob("*.toml")):
        for number, decision in enumerate(tomllib.loads(file.read_text("utf-8"))["decision"]):
            for lane, verdict in enumerate(decision["verdict"]):
                yield f"lane-{lane}/{file.stem}-{number}", decision, verdict


def play(engine, decision, said):
    """The run's id, and the task that it waits for, if `said` lacks a reply."""
    settings = Settings(seats=["executor"], workbench="on", moderator="off", seed=1)
    run = engine.start(intake.build(decision["question"], settings, Setup(), driver="agent"))
    while isinstance(step := engine.next(run), Work):
        for task in step.tasks:
            if task.call.role not in said:
                return run, task
            attempt = judge(
                task.call, Attempt(call=task.call.id, at=now(), text=json.dumps(said[task.call.role]))
            )
            if not attempt.reply:
                raise SystemExit(attempt.error)
            engine.submit(run, asyncio.run(complete(engine.journal, engine.record(run), task.call, attempt)))
    return run, None


def ask_afresh(engine, work):
    """Records the proofreader's replies, once all are in."""
    proofs, owed = {}, 0
    for name, decision, verdict in labelled():
        reply = work / f"{name}.reply.json"
        if reply.exists():
            proofs[name] = {key: json.loads(reply.read_text("utf-8"))[key] for key in ("traced", "slips")}
            continue
        _, task = play(engine, decision, replies(decision, verdict))
        reply.parent.mkdir(parents=True, exist_ok=True)
        packet = f"{task.prompt}{schema_note(task.call.reply_schema)}\n\nWrite your reply to {reply}\n"
        (work / f"{name}.md").write_text(packet, "utf-8")
        owed += 1
    if owed:
        raise SystemExit(f"{owed} packets under {work} await their replies.")
    PROOFS.write_text(json.dumps(proofs, indent=1, ensure_ascii=False) + "\n", "utf-8")


def score(engine):
    counts, proofs = defaultdict(list), json.loads(PROOFS.read_text("utf-8"))
    for name, decision, verdict in labelled():
        run, _ = play(engine, decision, replies(decision, verdict) | {"proofread": proofs[name]})
        failed = [finding.message for finding in engine.result(run).audit.findings if finding.failed]
        kind = "Planted" if "planted" in verdict else "Sound"
        record = engine.record(run)
        counts[kind].append(bool(record.tasks("repair_model", "mend")))
        counts[f"{kind}, by a check in code"].append(bool(failed))
        reasons = [*failed, *(slip["wrong"] for slip in proofs[name]["slips"])]
        print(f"{name}: {verdict.get('planted', 'sound')}\n    {' '.join(reasons) or 'PASSED'}")
    for kind, results in sorted(counts.items()):
        low, high = wilson(sum(results), len(results))
        print(f"{kind}: {sum(results)} of {len(results)} sent back (95%: {low:.0%} to {high:.0%})")


def main():
    with TemporaryDirectory() as folder:
        engine = Engine(SqliteJournal(Path(folder)))
        if sys.argv[1:]:
            ask_afresh(engine, Path(sys.argv[1]).absolute())
        score(engine)


if __name__ == "__main__":
    main()
