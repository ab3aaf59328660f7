"""The most confidence that a run can bear, whatever the chair felt."""

from decision_council.protocol.base import Level
from decision_council.protocol.verdict.agreement import UNCOUNTABLE, backing, countable
from decision_council.protocol.verdict.case import Case
from decision_council.protocol.verdict.findings import Finding

_LEVELS: tuple[Level, ...] = ("low", "medium", "high")


def capped(case: Case, findings: list[Finding]) -> tuple[Level, list[str]]:
    """The level, and every rule that puts it below the chair's own, the strictest first."""
    backers, voters = backing(case.votes, case.verdict.choice), len(case.votes)
    vote = f"{backers} of {_count(voters, 'advisor')} chose this option"
    failed = sum(f.failed and f.deciding for f in findings) > len(case.refuted_claims)
    rules: list[tuple[Level, object, str]] = [
        ("low", failed, "a deciding check failed"),
        ("low", case.refuted_claims, "a key claim stands refuted"),
        ("low", case.small_model, "the built-in small model wrote it"),
        ("medium", case.missing_seats, f"{_count(case.missing_seats, 'advisor')} did not answer"),
        ("medium", case.missing_reviews, f"{_count(case.missing_reviews, 'review')} did not come back"),
        ("medium", not (case.reviews or case.missing_reviews), "there was no review"),
        ("medium", backers * 5 < voters * 4, vote if countable(case) else UNCOUNTABLE),
        ("medium", case.unverified_claims, "a key claim is unverified"),
    ]
    lower = _LEVELS[: _LEVELS.index(case.verdict.confidence)]
    caps = [(level, reason) for level, applies, reason in rules if applies and level in lower]
    return caps[0][0] if caps else case.verdict.confidence, [reason for _, reason in caps]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
