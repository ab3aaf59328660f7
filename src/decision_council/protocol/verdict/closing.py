"""From the record to the case that the checks are given, and to the verdict that is kept."""

from decision_council.protocol import briefing, claims, computing, panel
from decision_council.protocol.base import EARLIER_VERDICT
from decision_council.protocol.decision_model import Model
from decision_council.protocol.events import Closed
from decision_council.protocol.record import Record, Task
from decision_council.protocol.replies import Account, Advice, Proof, RedTeam, Upholding
from decision_council.protocol.roles import ROLES
from decision_council.protocol.verdict import amounts, filling, model_checks, stored
from decision_council.protocol.verdict.audit import audit, of_advice
from decision_council.protocol.verdict.case import Case, Evidence

_OPTIONAL = {name for name, field in stored.Verdict.model_fields.items() if field.default is None}


def last_ruling(record: Record) -> Task | None:
    return next((t for t in reversed(record.tasks()) if ROLES[t.call.role].rules and t.accepted), None)


def advice(record: Record) -> Advice:
    """The chair's newest words, unfilled."""
    ruling = last_ruling(record)
    assert ruling, "the chair's round must return before a later one is planned"
    return ruling.reply(Advice)


def filled_advice(record: Record) -> Advice:
    return filling.filled(advice(record), computing.model(record), briefing.language(record))


def as_read(record: Record) -> str:
    """The newest advice, as its reader would meet it."""
    filled = filled_advice(record)
    blocks = filling.blocks(filled.recommendation, computing.model(record), briefing.language(record))
    return "\n\n".join([filled.bottom_line, *map(filling.plain, blocks), filled.first_step or ""]).strip()


def _account(record: Record) -> Account:
    return record.latest("chair", Account) or Account()


def _ruled_findings(record: Record) -> list[stored.RuledFinding]:
    rulings = {each.finding: each.ruling for each in _account(record).rulings}
    return [
        stored.RuledFinding(**finding.model_dump(), seat=seat, ruling=rulings.get(number))
        for number, (seat, finding) in enumerate(panel.findings(record), 1)
    ]


def _said(record: Record) -> list[str]:
    spec = record.spec
    words = [spec.question, *spec.said_earlier, *spec.options]
    if record.clarified:
        words.append(record.clarified.answer)
    if spec.standing:
        words += [*spec.standing.earlier, spec.standing.text]
    # The user vouches for a brief by approving it.
    if record.approved and spec.approve_brief:
        words.append(briefing.brief_text(record.approved))
    return words


def _printed(record: Record) -> list[str]:
    behind = [*computing.work(record, "straight_work"), *computing.work(record, "study")]
    for finding in _ruled_findings(record):
        if finding.ruling in ("kept", "covered"):
            work = enumerate(computing.work(record, "work", finding.seat), 1)
            behind += [each for number, each in work if number == finding.script]
    return [each.output for each in behind]


def _evidence(record: Record) -> Evidence:
    spec = record.spec
    # A saved verdict is the council's own word, and its audit cannot be read back from the file.
    notes = [file for file in spec.notes if not (file.note or "").startswith(EARLIER_VERDICT)]
    files = [
        file for file in (*briefing.files(record), *notes, *spec.memories) if file.name not in spec.doubted
    ]
    facts = [*claims.evidence(record), *claims.checked(record)]
    return Evidence(
        given=(*_said(record), *(file.text for file in files if not file.tables)),
        cells=tuple(file.text for file in files if file.tables),
        sources=tuple(f.correction or f.claim for f in facts if f.correction or f.standing == "confirmed"),
        printed=tuple(_printed(record)),
        withdrawn=tuple(briefing.withdrawn_figures(record)),
        standing=spec.standing.model if spec.standing else None,
    )


def _fatal_ignored(record: Record) -> bool:
    attack, draft, final = record.latest("red_team", RedTeam), record.latest("chair", Advice), advice(record)
    if not (attack and draft and attack.severity == "fatal"):
        return False
    return (draft.bottom_line, draft.recommendation) == (final.bottom_line, final.recommendation)


def slips(record: Record) -> list[str]:
    proof = record.latest("proofread", Proof)
    return [f"“{each.words}”: {each.wrong}" for each in proof.slips] if proof else []


def _traced(record: Record) -> tuple[str, ...]:
    """A trace counts only with a source, and not for a figure that its own author also faults."""
    proofs = [task.reply(Proof) for task in record.returned("proofread")]
    return tuple(
        trace.figure
        for proof in proofs
        for trace in proof.traced
        if trace.source.strip() and not any(trace.figure in slip.words for slip in proof.slips)
    )


