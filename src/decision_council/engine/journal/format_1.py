"""Rewrites the runs of a format 1 journal. No other code knows their shape.

It works on plain JSON, so that today's types cannot change what it understands. Only the index cards,
which are derived, are made by today's code.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from decision_council.engine.cards import summarise
from decision_council.engine.journal.calculations import as_model
from decision_council.engine.journal.schema import Execute
from decision_council.engine.journal.sql import Journal, unreadable
from decision_council.errors import InputError
from decision_council.models.traits import with_traits
from decision_council.protocol.events import load_event
from decision_council.protocol.planner import plan
from decision_council.protocol.record import Record
from decision_council.protocol.spec import Setup

Json = dict[str, Any]

_RULINGS = ("chair", "revise", "reconsider")
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, AssertionError, RecursionError)
# An objection that is upheld keeps its parent's audit, so it needs one even if the parent is gone.
_LOST_AUDIT = {
    "ready_to_act": True,
    "findings": [],
    "checks": 0,
    "confidence": "low",
    "cap_reasons": ["The audit of this verdict was deleted with its run."],
    "break_evens": [],
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(month.title() for month in _MONTHS)})[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?(?![\d%a-z]|[.,]\d)"
_DATE = re.compile(
    rf"\b(?:(?P<iso>\d{{4}}-\d\d-\d\d)(?!\d)"
    rf"|(?P<named>{_MONTH} {_DAY}|{_DAY} (?:of )?{_MONTH})(?:,? (?P<year>(?:19|20)\d\d)\b)?)"
)


@dataclass
class _Run:
    id: str
    created: str
    owner: str
    parent: str | None
    decision: str
    endings: list[Json] = field(default_factory=list)
    """Its closing events, as rewritten. There are several if calls were replaced."""
    closed: Json | None = None
    outcomes: list[Json] = field(default_factory=list)


def _local(at: str) -> datetime:
    return datetime.fromisoformat(at).astimezone()


def _day(written: str, ruled: date) -> date | None:
    """The last date in the words. With no year it is the next such day, or else the one just gone."""
    if not (found := list(_DATE.finditer(written[:100]))):
        return None
    iso, named, year = found[-1].group("iso", "named", "year")
    days = []
    for candidate in [int(year)] if year else range(ruled.year - 1, ruled.year + 2):
        with suppress(ValueError):
            if iso:
                return date.fromisoformat(iso)
            month = next(number for number, name in enumerate(_MONTHS, 1) if name in named.lower())
            days.append(date(candidate, month, int(re.sub(r"\D", "", named))))
    return min(days, key=lambda day: (day < ruled, abs(day - ruled)), default=None)


def _setup(old: Json) -> Json:
    setup = Setup.model_validate({key: value for key, value in old.items() if key != "small"})
    # An address in the environment may be unusable today, and only the vendors' names need it.
    with suppress(InputError):
        setup = with_traits(setup)
    traits = [
        setup.traits_of(model).model_dump() | dict.fromkeys(("small", "built_in"), model.startswith("local:"))
        for model in setup.every_model
    ]
    return {key: value for key, value in old.items() if key != "small"} | {"traits": traits}


def _verdict(reply: Json) -> Json:
    return reply | {"why": [{"text": reply["recommendation"]}]}


def _parent(old: Json, run: _Run, runs: dict[str, _Run]) -> Json:
    verdict = _verdict(old["verdict"])
    endings = runs[old["run"]].endings if old["run"] in runs else []
    audits = [
        ending["audit"]
        for ending in endings
        if all(ending["verdict"].get(key) == verdict[key] for key in ("choice", "bottom_line", "why"))
    ]
    return old | {
        "verdict": verdict,
        "audit": audits[-1] if audits else _LOST_AUDIT,
        "model": as_model(verdict),
        "decision": run.decision if old["kind"] == "disagree" else None,
    }


class _Replies:
    """The replies that still count, folded as format 1 folded them."""

    def __init__(self) -> None:
        self.rounds: dict[str, list[str]] = {}
        self.roles: dict[str, str] = {}
        self.accepted: dict[str, Json] = {}

    def _void_after(self, kept: str) -> None:
        names = list(self.rounds)
        self.rounds = {name: self.rounds[name] for name in names[: names.index(kept) + 1]}

    def apply(self, event: Json) -> None:
        if event["type"] == "issued":
            self.rounds[event["round"]] = [call["id"] for call in event["calls"]]
            self.roles |= {call["id"]: call["role"] for call in event["calls"]}
        elif event["type"] == "attempt" and event["outcome"] == "accepted":
            self.accepted.setdefault(event["call"], event["reply"])
        elif event["type"] == "resumed" and event.get("back_to"):
            self._void_after(event["back_to"])
        elif event["type"] == "replaced":
            name = {call: name for name, calls in self.rounds.items() for call in calls}[event["call"]]
            self._void_after(name)
            self.rounds[name] = [event["by"] if call == event["call"] else call for call in self.rounds[name]]
            self.roles[event["by"]] = self.roles[event["call"]]

    def last(self, *roles: str) -> Json | None:
        live = [call for calls in self.rounds.values() for call in calls if call in self.accepted]
        return next((self.accepted[call] for call in reversed(live) if self.roles[call] in roles), None)


def _closed(old: Json, replies: _Replies, spec: Json, ruled: date) -> Json:
    if upheld := replies.last("uphold"):
        verdict = spec["parent"]["verdict"] | {"response": upheld["response"]}
    elif ruling := replies.last(*_RULINGS):
        verdict = _verdict(ruling)
    else:
        return old
    dates = [tripwire["date"] for tripwire in verdict.get("tripwires", [])]
    days = {written: str(day) for written in dates if (day := _day(written, ruled))}
    return old | {"verdict": verdict, "model": as_model(verdict), "days": days}


def _decision(run: _Run, events: list[Json], runs: dict[str, _Run], firsts: dict[Any, str]) -> str:
    spec = events[0]["spec"]
    calls = [call["id"] for event in events if event["type"] == "issued" for call in event["calls"]]
    kind = spec["parent"]["kind"] if spec.get("parent") else None
    if kind == "stress":
        return run.id
    if kind == "disagree" and run.parent in runs:
        decision = runs[run.parent].decision
    elif kind == "disagree":
        # Its parent was deleted. An objection reuses its parent's calls, so they show where it belongs.
        keys = [(run.owner, spec["question"], call) for call in calls]
        decision = next((firsts[key] for key in keys if key in firsts), run.id)
    else:
        decision = run.id
    for call in calls:
        firsts.setdefault((run.owner, spec["question"], call), decision)
    return decision


def _rewritten(run: _Run, events: list[Json], runs: dict[str, _Run]) -> list[Json]:
    spec = dict(events[0]["spec"])
    spec["setup"] = _setup(spec["setup"])
    # With no folder named for its files, a run on the command line noted the one that it was asked in.
    spec["workspace"] = spec.get("out") or ""
    if spec.get("parent"):
        spec["parent"] = _parent(spec["parent"], run, runs)
    replies, new = _Replies(), [events[0] | {"spec": spec}]
    for event in events[1:]:
        replies.apply(event)
        if event["type"] == "outcome":
            run.outcomes.append(event | {"run": run.id})
        elif event["type"] == "resumed":
            new.append(event | {"setup": _setup(event["setup"])})
        elif event["type"] == "closed":
            run.closed = _closed(event, replies, spec, _local(run.created).date())
            new.append(run.closed)
            if "verdict" in run.closed:
                run.endings.append(run.closed)
        else:
            new.append(event)
            if event["type"] == "replaced":
                run.closed = None
    if not run.closed:
        # Its seats were never offered the workbench, and it was priced without those rounds.
        spec["workbench"] = "off"
    return new


def _seen(closed: Json, outcome: Json) -> list[Json]:
    """An outcome used to clear every tripwire whose day had come, and its result the undated ones."""
    settled = []
    for number, tripwire in enumerate(closed["verdict"].get("tripwires", []), 1):
        day = closed["days"].get(tripwire["date"])
        if day <= str(_local(outcome["at"]).date()) if day else outcome["went"]:
            settled.append({"type": "settled", "at": outcome["at"], "number": number, "state": "clear"})
    return settled


def _add(execute: Execute, run: str, events: list[Json]) -> None:
    (length,) = execute("SELECT length FROM runs WHERE run = ?", (run,)).fetchone()
    for seq, event in enumerate(events, length):
        execute("INSERT INTO events VALUES (?, ?, ?)", (run, seq, json.dumps(event, ensure_ascii=False)))
    execute("UPDATE runs SET length = ? WHERE run = ?", (length + len(events), run))


def _bodies(execute: Execute, run: str) -> list[str]:
    rows = execute("SELECT seq, body FROM events WHERE run = ? ORDER BY seq", (run,)).fetchall()
    (length,) = execute("SELECT length FROM runs WHERE run = ?", (run,)).fetchone()
    if [seq for seq, _ in rows] != list(range(length)):
        raise LookupError("an event is missing")
    return [body for _, body in rows]


def _gather(execute: Execute, decision: list[_Run]) -> None:
    """A decision's outcomes go to its first run, and what they counted as seen is settled."""
    outcomes = sorted(
        (each for run in decision for each in run.outcomes), key=lambda each: _local(each["at"])
    )
    verdicts = [(run.id, run.closed) for run in decision if run.closed and "verdict" in run.closed]
    if outcomes:
        _add(execute, decision[0].id, outcomes)
    if outcomes and verdicts:
        _add(execute, verdicts[-1][0], _seen(verdicts[-1][1], outcomes[-1]))


