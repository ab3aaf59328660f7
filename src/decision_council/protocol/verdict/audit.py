"""Runs every check, and caps the confidence at what the run can bear."""

import re
from collections import Counter
from collections.abc import Iterator

from decision_council.protocol.base import OTHER, Level
from decision_council.protocol.verdict import amounts, dates, model_checks, quotations
from decision_council.protocol.verdict.case import Case, short
from decision_council.protocol.verdict.findings import Audit, Finding

_LEVELS: tuple[Level, ...] = ("low", "medium", "high")
# A bare "it depends", or the prompt's own instruction, which small models copy out.
_NO_ANSWER = re.compile(
    r"^\W*(?:it (?:all |really )?depends\W*)?$|\btells? the asker what to do|the direct answer to their question",
    re.I,
)


def _backers(case: Case, option: str) -> int:
    """Two `other`s may be different courses."""
    count = Counter(case.votes.values())[option]
    return min(count, 1) if option == OTHER else count


def _commitment(case: Case) -> Iterator[Finding | None]:
    advice, say = case.advice, case.language.say
    if _NO_ANSWER.search(advice.bottom_line[:500]):
        yield Finding(
            kind="claim", message=say("The bottom line does not say what to do."), failed=True, deciding=True
        )
    majority = [option for option in set(case.votes.values()) if 2 * _backers(case, option) > len(case.votes)]
    if majority and advice.choice not in majority and not advice.overrule_reason:
        message = say("The verdict overrules most advisors, and gives no reason.")
        yield Finding(kind="agreement", message=message, failed=True, deciding=False)


def _claims(case: Case) -> Iterator[Finding | None]:
    say = case.language.say
    if case.fatal_ignored:
        message = say(
            "The red team found a fatal flaw in the draft, and the chair left its advice unchanged."
        )
        yield Finding(kind="claim", message=message, failed=False, deciding=True)
    for claim in case.refuted_claims:
        message = say(
            "The verdict rests on “{claim}”, which the fact-check found false.", claim=short(claim, 200)
        )
        yield Finding(kind="claim", message=message, failed=True, deciding=True)
    for claim in case.unverified_claims:
        message = say("The verdict rests on “{claim}”, which nothing confirmed.", claim=short(claim, 200))
        yield Finding(kind="claim", message=message, failed=False, deciding=True)


def of_advice(case: Case) -> list[Finding | None]:
    """The checks that the chair can mend. None stands for one that passed."""
    checks = (_commitment, model_checks.checks, amounts.checks, dates.checks, quotations.checks, _claims)
    return [result for check in checks for result in check(case)]


def _account_faults(case: Case) -> Iterator[str]:
    """What the chair declares of the panel, against who took part."""
    account, say = case.account, case.language.say
    views = [*account.agreements, *(side for clash in account.clashes for side in clash.sides)]
    for seat in dict.fromkeys(seat for view in views for seat in view.seats if seat not in case.votes):
        yield say("A view is credited to {name}, who did not answer.", name=case.names.get(seat, seat))
    for view in account.agreements:
        if len(set(view.seats)) < 2:
            yield say(
                "“{point}” is called agreed, but fewer than two advisors are named.", point=short(view.point)
            )
    for spot in account.blind_spots:
        too_many = spot.origin == "reviewers" and (spot.reviewers or 1) > case.reviews
        if too_many or (spot.origin == "moderator" and not case.moderated):
            yield say("“{point}” is credited to seats that did not take part.", point=short(spot.point))


def _capped(case: Case, findings: list[Finding]) -> tuple[Level, list[str]]:
    """The level, and every rule that puts it below the chair's own, the strictest first."""
    say, backers, voters = case.language.say, _backers(case, case.advice.choice), len(case.votes)
    failed = sum(each.failed and each.deciding for each in findings) > len(case.refuted_claims)
    vote = say("{backers} of {voters} advisors chose this option", backers=backers, voters=voters)
    if voters > 1 and set(case.votes.values()) == {OTHER}:
        vote = say("the vote cannot be counted, since every advisor chose a course that was not listed")
    rules: list[tuple[Level, object, str]] = [
        ("low", failed, say("a deciding check failed")),
        ("low", case.refuted_claims, say("a key claim stands refuted")),
        ("low", case.small_model, say("a small model wrote it")),
        ("medium", voters < len(case.names), say("an advisor did not answer")),
        ("medium", case.missing_reviews, say("a review did not come back")),
        ("medium", not (case.reviews or case.missing_reviews), say("there was no review")),
        ("medium", backers * 5 < voters * 4, vote),
        ("medium", case.unverified_claims, say("a key claim is unverified")),
    ]
    lower = _LEVELS[: _LEVELS.index(case.advice.confidence)]
    caps = [(level, reason) for level, applies, reason in rules if applies and level in lower]
    return caps[0][0] if caps else case.advice.confidence, [reason for _, reason in caps]


def audit(case: Case) -> Audit:
    results = of_advice(case)
    for slip in case.unanswered_slips:
        message = case.language.say(
            "The chair did not answer the proofreader on {slip}", slip=short(slip, 400)
        )
        results.append(Finding(kind="figure", message=message, failed=True, deciding=True))
    # The advice does not rest on the account of the panel, so these stand with that account.
    results += [
        Finding(kind="agreement", message=m, failed=False, deciding=False) for m in _account_faults(case)
    ]
    distinct: dict[str, Finding] = {}
    for finding in sorted(filter(None, results), key=lambda each: (not each.failed, not each.deciding)):
        distinct.setdefault(finding.message, finding)
    findings = list(distinct.values())
    confidence, reasons = _capped(case, findings)
    return Audit(
        ready_to_act=not any(finding.failed and finding.deciding for finding in findings),
        findings=findings,
        checks=len(results),
        confidence=confidence,
        cap_reasons=reasons,
        break_evens=model_checks.break_evens(case.model, case.language) if case.model else [],
    )
