"""Derives a run's index card from its record."""

from decision_council.engine.assemble import status
from decision_council.engine.journal.summary import Summary
from decision_council.protocol.planner import Finished, Plan
from decision_council.protocol.record import Record
from decision_council.protocol.verdict import closing


def summarise(record: Record, plan: Plan) -> Summary:
    spec, verdict = record.spec, closing.shown(record) if isinstance(plan, Finished) else None
    checked = closing.audited(record) if verdict else None
    return Summary(
        run=record.run,
        status=status(record, plan),
        created=record.created,
        question=spec.question[:500],
        parent=spec.parent.run if spec.parent else None,
        follow_up=spec.parent.kind if spec.parent else None,
        driver=spec.driver,
        choice=verdict.choice if verdict else None,
        bottom_line=verdict.bottom_line if verdict else None,
        confidence=checked.confidence if checked else None,
        tripwires=verdict.tripwires if verdict else [],
        outcome=record.outcome,
    )