def _index(journal: Journal, execute: Execute, run: _Run, *, readable: bool) -> None:
    card = unreadable(run.id, run.decision, run.created, run.parent).model_copy(update={"owner": run.owner})
    if readable:
        with suppress(*_DAMAGE):
            record = Record(run.id, [load_event(body) for body in _bodies(execute, run.id)])
            card = summarise(record, plan(record)[0])
            execute("UPDATE runs SET workspace = ? WHERE run = ?", (record.spec.workspace, run.id))
    if card.damaged:
        # What the old card said helps its owner to tell which run this is.
        with suppress(*_DAMAGE):
            (old,) = execute("SELECT summary FROM runs WHERE run = ?", (run.id,)).fetchone()
            question = str(json.loads(old)["question"])
            card = card.model_copy(update={"question": question, "title": f"(damaged) {question[:100]}"})
    journal.file(execute, card)


def upgrade(journal: Journal, execute: Execute) -> None:
    """A run that cannot be understood keeps its events as they are, and is listed as damaged."""
    rows = execute("SELECT run, created, owner, parent, run FROM runs ORDER BY created").fetchall()
    runs: dict[str, _Run] = {}
    firsts: dict[Any, str] = {}
    every = [_Run(*row) for row in rows]
    for run in every:
        try:
            events = [json.loads(body) for body in _bodies(execute, run.id)]
            run.decision = _decision(run, events, runs, firsts)
            new = _rewritten(run, events, runs)
            for event in [*new, *run.outcomes]:
                load_event(json.dumps(event))
        except _DAMAGE:
            continue
        runs[run.id] = run
        execute("DELETE FROM events WHERE run = ?", (run.id,))
        execute("UPDATE runs SET length = 0 WHERE run = ?", (run.id,))
        _add(execute, run.id, new)
    decisions: dict[str, list[_Run]] = {}
    for run in runs.values():
        decisions.setdefault(run.decision, []).append(run)
    for decision in decisions.values():
        _gather(execute, decision)
    for run in every:
        _index(journal, execute, run, readable=run.id in runs)