def _case(record: Record) -> Case:
    filled, evidence, ruling = filled_advice(record), _evidence(record), last_ruling(record)
    assert ruling and ruling.accepted
    key = [claims.standing(record, fact.claim) for fact in filled.outside_facts if fact.key]
    refuted = [fact.claim for fact in key if fact.standing == "false"]
    refuted += claims.still_used(record, f"{filled.bottom_line}\n{filled.recommendation}", evidence.given)
    reviews = len(record.returned("review"))
    return Case(
        advice=filled,
        today=record.spec.today,
        language=briefing.language(record),
        model=computing.model(record),
        evidence=evidence,
        account=_account(record),
        names=panel.names(record),
        votes=panel.votes(record),
        reviews=reviews,
        missing_reviews=len(panel.reviewing(record)) - reviews,
        moderated=bool(record.returned("moderate")),
        unverified_claims=tuple(fact.claim for fact in key if fact.standing in ("unverified", "partly")),
        refuted_claims=tuple(dict.fromkeys(refuted)),
        fatal_ignored=_fatal_ignored(record),
        small_model=record.spec.setup.traits_of(ruling.accepted.model or "").small,
        traced=_traced(record),
        unanswered_slips=() if record.returned("mend") else tuple(slips(record)),
    )


def model_faults(record: Record) -> list[str]:
    if not (model := computing.model(record)):
        return []
    evidence = _evidence(record)
    for_the_proofreader = model_checks.unmatched(model, evidence)
    found = model_checks.of_model(model, evidence, briefing.language(record), for_the_proofreader)
    return [finding.message for finding in found if finding]


def unmatched(record: Record) -> list[str]:
    """What the proofreader is asked to trace."""
    case = _case(record)
    inputs = [item.name for item in model_checks.unmatched(case.model, case.evidence)]
    return [each for each in dict.fromkeys([*inputs, *amounts.unmatched(case)]) if not case.was_traced(each)]


def faults(record: Record) -> list[str]:
    """What goes back to the chair."""
    if record.returned("uphold"):
        return []
    return list(dict.fromkeys(each.message for each in of_advice(_case(record)) if each and each.failed))


def _calculations(model: Model | None) -> list[stored.Calculation]:
    return [
        stored.Calculation(name=each.name, expression=each.name, result=each.value, unit=each.unit or None)
        for each in (model.figures if model else [])
        if each.value is not None
    ]


def _comparison(model: Model | None, choice: str) -> stored.Comparison | None:
    """The chosen option's outcome against the best of the others."""
    if not model or model.error:
        return None
    values = {each.name: each.value or 0 for each in model.figures}
    ranked = sorted(model.outcomes, key=lambda each: values[each.figure], reverse=model.better == "higher")
    chosen = [each.figure for each in ranked if each.option == choice]
    rivals = [each.figure for each in ranked if each.option != choice]
    return (
        stored.Comparison(chosen=chosen[0], rival=rivals[0], better=model.better)
        if chosen and rivals
        else None
    )


def _verdict(record: Record, case: Case) -> stored.Verdict:
    why = filling.blocks(case.advice.recommendation, case.model, case.language)
    account = filling.everywhere(case.account.model_dump(), filling.amounts(case.model, case.language))
    follows_up = record.spec.standing or record.spec.follows("dig")
    written = {
        key: None if value == "" and key in _OPTIONAL else value
        for key, value in case.advice.model_dump().items()
    }
    by_code = {
        "runner_up": case.advice.runner_up
        if case.advice.runner_up in briefing.brief(record).options
        else None,
        "quotations": [stored.Quotation(text=text) for text in case.advice.quoted],
        "bottom_line": case.advice.bottom_line.replace("**", ""),
        "why": why,
        "recommendation": "\n\n".join(map(filling.plain, why)),
        "advice_changed": case.advice.advice_changed if follows_up else None,
        "findings": _ruled_findings(record),
        "calculations": _calculations(case.model),
        "comparison": _comparison(case.model, case.advice.choice),
    }
    return stored.Verdict.model_validate(account | written | by_code)


def closing(record: Record) -> Closed:
    """People act on what is stored here, so no later release works it out again."""
    if (upheld := record.latest("uphold", Upholding)) and (parent := record.spec.parent):
        verdict = parent.verdict.model_copy(update={"response": upheld.response, "advice_changed": False})
        return Closed(verdict=verdict, audit=parent.audit, model=parent.model)
    if not last_ruling(record):
        return Closed()
    case = _case(record)
    return Closed(verdict=_verdict(record, case), audit=audit(case), model=case.model)
