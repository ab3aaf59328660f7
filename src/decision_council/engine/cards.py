"""Derives a run's index card from its record."""

from datetime import date

from decision_council.engine.assemble import status
from decision_council.engine.journal.summary import Summary
from decision_council.protocol import briefing
from decision_council.protocol import events as ev
from decision_council.protocol.base import Attachment
from decision_council.protocol.planner import Plan
from decision_council.protocol.record import Record
from decision_council.protocol.roles import ROLES
from decision_council.protocol.verdict.stored import Verdict

_TITLE_CHARS = 160
_UNREAD = {"assessment", "calculations", "comparison", "confidence", "door", "quotations", "why", "findings"}
_LABELS = {"origin", "seat", "seats", "topic"}


def remembered(memory: Attachment) -> str:
    """The run whose verdict a memory holds. Its name ends with the id."""
    return memory.name.rpartition(" ")[2]


def _title(decision: str) -> str:
    line = " ".join(decision[: _TITLE_CHARS * 4].split())
    return line if len(line) <= _TITLE_CHARS else line[: _TITLE_CHARS - 1].rstrip() + "…"


def _day(written: str, closed: ev.Closed) -> date | None:
    try:
        return closed.days.get(written) or date.fromisoformat(written.strip()[:10])
    except ValueError:
        return None


def _settled(record: Record) -> dict[int, ev.Settled]:
    settled: dict[int, ev.Settled] = {}
    for event in record.events:
        if isinstance(event, ev.Settled):
            settled[event.number] = event
        elif isinstance(event, ev.Replaced):
            settled = {}
    return settled


def _vendors(record: Record) -> list[str]:
    setup, found = record.spec.setup, set()
    for event in record.events:
        if isinstance(event, ev.Started):
            setup = event.spec.setup
        elif isinstance(event, ev.Resumed):
            setup = event.setup
        elif isinstance(event, ev.Attempt) and event.reply and event.model and not event.reused:
            received = ROLES[record.history[event.call].call.role].receives
            # A vendor that only searched was given questions of fact, and not the decision.
            if "brief" in received or "question" in received:
                found.add(setup.traits_of(event.model).vendor)
    return sorted(found - {""})


def _strings(value: object) -> list[str]:
    if isinstance(value, dict):
        return _strings([part for key, part in value.items() if key not in _LABELS])
    if isinstance(value, list):
        return [text for part in value for text in _strings(part)]
    return [value] if isinstance(value, str) else []


def _text(record: Record, verdict: Verdict | None) -> str:
    spec, brief = record.spec, briefing.brief(record)
    texts = [brief.decision, *brief.options[:-1], spec.question, spec.parent.text if spec.parent else ""]
    texts += [file.name for file in spec.attachments]
    if record.clarified:
        texts.append(record.clarified.answer)
    if verdict:
        texts += _strings(verdict.model_dump(exclude=_UNREAD))
    texts += [event.note or "" for event in _settled(record).values()]
    notes: list[str] = []
    for event in record.events:
        if isinstance(event, ev.Outcome):
            notes.append(event.note or "")
        elif isinstance(event, ev.OutcomeRemoved):
            notes = []
    return "\n".join([*texts, *notes, record.outcome.chose if record.outcome else ""])


def summarise(record: Record, plan: Plan) -> Summary:
    spec, closed = record.spec, record.closed or ev.Closed()
    verdict = closed.verdict
    tripwires = verdict.tripwires if verdict else []
    return Summary(
        run=record.run,
        decision=record.decision,
        status=status(record, plan),
        created=record.created,
        title=_title(briefing.brief(record).decision),
        question=spec.question[:500],
        parent=spec.parent.run if spec.parent else None,
        follow_up=spec.parent.kind if spec.parent else None,
        choice=verdict.choice if verdict else None,
        bottom_line=verdict.bottom_line if verdict else None,
        confidence=closed.audit.confidence if closed.audit else None,
        tripwires=tripwires,
        driver=spec.driver,
        owner=spec.owner,
        listed=spec.listed,
        said=spec.parent.text[:500] if spec.parent else "",
        advice_changed=verdict.advice_changed if verdict else None,
        days=[_day(tripwire.date, closed) for tripwire in tripwires],
        settled=_settled(record),
        outcomes=[event for event in record.events if isinstance(event, ev.Outcome | ev.OutcomeRemoved)],
        vendors=_vendors(record),
        drew_on=[remembered(memory) for memory in spec.memories],
        text=_text(record, verdict),
    )
