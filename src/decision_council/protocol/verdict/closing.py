"""The verdict that stands, and the case that the audit is given."""

from decision_council.protocol import briefing, claims, panel
from decision_council.protocol.base import EARLIER_VERDICT
from decision_council.protocol.events import Closed
from decision_council.protocol.materials import as_text
from decision_council.protocol.record import Record, Task
from decision_council.protocol.replies import RedTeam, Upholding, Verdict
from decision_council.protocol.roles import ROLES
from decision_council.protocol.verdict import stored
from decision_council.protocol.verdict.case import Case
from decision_council.protocol.verdict.findings import Audit


def _rulings(record: Record) -> list[Task]:
    return [task for task in record.tasks() if ROLES[task.call.role].rules and task.accepted]


def audit(case: Case) -> Audit:
    from decision_council.protocol.verdict.run import run

    return run(case)


def final(record: Record) -> Verdict | None:
    """Of a run that has finished. Until then, whatever the chair wrote is a draft."""
    if (upheld := record.latest("uphold", Upholding)) and record.spec.parent:
        return Verdict(**record.spec.parent.verdict.model_dump() | {"response": upheld.response})
    rulings = _rulings(record)
    return rulings[-1].reply(Verdict) if rulings else None


def _given(record: Record) -> list[str]:
    spec = record.spec
    words = [
        spec.question,
        *spec.said_earlier,
        *spec.options,
        record.clarified.answer if record.clarified else "",
    ]
    if spec.parent and spec.follows("disagree"):
        words += [*spec.parent.earlier, spec.parent.text]
    # The user vouches for a brief by approving it.
    if record.approved and spec.approve_brief:
        words.append(briefing.brief_text(record.approved))
    # A saved verdict is the council's own word, and its audit cannot be read back from the file.
    notes = [file for file in spec.notes if not (file.note or "").startswith(EARLIER_VERDICT)]
    return words + [file.text for file in (*spec.attachments, *notes) if file.name not in spec.doubted]


def _fatal_ignored(record: Record, verdict: Verdict) -> bool:
    attack, draft = record.latest("red_team", RedTeam), record.latest("chair", Verdict)
    if not (attack and draft and attack.severity == "fatal"):
        return False
    return (draft.bottom_line, draft.recommendation) == (verdict.bottom_line, verdict.recommendation)


def _case(record: Record, verdict: Verdict) -> Case:
    brief, reviews = briefing.brief(record), len(record.returned("review"))
    said: dict[str, str] = {}
    heard = [briefing.brief_text(brief)]
    for task in record.tasks():
        if task.accepted and not ROLES[task.call.role].rules and task.call.role != "frame":
            text = as_text(task.reply(ROLES[task.call.role].reply))
            if task.call.role in ("answer", "rebut") and task.call.seat:
                said[task.call.seat] = f"{said.get(task.call.seat, '')}\n{text}"
            else:
                heard.append(text)
    facts = [*claims.evidence(record), *claims.checked(record)]
    key = [claims.standing(record, fact.claim) for fact in verdict.outside_facts if fact.key]
    given = _given(record)
    refuted = [fact.claim for fact in key if fact.standing == "false"]
    refuted += claims.still_used(record, f"{verdict.bottom_line}\n{verdict.recommendation}", given)
    authors = [task.accepted.model or "" for task in _rulings(record) if task.accepted]
    return Case(
        verdict=verdict,
        today=record.spec.today,
        given=tuple(given),
        sources=tuple(f.correction or f.claim for f in facts if f.correction or f.standing == "confirmed"),
        assumptions=tuple(brief.assumptions),
        names=panel.names(record),
        first_votes=panel.first_votes(record),
        votes=panel.votes(record),
        said=said,
        heard=tuple(heard),
        missing_seats=len(panel.seats(record)) - len(record.returned("answer")),
        reviews=reviews,
        missing_reviews=len(record.tasks("review")) - reviews,
        moderated=bool(record.returned("moderate")),
        unverified_claims=tuple(fact.claim for fact in key if fact.standing in ("unverified", "partly")),
        refuted_claims=tuple(dict.fromkeys(refuted)),
        fatal_ignored=_fatal_ignored(record, verdict),
        small_model=any(
            record.spec.setup.traits_of(model).small
            for model in authors[-2 if record.returned("uphold") else -1 :]
        ),
    )


def audited(record: Record) -> Audit | None:
    """As it was when the run closed: people acted on that one, and the track record counts by it."""
    if record.closed:
        return record.closed.audit
    verdict = final(record)
    return audit(_case(record, verdict)) if verdict else None


def shown(record: Record) -> stored.Verdict | None:
    if record.closed and record.closed.verdict:
        return record.closed.verdict
    if not (own := final(record)):
        return None
    return stored.Verdict(**own.model_dump() | {"why": [stored.Block(text=own.recommendation)]})


def closing(record: Record) -> Closed:
    return Closed(verdict=shown(record), audit=audited(record))
